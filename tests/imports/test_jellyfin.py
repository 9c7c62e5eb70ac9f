from datetime import UTC, datetime

import pytest

from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item, Library, Playlist, WatchStatus
from ister.catalog.user_data import transfer_user_data
from ister.errors import IsterError
from ister.playback import history, positions
from ister.playback.favourites import set_favourite
from ister.playback.playlists import add_items
from ister.playback.ratings import set_rating
from ister.playback.reading import place_in
from ister.startup import prepare
from tests.imports.conftest import (
    FILMS,
    everything,
    favourites,
    item_at,
    playlists,
    plays,
    ratings,
)
from tests.imports.jellyfin import API_KEY, PASSWORD, TICKS, midway, played
from tests.support import media
from tests.support.catalog import scan
from tests.support.stand_ins import Answer, WebStandIn, redirect

SALT, OLD_DUNE, DUNE, AMELIE = FILMS
LIKED = {"IsFavorite": True}


@pytest.fixture
def rerun(bring, jellyfin):
    return lambda *arguments: bring("jellyfin", jellyfin.url(), API_KEY, *arguments)


def test_an_admin_brings_everyone_once(bring, jellyfin, films, admin, user, monkeypatch):
    monkeypatch.setattr("metadata.imports.jellyfin.PAGE_SIZE", 2)
    by = {"Admin": played(5, 3) | LIKED | {"Rating": 7.5}, "user": midway(600, 9)}
    salt = jellyfin.add("Movie", "Salt", by)
    again = {"user": played(7, 2) | {"PlaybackPositionTicks": 60 * TICKS}}
    dune = jellyfin.add("Movie", "Dyna", again, ProviderIds={"Tmdb": "438631"})
    lost = jellyfin.add("Movie", "Lost\x1b", {"user": played()}, ProductionYear=1999)
    jellyfin.add("Movie", "Amélie", {"user": {"PlayCount": 1}})  # Begun, and left at once.
    jellyfin.add_playlist("user", "Sunday", [dune, lost, salt, dune])
    jellyfin.add_playlist(None, "A file", [])
    arguments = ("jellyfin", jellyfin.url("/web/index.html#/home"), PASSWORD, "--user", "Admin")

    before = everything()
    foretold = bring(*arguments, "--dry-run")
    assert everything() == before
    assert "admin: comes: Salt: 3 plays, 1 favourite, 1 rating" in foretold
    said = bring(*arguments)
    assert "for user: 1 play, 2 positions, 1 playlist; 3 left out." in foretold
    assert "for user: 1 play, 2 positions, 1 playlist; 3 left out." in said
    assert r"user: left out: Lost\x1b (1999): it is in no library" in said
    assert "Skipped guest" in said
    assert plays(admin, SALT) == [(5, True)] * 3
    assert history.statuses_of(admin).first().updated_at == datetime(2024, 3, 5, 20, tzinfo=UTC)
    assert (favourites(admin), ratings(admin)) == ([("movie", "Salt")], {"Salt": 8})
    assert (plays(user, SALT), plays(user, AMELIE)) == ([(9, 600)], [])
    assert plays(user, DUNE) == [(7, True), (7, 60)]
    assert (playlists(user), playlists(admin)) == ({"Sunday": ["Dune", "Salt", "Dune"]}, {})

    before = everything()
    assert "Imported for user: nothing new" in bring(*arguments)
    assert everything() == before
    assert jellyfin.tokens == {}


def test_a_user_brings_only_their_own_under_another_name(bring, jellyfin, films, admin, user):
    jellyfin.add("Movie", "Salt", {"guest": played(2), "user": played(3)})
    arguments = ("jellyfin", jellyfin.url(), PASSWORD, "--user", "guest")
    with pytest.raises(IsterError, match=r"No user here has a name from there \(guest\)"):
        bring(*arguments)
    with pytest.raises(IsterError, match="no user 'user' there"):
        bring(*arguments, "--map", "user=admin")
    bring(*arguments, "--map", "Guest=admin")
    assert (plays(admin, SALT), plays(user, SALT)) == ([(2, True)], [])


def test_what_was_done_here_stays(rerun, jellyfin, films, user):
    salt, dune = item_at(SALT), item_at(DUNE)
    positions.save_position(user, salt.pk, 900_000)
    set_rating(user, ItemKind.MOVIE, salt.pk, 2)
    undated = {"Played": True, "Rating": 9}
    theirs = jellyfin.add("Movie", "Salt", {"user": midway(600) | undated})
    jellyfin.add("Movie", "Dune", {"user": played() | LIKED | {"Rating": 6}}, ProductionYear=2021)
    positions.save_position(user, item_at(AMELIE).pk, 700_000)
    ahead = midway(100) | {"LastPlayedDate": "2999-01-01T00:00:00Z", "Played": True}
    jellyfin.add("Movie", "Amélie", {"user": ahead})
    kept, gone = (jellyfin.add_playlist("user", name, [theirs]) for name in ("Kept", "Gone"))
    said = rerun()
    assert "Salt: the position is older" in said and "Salt: the rating that was chosen" in said
    points = positions.resume_points(user, [salt.pk, item_at(AMELIE).pk])
    assert sorted(point.position_ms for point in points.values()) == [700_000, 900_000]
    assert ratings(user) == {"Salt": 2, "Dune": 6}

    history.set_watched(user, dune.pk, watched=False)
    set_favourite(user, dune.pk, favourite=False)
    set_rating(user, ItemKind.MOVIE, dune.pk, None)
    add_items(user, Playlist.objects.get(name="Kept").pk, [dune.pk])
    Playlist.objects.get(name="Gone").delete()
    for playlist_id in (kept, gone):
        jellyfin.entries[playlist_id][1].append(theirs)
    before = everything()
    said = rerun()
    assert "Kept: it was changed here" in said and "Gone: it was deleted here" in said
    assert everything() == before


def test_a_later_run_brings_only_the_news(rerun, jellyfin, films, user):
    history.mark_played(user, ItemKind.MOVIE, item_at(SALT).pk, datetime(2024, 3, 2, tzinfo=UTC))
    salt = jellyfin.add("Movie", "Salt", {"user": played(3, 2) | {"Rating": 4}})
    amelie = jellyfin.add("Movie", "Amelie", {"user": midway(60, 4)})
    playlist = jellyfin.add_playlist("user", "Sunday", [salt])
    rerun()
    jellyfin.data["user", salt] = played(8, 3) | {"Rating": 6}
    jellyfin.data["user", amelie] = played(9)
    jellyfin.entries[playlist][1].insert(0, amelie)
    rerun()
    assert plays(user, SALT) == [(2, True), (3, True), (3, True), (8, True)]
    assert plays(user, AMELIE) == [(9, True)]
    assert (ratings(user), playlists(user)) == ({"Salt": 6}, {"Sunday": ["Amélie", "Salt"]})


def test_copies_and_merged_items_count_each_play_once(rerun, jellyfin, films, user):
    for _ in range(2):
        jellyfin.add("Movie", "Salt", {"user": played(3, 2)})
    jellyfin.add("Movie", "Amélie", {"user": played(4)})
    rerun()
    salt, amelie = item_at(SALT), item_at(AMELIE)
    transfer_user_data(amelie.pk, salt.pk)
    Item.objects.filter(pk=amelie.pk).update(visible=False)
    Item.objects.filter(pk=salt.pk).update(title="Amélie")
    rerun()
    assert plays(user, SALT) == [(3, True), (3, True), (4, True)]


def test_a_closed_library_gets_nothing_until_it_opens(rerun, jellyfin, films, user):
    jellyfin.add("Movie", "Salt", {"user": played()})
    Library.objects.update(visible_to_all=False)
    assert "Salt: it is in no library that this user sees" in rerun()
    Library.objects.update(visible_to_all=True)
    rerun()
    assert plays(user, SALT) == [(1, True)]


def test_shows_and_files_of_several_episodes(rerun, jellyfin, shows, admin, user):
    folder = played() | LIKED
    show = jellyfin.add("Series", "Der Hafen", {"user": folder}, Path=r"D:\TV\Harbour")
    numbers = {"SeriesId": show, "ParentIndexNumber": 1, "IndexNumber": 2, "IndexNumberEnd": 3}
    by = {"user": played(), "Admin": midway(5)}
    jellyfin.add("Episode", "Two", by, Path=r"D:\TV\Harbour\Season 1\S01E02-E03.mkv", **numbers)
    rerun()
    rows = WatchStatus.objects.order_by("updated_at", "item__number")
    columns = ("item__number", "watched", "progress_ms")
    assert [*rows.filter(user=user).values_list(*columns[:2])] == [(2, True), (3, True)]
    assert [*rows.filter(user=admin).values_list(*columns[:2])] == [(2, True), (3, False)]
    assert rows.filter(user=admin).last().progress_ms == 5000
    assert favourites(user) == [("show", "Harbour")]


def test_books(rerun, jellyfin, user, tmp_path):
    chapters = [(0, "One"), (2, "Two")]
    media.write_audio(tmp_path / "Ann/Weirs.m4b", seconds=15, chapters=chapters)
    media.write_epub(tmp_path / "Ann/Tides.epub")
    scan(tmp_path, "book")
    jellyfin.add("AudioBook", "W", {"user": midway(3) | LIKED}, Path="/books/Ann/Weirs.m4b")
    jellyfin.add("Book", "T", {"user": played(count=4)}, Path="/books/Ann/Tides.epub")
    rerun()
    place = place_in(user, Item.objects.get(kind="book", name="Weirs"))
    assert [one.watched for one in place.chapters] == [True, False]
    assert abs(place.resume_chapter.offset_ms - 1000) < 100
    assert (plays(user, "Ann/Tides.epub"), favourites(user)) == ([(1, True)], [("book", "Weirs")])


ONE = {"Id": "1", "Type": "Movie", "Name": "Salt", "UserData": played()}
FAULTS = {
    "cut off": (
        Answer(b'{"Items":[', headers={"Connection": "close", "Content-Length": "99"}),
        "read",
    ),
    "a proxy's page": (b"<html>Sign in</html>", "not complete JSON"),
    "not UTF-8": (b'{"Items":[{"Id":"\xff"}]}', "makes no sense"),
    "another shape": ({"Items": {}, "TotalRecordCount": 0}, "Expected `array`"),
    "a fault there": (Answer(PASSWORD.encode(), 500), "status 500"),
    "too few": ({"Items": [], "TotalRecordCount": 5}, "ends after 0 of 5"),
    "no end": ({"Items": [ONE], "TotalRecordCount": 10**12}, "repeats itself"),
    "absurd count": (
        {"Items": [ONE | {"UserData": played(count=2**31)}], "TotalRecordCount": 1},
        "PlayCount",
    ),
}


@pytest.mark.parametrize(("answer", "message"), FAULTS.values(), ids=FAULTS)
def test_a_fault_at_the_last_user_changes_nothing(bring, jellyfin, admin, user, answer, message):
    library = Library.objects.create(name="Films", type="movie")
    Item.objects.create(library=library, kind="movie", key="s", name="Salt", title="Salt")
    jellyfin.add("Movie", "Salt", {"Admin": played()})
    prepare()  # As every command does first.
    jellyfin.routes["/Items"] = lambda seen: (
        jellyfin.reply(seen) if seen.query["userId"] == jellyfin.admin else answer
    )
    before = everything()
    with pytest.raises(IsterError, match=f"{message}.*Nothing was changed") as raised:
        bring("jellyfin", jellyfin.url(), PASSWORD, "--user", "Admin")
    assert "secret" not in str(raised.value)
    assert everything() == before
    assert jellyfin.tokens == {}


def test_wrong_credentials_and_addresses(bring, jellyfin, user):
    with pytest.raises(IsterError, match="refused the name or the password"):
        bring("jellyfin", jellyfin.url(), "wrong", "--user", "user")
    with pytest.raises(IsterError, match="refused the API key"):
        bring("jellyfin", jellyfin.url(), PASSWORD)
    with pytest.raises(IsterError, match=r"^Leave the name and the password out"):
        bring("jellyfin", jellyfin.url(login="user:secret"), "")
    with pytest.raises(IsterError, match="Check that a Subsonic server runs"):
        bring("subsonic", jellyfin.url(), PASSWORD, "--user", "user")
    with WebStandIn({"*": redirect(jellyfin.url("/System/Info/Public"), 307)}) as moved:
        with pytest.raises(IsterError, match=f"redirects to {jellyfin.url()}"):
            bring("jellyfin", moved.url(), PASSWORD, "--user", "user")
        assert [seen.method for seen in moved.seen] == ["GET"]
