"""User data outlives absent albums, slow moves, renumbering, removals and wrong clocks."""

import itertools
import shutil
from datetime import timedelta

import pytest
from django.utils import timezone
from mutagen.flac import FLAC

from ister.accounts import grants
from ister.catalog.kinds import Origin
from ister.catalog.models import (
    Directory,
    File,
    Image,
    Item,
    Library,
    Metadata,
    Node,
    Playlist,
    PlaylistEntry,
    Rating,
    Segment,
    WatchStatus,
)
from ister.jobs import todo
from scanning.add_location import add_location
from tests.support.catalog import files, mark_changed, run, scan
from tests.support.media import write_audio, write_bytes, write_picture, write_video


def rescan():
    run("scan", "--quick")


def item_at(path):
    return Item.objects.get(links__file__path=path, links__file__state="ok")


def cherish(user, item, value):
    Rating.objects.create(user=user, item=item, value=value)
    WatchStatus.objects.create(user=user, item=item, watched=True)
    playlist, _ = Playlist.objects.get_or_create(user=user, library=item.library, name="Mine")
    PlaylistEntry.objects.create(playlist=playlist, item=item, position=value)


def state_at(path):
    """Return the ratings, and how many plays and playlist entries there are."""
    item = item_at(path)
    assert item.visible
    entries = item.playlist_entries.filter(playlist__library__removed=False)
    return [r.value for r in item.ratings.all()], item.watch_statuses.count(), entries.count()


NOTHING = ([], 0, 0)
SINGLE, ALBUM = "Ann/Single/1.mp3", "Ann/Album/4.flac"


def two_albums(root, user, seconds):
    write_audio(root / SINGLE, title="Tide", artist="Ann", album="Single")
    write_audio(root / ALBUM, title="TIDE", artist="ANN", album="Album", seconds=seconds)
    scan(root, "music")
    cherish(user, item_at(SINGLE), 8)


@pytest.mark.parametrize(("seconds", "lent"), [(1, ([8], 1, 1)), (7, NOTHING)])
def test_only_the_same_recording_stands_in_and_only_meanwhile(root, user, seconds, lent):
    two_albums(root, user, seconds)
    for _ in range(2):
        (root / "Ann/Single").rename(root.parent / "away")
        rescan()
        assert (state_at(ALBUM), WatchStatus.objects.count()) == (lent, 1)
        (root.parent / "away").rename(root / "Ann/Single")
        rescan()
        assert (state_at(SINGLE), state_at(ALBUM)) == (([8], 1, 1), NOTHING)


def test_a_stand_in_gets_a_rating_once_and_keeps_its_own(root, user, admin):
    two_albums(root, user, 1)
    Rating.objects.create(user=admin, item=item_at(SINGLE), value=2)
    (root / "Ann/Single").rename(root.parent / "away")
    rescan()
    item_at(ALBUM).ratings.filter(user=admin).delete()
    item_at(ALBUM).ratings.update(value=5)
    write_audio(root / "Bob/Pier/1.mp3")
    rescan()
    assert state_at(ALBUM)[0] == [5]
    (root.parent / "away").rename(root / "Ann/Single")
    rescan()
    assert (sorted(state_at(SINGLE)[0]), state_at(ALBUM)) == ([2, 8], ([5], 0, 0))


def test_an_equal_recording_id_stands_in_under_any_name(root, user):
    from mutagen.flac import FLAC

    for path, name in (("A/B/1.flac", "Tide"), ("C/D/1.flac", "Ebb")):
        tags = FLAC(write_audio(root / path, title=name, artist=name, album=name))
        tags["MUSICBRAINZ_TRACKID"] = "0b1c2d3e-0000-4000-8000-000000000001"
        tags.save()
    scan(root, "music")
    cherish(user, item_at("A/B/1.flac"), 8)
    shutil.rmtree(root / "A")
    rescan()
    assert state_at("C/D/1.flac") == ([8], 1, 1)


def test_a_hidden_track_lends_nothing(root, user):
    two_albums(root, user, 1)
    write_bytes(root / "Ann/Single/.nomedia", b"")
    rescan()
    assert state_at(ALBUM) == NOTHING


EPISODES = [f"Harbour/Season 1/s01e0{n}.mkv" for n in (1, 2, 3)]


@pytest.fixture
def shows(root, user):
    for n, path in enumerate(EPISODES, 1):
        write_video(root / "tv" / path, seconds=n)
    write_video(root / "tv/Pier/s01e01.mkv", seconds=4)
    write_video(root / "archive/Quay/s01e01.mkv", seconds=5)
    scan(root / "tv", "show")
    scan(root / "archive", "show")
    for n, path in enumerate(EPISODES, 1):
        cherish(user, item_at(path), n)
    Rating.objects.create(user=user, item=Item.objects.get(name="Harbour"), value=9)
    return root


def ids(paths):
    rows = files()
    return [(rows[path]["id"], rows[path]["item_id"]) for path in paths]


@pytest.mark.parametrize("copy", [shutil.copy2, shutil.copy])
@pytest.mark.parametrize("played", [False, True])
def test_copies_take_over_when_their_originals_go(shows, user, copy, played):
    before, show = ids(EPISODES), Item.objects.get(name="Harbour")
    shutil.copytree(shows / "tv/Harbour", shows / "archive/Harbour", copy_function=copy)
    rescan()
    if played:
        new = Item.objects.get(library__name="archive", number=1, links__file__path=EPISODES[0])
        WatchStatus.objects.create(user=user, item=new, file=new.links.get().file)
    shutil.rmtree(shows / "tv/Harbour")
    scan(shows / "tv", "show")
    assert (ids(EPISODES), files("--state", "missing")) == (before, {})
    assert list(map(state_at, EPISODES)) == [([1], 1 + played, 1), ([2], 1, 1), ([3], 1, 1)]
    assert Item.objects.get(name="Harbour", library__name="archive", visible=True) == show


def test_one_episode_that_moves_to_another_library_leaves_its_show_behind(shows):
    show, target = Item.objects.get(name="Harbour"), shows / "archive" / EPISODES[0]
    target.parent.mkdir(parents=True)
    (shows / "tv" / EPISODES[0]).rename(target)
    rescan()
    owners = [item_at(path).parent.parent for path in EPISODES]
    assert [owner.library.name for owner in owners] == ["archive", "tv", "tv"]
    assert (owners[1], state_at(EPISODES[0])) == (show, ([1], 1, 1))


def test_an_earlier_copy_stands_in_until_the_later_one_returns(shows, user):
    copy = write_bytes(shows / "archive/Pier/s01e01.mkv", b"")
    shutil.copy2(shows / "tv/Pier/s01e01.mkv", copy)
    rescan()
    first, later = Item.objects.filter(links__file__path="Pier/s01e01.mkv").order_by("pk")
    WatchStatus.objects.create(user=user, item=later)
    copy.rename(shows / "away")
    rescan()
    assert first.watch_statuses.count() == 1
    (shows / "away").rename(copy)
    rescan()
    assert (first.watch_statuses.count(), later.watch_statuses.count()) == (0, 1)


@pytest.mark.parametrize("litter", [None, "#recycle/x", "System Volume Information/x", "THUMBS.DB"])
@pytest.mark.parametrize("order", [("tv", "archive"), ("archive", "tv")])
def test_a_copy_takes_nothing_from_an_offline_disk(shows, litter, order):
    before = list(File.objects.filter(directory__name="tv").values_list("pk", "state", "links"))
    (shows / "tv").rename(shows / "unplugged")
    if litter:
        write_bytes(shows / "tv" / litter, b"x")
    shutil.copytree(shows / "unplugged/Harbour", shows / "archive/Harbour")
    for place in order:
        scan(shows / place, "show")
    after = File.objects.filter(directory__name="tv").values_list("pk", "state", "links")
    assert list(after) == before
    assert not Rating.objects.filter(item__library__name="archive")


def test_renumbered_episodes_keep_their_ids_and_history(shows):
    before, moved = ids(EPISODES), [*EPISODES[1:], "Harbour/Season 1/s01e04.mkv"]
    for old, new in reversed(list(zip(EPISODES, moved, strict=True))):
        (shows / "tv" / old).rename(shows / "tv" / new)
    write_video(shows / "tv" / EPISODES[0], seconds=6)
    rescan()
    assert (ids(moved), state_at(EPISODES[0])) == (before, NOTHING)
    assert [(item_at(p).number, *state_at(p)[0]) for p in moved] == [(2, 1), (3, 2), (4, 3)]


def test_swapped_films_keep_their_ids_and_history(root, user):
    names = ["Fargo (1996)/Fargo (1996).mkv", "Heat (1995)/Heat (1995).mkv"]
    one, other = (write_video(root / name, seconds=n) for n, name in enumerate(names, 1))
    scan(root, "movie")
    before = ids(names)
    cherish(user, item_at(names[0]), 8)
    for old, new in ((one, root / "x"), (other, one), (root / "x", other)):
        old.rename(new)
    rescan()
    assert (ids(names), list(map(state_at, names))) == (before[::-1], [NOTHING, ([8], 1, 1)])


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
@pytest.mark.parametrize("names", [("TV", "TV"), ("One", "Two"), ("archive", "archive")])
def test_a_removed_folder_returns_piece_by_piece_to_any_library(root, user, order, names):
    paths = ["Harbour/s01e01.mkv", "Pier/s01e01.mkv"]
    for n, path in enumerate(paths):
        write_video(root / f"tv/{n}" / path, seconds=n + 1)
    write_picture(root / "tv/0/Harbour/poster.jpg")
    write_video(root / "archive/Quay/s01e01.mkv", seconds=5)
    scan(root / "archive", "show")
    scan(root / "tv", "show", "TV")
    before = [item_at(f"{n}/{path}") for n, path in enumerate(paths)]
    for n, item in enumerate(before, 1):
        cherish(user, item, n)
    show = before[0].parent.parent
    Metadata.objects.create(item=show, origin=Origin.MANUAL, title="Edited")
    mark_changed(show.library_id, [show.pk])
    Image.objects.update(selected=True)
    place = {"item": before[0], "file": before[0].links.get().file}
    Segment.objects.create(**place, type="intro", start_ms=0, end_ms=500, manual=True)
    run("library", "remove", "TV")
    for n in order:
        scan(root / f"tv/{n}", "show", names[n])
    assert list(map(item_at, paths)) == before
    assert list(map(state_at, paths)) == [([1], 1, 1), ([2], 1, 1)]
    row = files()[paths[0]]
    assert (row["show"], row["library"], len(row["segments"])) == ("Edited", names[0], 1)
    assert Image.objects.get().selected


def test_a_removed_folder_gives_nothing_to_a_copy_but_follows_its_disk(shows):
    run("library", "remove", "tv")
    shutil.copytree(shows / "tv/Harbour/Season 1", shows / "archive/Harbour")
    rescan()
    assert state_at("Harbour/s01e01.mkv") == NOTHING
    (shows / "tv").rename(shows / "remounted")
    scan(shows / "remounted", "show", "Other")
    assert state_at(EPISODES[0]) == ([1], 1, 1)


@pytest.fixture
def media(root, user):
    write_video(root / "Movies/Fargo (1996).mkv")
    write_video(root / "Horror/Inner/Saw (2004).mkv", seconds=2)
    write_audio(root / "Music/Ann/Tide/1.mp3")
    run("library", "add", "Movies", root / "Movies")
    run("library", "add", "Movies", root / "Horror")
    run("scan", root, "--quick")
    Library.objects.filter(name="Movies").update(visible_to_all=False)
    Library.objects.get(name="Movies").grants.create(user=user)
    return root


def test_what_was_removed_stays_removed_until_it_is_named(media):
    run("library", "remove", "Movies", media / "Horror")
    run("library", "remove", "Music")
    run("scan", media, "--quick")
    assert files().keys() == {"Fargo (1996).mkv"}
    run("library", "remove", "Movies")
    assert add_location(str(media)) == []
    assert "'Horror'" in run("scan", media, "--type", "movie", "--quick")
    assert {row["state"] for row in files().values()} == {"skipped"}
    run("scan", media / "Horror/Inner", "--quick")
    assert files().keys() == {"Movies", "Music", "Horror/Inner/Saw (2004).mkv"}
    assert not Library.objects.get().visible_to_all


@pytest.mark.parametrize("order", list(itertools.permutations(["Movies", "Horror/Inner"])))
@pytest.mark.parametrize("kind", ["movie", "folder"])
def test_what_was_closed_returns_closed_with_its_grants(media, user, order, kind):
    write_video(media.parent / "Inner/Up (2009).mkv")
    scan(media.parent / "Inner", kind)  # An open library with the folder's name.
    run("library", "remove", "Movies")
    for place in order:
        library = scan(media / place, kind).library
        assert (library.visible_to_all, library.grants.get().user) == (False, user)


def test_a_grant_does_not_return_where_it_would_show_more(media, user):
    run("library", "remove", "Movies")
    run("library", "remove", "Music")
    write_video(media / "Private/Saw (2004).mkv")
    run("scan", media, "--type", "movie", "--library", "All", "--quick")
    assert not Library.objects.get().grants.exists()


def test_a_grant_does_not_return_without_the_ratings_of_an_age_limit(media, user):
    grants.set_max_age(user, 6)
    run("library", "remove", "Movies")
    assert not scan(media / "Movies", "folder").library.grants.exists()


def test_only_days_that_a_scan_saw_count_against_a_missing_file(shows, monkeypatch):
    (shows / "tv" / EPISODES[0]).unlink()
    rescan()
    now = timezone.now()
    for days in (400, 0, *range(1, 29)):
        monkeypatch.setattr(timezone, "now", lambda days=days: now + timedelta(days=days))
        scan(shows / "tv", "show")
    assert files()[EPISODES[0]]["state"] == "missing"
    for days in (29, 30, 31):
        monkeypatch.setattr(timezone, "now", lambda days=days: now + timedelta(days=days))
        scan(shows / "tv", "show")
    assert EPISODES[0] not in files()


def test_an_absent_node_does_not_stop_the_clean_up(shows):
    library, node = Library.objects.get(name="tv"), Node.objects.create(name="away")
    theirs = Directory.objects.create(name="far", library=library, location="/far", node=node)
    todo.request("walk", theirs.pk)
    shutil.rmtree(shows / "tv/Pier")
    rescan()
    File.objects.filter(state="missing").update(missing_since=timezone.now() - timedelta(days=90))
    rescan()
    assert not Item.objects.filter(name="Pier")


RELEASES = [f"00000000-0000-0000-0000-00000000000{n}" for n in (1, 2)]
EDITIONS = {
    "day": ({"date": "2001-01-02"}, {"date": "2001-03-04"}),
    "year": ({}, {"date": "2011"}),
    "release": tuple({"musicbrainz_albumid": release} for release in RELEASES),
}


def write_album(folder, extension, **tags):
    tags |= {"artist": "Ann", "album": "Sea"}
    return [
        write_audio(folder / f"{n}.{extension}", title=f"No {n}", number=n, **tags) for n in (1, 2)
    ]


@pytest.mark.parametrize("steps", ["delete write", "delete scan write", "write scan delete"])
def test_a_replaced_album_keeps_its_items(root, user, steps):
    before, old = {}, []
    for name, (tags, _) in EDITIONS.items():
        old += write_album(root / name / "Ann/Sea", "mp3", **tags)
        scan(root / name, "music")
    for track in Item.objects.filter(kind="track", name="No 1"):
        before[track.library.name] = (track.pk, track.parent_id)
        cherish(user, track, 5)
    for step in [*steps.split(), "scan"]:
        for name, (_, tags) in EDITIONS.items() if step == "write" else ():
            write_album(root / name / "Ann/Sea", "flac", **tags)
        for path in old if step == "delete" else ():
            path.unlink()
        if step == "scan":
            rescan()
    tracks = Item.objects.filter(name="No 1", visible=True)
    assert {track.library.name: (track.pk, track.parent_id) for track in tracks} == before
    assert [track.ratings.get().value for track in tracks] == [5] * 3
    assert Item.objects.filter(kind="album").count() == 3


def test_an_album_that_is_retagged_and_renamed_keeps_its_items(root):
    old = write_album(root / "Ann/Sea", "flac")
    scan(root, "music")
    track = item_at("Ann/Sea/1.flac")
    for path in old:
        song = FLAC(path)
        song.update(date="2011", title=f"Number {path.stem}")
        song.save()
    (root / "Ann/Sea").rename(root / "Ann/Sea (2011)")
    rescan()
    now = item_at("Ann/Sea (2011)/1.flac")
    assert (now.pk, now.parent_id, now.name) == (track.pk, track.parent_id, "Number 1")


def test_an_edition_in_another_folder_stands_in_until_the_album_returns(root, user, tmp_path):
    write_album(root / "Ann/Sea", "mp3", date="2001")
    scan(root, "music")
    album = item_at("Ann/Sea/1.mp3").parent
    Rating.objects.create(user=user, item=album, value=7)
    (root / "Ann/Sea").rename(tmp_path / "away")
    write_album(root / "Ann/Sea (2011)", "flac", date="2011")
    rescan()
    edition = item_at("Ann/Sea (2011)/1.flac").parent
    assert edition != album and edition.ratings.get().value == 7
    (tmp_path / "away").rename(root / "Ann/Sea")
    rescan()
    assert item_at("Ann/Sea/1.mp3").parent == album
    assert (album.ratings.get().value, edition.ratings.count()) == (7, 0)


def test_a_film_that_was_upgraded_while_its_folder_was_removed_gets_its_history(root, user):
    old = write_video(root / "Tide (2001)/Tide (2001).mkv")
    scan(root, "movie", "Old")
    cherish(user, Item.objects.get(), 4)
    scan(write_video(root.parent / "other/Pier (2002).mkv").parent, "movie", "New")
    run("library", "remove", "Old")
    old.unlink()
    write_video(root / (new := "Tide (2001)/Tide (2001) 2160p.mkv"), seconds=2)
    scan(root, "movie", "New")
    assert state_at(new) == ([4], 1, 1)
