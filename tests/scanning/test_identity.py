"""Which files are one work: by ids, by keys and traits, in any order of arrival."""

import itertools
import os
import random
import shutil

import pytest
from django.contrib.auth import get_user_model

from ister.catalog.identity import claim_of, group_claims
from ister.catalog.models import File, Item, ItemFile, Rating, WatchStatus
from tests.support.catalog import scan
from tests.support.media import write_audio, write_video

_TIMES = itertools.count(1_000_000)


def put(root, path, text=None):
    """Write a video, or an NFO with this text, that looks like no other file."""
    target = root / path
    target.parent.mkdir(parents=True, exist_ok=True)
    if text:
        target.write_text(text)
    else:
        write_video(target)
    os.utime(target, (when := next(_TIMES), when))


def nfo(subject, **ids):
    own = "".join(f'<uniqueid type="{scheme}">{value}</uniqueid>' for scheme, value in ids.items())
    return f"<{subject}><plot>Plot</plot>{own}</{subject}>"


def item_of(path, kind=None):
    item = ItemFile.objects.get(file__path=path, file__state="ok").item
    while kind and item.kind != kind:
        item = item.parent
    return item.pk


def works(kind, root=None):
    """The present files of each item, as sets of paths."""
    found = {}
    present = File.objects.filter(state="ok", links__isnull=False)
    for file in present.filter(directory__location=str(root)) if root else present:
        item = file.links.get().item
        while item.kind != kind:
            item = item.parent
        assert item.visible
        found.setdefault(item.pk, set()).add(file.path)
    return sorted(map(sorted, found.values()))


def play(path):
    user, _ = get_user_model().objects.get_or_create(name="ann")
    file = File.objects.get(path=path)
    WatchStatus.objects.create(user=user, item_id=item_of(path), file=file, watched=True)
    Rating.objects.create(user=user, item_id=item_of(path), value=8)


def claim(key="a", traits=(), **ids):
    return claim_of(key, "movie", ids.items(), dict(traits).items())


GROUPS = {
    "equal ids join": ([claim("a", imdb="1"), claim("b", imdb="1")], [[0, 1]]),
    "different ids split": ([claim(imdb="1"), claim(imdb="2")], [[0], [1]]),
    "other schemes say nothing": ([claim(imdb="1"), claim(tmdb="2")], [[0, 1]]),
    "one different id outweighs an equal one": (
        [claim(imdb="1", tmdb="1"), claim(imdb="1", tmdb="2")],
        [[0], [1]],
    ),
    "a silent file bridges nothing": ([claim(imdb="1"), claim(imdb="2"), claim()], [[0, 2], [1]]),
    "ids chain": (
        [claim("a", imdb="1"), claim("b", tmdb="2"), claim("c", imdb="1", tmdb="2"), claim("b")],
        [[0, 1, 2, 3]],
    ),
    "traits split": ([claim(traits={"volume": "1"}), claim(traits={"volume": "2"})], [[0], [1]]),
    "ids outweigh traits": (
        [claim(traits={"disc": "1"}, imdb="1"), claim(traits={"disc": "2"}, imdb="1")],
        [[0, 1]],
    ),
    "a year agrees with its days": (
        [claim(traits={"date": "2019"}), claim(traits={"date": "2019-03-01"})],
        [[0, 1]],
    ),
    "a year bridges no two days": (
        [claim(traits={"date": date}) for date in ("2019", "2019-01-24", "2019-03-01")],
        [[0, 1], [2]],
    ),
    "an ISBN splits nothing": ([claim(isbn="1"), claim(isbn="2")], [[0, 1]]),
    "a release group joins nothing": (
        [claim("a", musicbrainz_release_group="1"), claim("b", musicbrainz_release_group="1")],
        [[0], [1]],
    ),
}


@pytest.mark.parametrize(("claims", "expected"), GROUPS.values(), ids=GROUPS)
def test_claims_group_alike_in_any_order(claims, expected):
    for order in itertools.permutations(range(len(claims))):
        groups = group_claims([claims[n] for n in order])
        assert sorted(sorted(order[n] for n in group) for group in groups) == expected


FILMS = {
    "The Visit (2015) {imdb-tt3567288}/The Visit (2015).mkv": 1,
    "4K/Besuch (2016) {imdb-tt3567288}/Besuch (2016).mkv": 1,
    "Besuch (2016)/Besuch (2016).mkv": 1,
    "The Visit (2015) {imdb-tt3833746}/The Visit (2015).mkv": 2,
    "Docs/The Visit (2015)/The Visit (2015).mkv": 2,
    "Docs/The Visit (2015)/movie.nfo": nfo("movie", imdb="tt3833746"),
    "Flat/The Visit (2015).mkv": 3,
    "Flat/The Visit (2015).nfo": nfo("movie", imdb="tt0000003"),
    "Set/Alien (1979).mkv": 4,
    "Set/Aliens (1986).mkv": 5,
    "Set/movie.nfo": nfo("movie", tmdb="8091"),
}


@pytest.mark.parametrize("seed", range(3))
def test_films_come_out_the_same_in_any_order(root, seed):
    for path, said in random.Random(seed).sample(list(FILMS.items()), len(FILMS)):
        put(root, path, said if isinstance(said, str) else None)
        if seed:
            scan(root, "movie")
    scan(root, "movie")
    expected = [sorted(path for path in FILMS if FILMS[path] == n) for n in range(1, 6)]
    assert works("movie") == sorted(expected)
    assert Item.objects.filter(visible=True).count() == 5


def test_an_upgrade_that_corrects_the_year_keeps_its_item(root):
    put(root, old := "The Witch (2015) {imdb-tt4263482}/The Witch (2015) [WEBDL-1080p].mkv")
    put(root, "Up (2009).mkv")
    scan(root, "movie")
    before = item_of(old)
    play(old)
    shutil.rmtree((root / old).parent)
    scan(root, "movie")
    put(root, new := "The Witch (2016) {imdb-tt4263482}/The Witch (2016) [Bluray-1080p].mkv")
    scan(root, "movie")
    assert (item_of(new), Item.objects.get(pk=before).year) == (before, 2016)


def test_a_namesake_does_not_take_the_item_of_a_film_that_is_away(root):
    put(root, old := "Crash (2004) {tmdb-1640}.mkv")
    put(root, "Up (2009).mkv")
    scan(root, "movie")
    before = item_of(old)
    play(old)
    (root / old).rename(root.parent / "away.mkv")
    put(root, new := "Crash (2004) {tmdb-999}.mkv")
    scan(root, "movie")
    (root.parent / "away.mkv").rename(root / old)
    assert item_of(new) != before
    scan(root, "movie")
    assert item_of(old) == before == Rating.objects.get().item_id


def test_nfos_that_arrive_change_and_go_split_and_join(root):
    first, second = "A/Crash (2004)/Crash (2004).mkv", "B/Crash (2004)/Crash (2004).mkv"
    put(root, first)
    put(root, second)
    put(root, "A/Crash (2004)/movie.nfo", nfo("movie", tmdb=1))
    scan(root, "movie")
    before = item_of(first)
    play(second)
    for tmdb, count in ((2, 2), (1, 1), (3, 2), (None, 1)):
        if tmdb:
            put(root, "B/Crash (2004)/movie.nfo", nfo("movie", tmdb=tmdb))
        else:
            (root / "B/Crash (2004)/movie.nfo").unlink()
        scan(root, "movie")
        assert len(works("movie")) == count
        assert item_of(second) == before == Rating.objects.get().item_id
        assert Item.objects.get(pk=item_of(first)).external_ids.filter(value="1").exists()


def test_shows_split_by_their_nfos_and_keep_their_episodes(root):
    paths = [f"{land}/The Office/Season 1/S01E0{n}.mkv" for land in ("UK", "US") for n in (1, 2)]
    for path in paths:
        put(root, path)
        put(root, path.replace(".mkv", ".nfo"), nfo("episodedetails", tvdb=7))
    scan(root, "show")
    assert len(works("episode")) == 2
    play(paths[2])
    played = item_of(paths[2]), item_of(paths[2], "show")
    put(root, "UK/The Office/tvshow.nfo", nfo("tvshow", tvdb=78107))
    put(root, "US/The Office/tvshow.nfo", nfo("tvshow", tvdb=73244))
    scan(root, "show")
    assert works("show") == [paths[:2], paths[2:]]
    assert len(works("episode")) == 4
    assert (item_of(paths[2]), item_of(paths[2], "show")) == played


def test_an_episodes_own_id_splits_it_and_a_copied_one_joins_nothing(root):
    for name, tvdb in (("S01E01", 51), ("S01E01 - 720p", 52), ("S01E02", 7), ("S01E03", 7)):
        put(root, f"Fargo/Fargo {name}.mkv")
        put(root, f"Fargo/Fargo {name}.nfo", nfo("episodedetails", tvdb=tvdb))
        scan(root, "show")
    assert len(works("episode")) == 4


def test_albums_of_one_year_split_by_their_days(root):
    for folder, date in (("Teal", "2019-01-24"), ("Black", "2019-03-01"), ("Teal MP3", "2019")):
        write_audio(root / folder / "01.flac", artist="Weezer", album="Weezer", date=date)
    scan(root, "music")
    assert len(works("album")) == 2


def test_swapped_episodes_keep_their_items(root):
    put(root, one := "Harbour/S01E01.mkv")
    put(root, two := "Harbour/S01E02.mkv")
    scan(root, "show")
    before = item_of(one), item_of(two)
    (root / one).rename(root / (three := "Harbour/Harbour S01E02.mkv"))
    (root / two).rename(root / (four := "Harbour/Harbour S01E01.mkv"))
    scan(root, "show")
    assert (item_of(three), item_of(four)) == before
    assert Item.objects.get(pk=before[0]).number == 2


def test_albums_of_one_name_split_by_their_releases(root):
    for n, colour in enumerate(("Teal", "Black")):
        release = f"00000000-0000-0000-0000-00000000000{n}"
        tags = {"album": "Weezer", "artist": "Weezer", "date": "2019", "tracknumber": "1"}
        path = root / f"Weezer/Weezer (2019) ({colour})/01.flac"
        write_audio(path, title="One", musicbrainz_albumid=release, **tags)
        scan(root, "music")
    assert len(works("album")) == len(works("track")) == 2
