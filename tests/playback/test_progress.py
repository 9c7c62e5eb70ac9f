"""The heartbeat, history and continue watching."""

from datetime import timedelta

import pytest
from django.utils import timezone

from ister.catalog.models import Item, PlayQueue, WatchStatus
from ister.catalog.queries.stretches import Stretch
from ister.catalog.user_data import transfer_user_data
from ister.playback.finishing import is_finished, is_worth_storing
from tests.playback.conftest import MINUTE, new_show, playable


def stretch(start_ms, length_ms, part=0):
    return Stretch(1, 1, 1, start_ms, length_ms, start_ms + length_ms, part, None, False)


HOUR = stretch(0, 60 * MINUTE)
SLICE = stretch(20 * MINUTE, 20 * MINUTE)
RULES = {
    "a glimpse": ("movie", HOUR, 59_000, (False, False)),
    "after a minute": ("movie", HOUR, 61_000, (True, False)),
    "over five minutes left": ("movie", HOUR, 55 * MINUTE - 1, (True, False)),
    "five minutes left": ("movie", HOUR, 55 * MINUTE, (True, True)),
    "under 90%": ("episode", SLICE, 38 * MINUTE - 1, (True, False)),
    "at 90%": ("episode", SLICE, 38 * MINUTE, (True, True)),
    "a chapter with 11 s left": ("chapter", HOUR, 60 * MINUTE - 11_000, (True, False)),
    "a chapter with 10 s left": ("chapter", HOUR, 60 * MINUTE - 10_000, (True, True)),
    "a podcast with two minutes left": ("podcast_episode", HOUR, 58 * MINUTE, (True, False)),
    "a slice counts from its start": ("episode", SLICE, 20 * MINUTE + 9000, (False, False)),
    "a slice ends before its file": ("episode", SLICE, 39 * MINUTE + 1, (True, True)),
    "a skipped track": ("track", HOUR, 29_000, (False, False)),
    "a track after 30 s": ("track", HOUR, 30_000, (True, False)),
    "half of a short track": ("track", stretch(0, 20_000), 10_000, (True, True)),
    "a skipped cue track": ("track", SLICE, 20 * MINUTE + 29_000, (False, False)),
    "a chapter after 5 s": ("chapter", SLICE, 20 * MINUTE + 6000, (True, False)),
    "a clip under the threshold": ("movie", stretch(0, 40_000), 30_000, (True, False)),
    "unknown length": ("podcast_episode", stretch(0, 0), 90_000, (True, False)),
    "the first of two parts": ("movie", stretch(0, MINUTE * 9, 1), MINUTE * 9, (True, False)),
}


@pytest.mark.parametrize(("kind", "played", "position", "expected"), RULES.values(), ids=RULES)
def test_stored_and_watched(kind, played, position, expected):
    watched = is_finished(kind, [played, stretch(0, MINUTE, 2)], played, position)
    assert (is_worth_storing(kind, played, position), watched) == expected


def test_each_queue_item_has_one_row(ann, shelf):
    film = playable(shelf("movie"), "movie", "Film")
    queue = ann.queue("MOVIE", film)
    ann.beat(queue, 10_000)
    assert ann.history(film) == []
    ann.beat(queue, 70_000)
    ann.beat(queue, 29 * MINUTE + 5000)
    again = ann.queue("MOVIE", film)
    ann.beat(again, 80_000)
    ann.beat(queue, 29 * MINUTE + 5000, playState="PAUSED")
    assert ann.history(film) == [(80_000, False), (29 * MINUTE + 5000, True)]
    rows = ann(f"{{ movieById(id: {film.pk}) {{ watchStatus {{ id playQueueItemId }} }} }}")
    newest = rows["watchStatus"][0]
    assert newest["playQueueItemId"] == again["currentItemId"]
    assert [ann.do("deleteWatchStatus", id=newest["id"]) for _ in range(2)] == [True, False]
    assert len(ann.history(film)) == 1


def test_the_heartbeat_is_kept_and_names_the_part(ann, shelf):
    films = shelf("movie")
    film = films.item("movie", "Epic")
    _, second = (
        films.file(f"cd{n}.mkv", film, link={"part": n}, duration_ms=9 * MINUTE) for n in (1, 2)
    )
    queue = ann.queue("MOVIE", film)
    ann.beat(queue, 9 * MINUTE)
    assert ann.history(film) == [(0, False)]
    settings = {"direct": True, "transcode": False, "subtitleFormat": "SRT", "mediaFileId": second}
    more = {"deviceId": "tv", "repeatMode": "ONE", "anchorServerTimeMs": 1.5, "playState": "PAUSED"}
    ann.beat(queue, 9 * MINUTE - 1, streamSettings=settings, **more)
    assert ann.history(film) == [(9 * MINUTE - 1, True)]
    row = PlayQueue.objects.get()
    assert (row.device_id, row.repeat_mode, row.play_state) == ("tv", "one", "paused")
    assert row.stream_settings == {"direct": True, "transcode": False, "subtitle_format": "srt"}
    shown = ann(f"{{ getPlayQueue(id: {row.pk}) {{ currentMediaFileId currentItem {{ id }} }} }}")
    assert list(shown.values()) == [str(second.pk), {"id": queue["currentItemId"]}]


def test_a_show_has_one_entry_which_moves_on(ann, shelf):
    show, episodes = new_show(shelf("show"), "S", 2, 2)
    queue = ann.queue("SHOW", show)
    ann.played(episodes[2])
    ann.beat(queue, 5 * MINUTE, 0)
    assert ann.continuing() == [("EPISODE", "S 1x1")]
    ann.beat(queue, 30 * MINUTE, 0)
    assert ann.continuing() == [("EPISODE", "S 1x2")]
    ann.beat(queue, 30 * MINUTE, 1)
    Item.objects.filter(pk=episodes[1].pk).update(visible=False)
    assert ann.continuing() == [("EPISODE", "S 2x2")]
    ann.played(episodes[3])
    assert ann.continuing() == []


def test_what_is_continued(ann, shelf, catalog):
    film = playable(catalog.films, "movie", "Film")
    ann.beat(ann.queue("MOVIE", film), 5 * MINUTE)
    ann.played(catalog.film)
    ann.beat(ann.queue("ALBUM", catalog.album), 900)
    feeds, comics = shelf("podcast"), shelf("comic")
    podcast = feeds.item("podcast", "Talk")
    talk = playable(feeds, "podcast_episode", "E", parent=podcast)
    ann.beat(ann.queue("PODCAST", podcast), 5 * MINUTE)
    series = comics.item("series", "Cape")
    volumes = [comics.item("book", f"Cape {n}", parent=series, number=n) for n in (1, 2)]
    ann.do("updateReadingProgress", "{ id }", bookId=volumes[0], location="9", progress=0.97)
    game = shelf("game").item("game", "Quest")
    for _ in range(2):
        ann.do("recordGamePlayed", "{ id }", gameId=game, durationMs=2_000_000_000)
    expected = [("GAME", "Quest"), ("COMIC", "Cape 2"), ("PODCAST_EPISODE", str(talk.pk))]
    assert ann.continuing() == [*expected, ("MOVIE", "Film")]
    assert len(ann(f"{{ recentlyWatched(libraryId: {comics.library.pk}) {{ type }} }}")) == 1
    WatchStatus.objects.filter(item=film).update(updated_at=timezone.now() - timedelta(days=151))
    assert ann.continuing() == expected
    played = ann(f"{{ gameById(id: {game.pk}) {{ playTimeMs lastPlayed }} }}")
    assert played["playTimeMs"] == 4e9
    assert played["lastPlayed"].endswith("Z")
    assert ann.refusal("recordGamePlayed", "{ id }", gameId=game, durationMs=-1) == "BAD_REQUEST"


def test_hiding_keeps_progress_and_ends_with_playing_on(ann, shelf):
    show, episodes = new_show(shelf("show"), "S", 2)
    queue = ann.queue("SHOW", show)
    ann.beat(queue, 30 * MINUTE)
    entry = {"mediaType": "EPISODE", "mediaId": episodes[1]}
    ann.do("hideRecentlyWatched", **entry)
    ann.beat(queue, 30 * MINUTE, playState="PAUSED")
    assert (ann.continuing(), ann.history(episodes[0])) == ([], [(30 * MINUTE, True)])
    ann.do("hideRecentlyWatched", **entry, hidden=False)
    assert ann.continuing() == [("EPISODE", "S 1x2")]
    ann.do("hideRecentlyWatched", **entry)
    ann.beat(queue, 2 * MINUTE, 1)
    assert ann.continuing() == [("EPISODE", "S 1x2")]


def test_an_heir_with_its_own_rows_keeps_the_newest_place(ann, shelf):
    books = shelf("book")
    successor, old = books.item("book", "Heir"), books.item("book", "Old")
    for book, progress in ((successor, 0.1), (old, 0.6)):
        ann.do("updateReadingProgress", "{ id }", bookId=book, location="x", progress=progress)
    transfer_user_data(old.pk, successor.pk)
    shown = ann(f"{{ bookById(id: {successor.pk}) {{ progress {{ progress }} }} }}")
    assert (shown["progress"]["progress"], ann.continuing()) == (0.6, [("BOOK", "Heir")])
    ann.played(successor)
    assert ann.history(successor) == [(0, True)]


def test_track_history(ann, catalog):
    one, two = Item.objects.filter(kind="track").order_by("number")
    ann.played(one, 2)
    tracks = ann(
        f"{{ albumById(id: {catalog.album.pk}) {{ tracks {{ playCount lastPlayedAt }} }} }}"
    )
    assert [(t["playCount"], bool(t["lastPlayedAt"])) for t in tracks["tracks"]] == [
        (2, True),
        (None, False),
    ]
    ann.played(two)
    for scope, item in (("ALBUM", catalog.album), ("ARTIST", catalog.artist)):
        asked = f"trackPlaybackHistory(scope: {scope}, id: {item.pk}, limit: 2)"
        rows = ann(f"{{ {asked} {{ track {{ name }} }} }}")
        assert [row["track"]["name"] for row in rows] == ["Blue 2", "Blue 1"]
