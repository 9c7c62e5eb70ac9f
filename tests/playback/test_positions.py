"""Finishing, going on, and marking by hand."""

from datetime import UTC, datetime

import pytest

from ister.accounts.visibility import scope_of
from ister.catalog.models import Item, Segment
from ister.media.facts import Facts, StreamFacts
from ister.playback import history, positions
from ister.playback.user_settings import save_settings
from tests.playback.conftest import MINUTE, new_audiobook, new_show, playable


@pytest.mark.parametrize(("outro_end", "watched"), [(30 * MINUTE, True), (29 * MINUTE, False)])
def test_only_an_outro_that_runs_to_the_end_finishes_an_episode(ann, shelf, outro_end, watched):
    show, [episode, _] = new_show(shelf("show"), "S", 2)
    times = {"start_ms": 20 * MINUTE, "end_ms": outro_end}
    Segment.objects.create(item=episode, file=episode.links.get().file, type="outro", **times)
    queue = ann.queue("SHOW", show)
    ann.beat(queue, 20 * MINUTE - 1)
    assert ann.history(episode) == [(20 * MINUTE - 1, False)]
    ann.beat(queue, 20 * MINUTE)
    assert ann.history(episode) == [(20 * MINUTE, watched)]


def test_a_rewind_is_saved_but_opening_a_file_is_none(ann, shelf):
    film = playable(shelf("movie"), "movie", "Film")
    queue = ann.queue("MOVIE", film)
    ann.beat(queue, 400_000)
    ann.beat(ann.queue("MOVIE", film), 500)
    assert ann.history(film) == [(400_000, False)]
    ann.beat(queue, 2000)
    assert ann.history(film) == [(2000, False)]
    ann.beat(ann.queue("MOVIE", film), 30_000)
    assert ann.history(film)[0] == (30_000, False)


def test_an_older_tab_does_not_overwrite_a_newer_position(ann, shelf):
    film = playable(shelf("movie"), "movie", "Film")
    queue = ann.queue("MOVIE", film)
    ann.beat(queue, 8 * MINUTE)
    for old in (queue, ann.queue("MOVIE", film)):
        ann.beat(old, 101_000, playState="PAUSED", ageMs=MINUTE)
    assert ann.history(film) == [(8 * MINUTE, False)]


def test_resuming_a_book_skips_nothing(ann, shelf):
    book, chapters = new_audiobook(shelf("book"), "B")
    queue = ann.queue("BOOK", book)
    ann.beat(queue, 10 * MINUTE - 20_000, 0)
    assert ann.continuing() == [("BOOK", "B", "B 1")]
    ann.beat(queue, 1000, 1)
    assert ann.history(chapters[0]) == [(10 * MINUTE, True)]
    assert ann.continuing() == [("BOOK", "B", "B 2")]
    ann.beat(queue, 2 * MINUTE, 1)
    ann.beat(queue, 10 * MINUTE - 55_000, 2)
    assert ann.history(chapters[1]) == [(2 * MINUTE, False)]
    assert ann.continuing() == [("BOOK", "B", "B 3")]
    ann.beat(queue, 10 * MINUTE, 1)
    ann.beat(queue, 10 * MINUTE - 3000, 0)
    assert ann.continuing() == [("BOOK", "B", "B 2")]


def test_marking_a_season_and_a_show(ann, shelf):
    show, episodes = new_show(shelf("show"), "S", 2, 2)
    ann.beat(ann.queue("SHOW", show), 5 * MINUTE, 1)
    for _ in range(2):
        ann.do("setWatched", mediaId=episodes[0].parent)
    assert [ann.history(each) for each in episodes] == [[(30 * MINUTE, True)]] * 2 + [[]] * 2
    assert ann.continuing() == [("EPISODE", "S 2x1")]
    ann.do("setWatched", mediaId=episodes[1], watched=False)
    assert ann.continuing() == [("EPISODE", "S 1x2")]
    ann.do("setWatched", mediaId=show, watched=False)
    assert (ann.continuing(), ann.history(episodes[0])) == ([], [])


def test_marking_a_book(ann, shelf):
    book, _ = new_audiobook(shelf("book"), "B")
    ann.beat(ann.queue("BOOK", book), MINUTE)
    ann.do("setWatched", mediaId=book)
    shown = ann(
        f"{{ bookById(id: {book.pk}) {{ progress {{ finished }} resumeChapter {{ id }} }} }}"
    )
    assert shown == {"progress": {"finished": True}, "resumeChapter": None}


def test_dated_plays_and_positions_can_be_sent_again(ann, shelf):
    film = playable(shelf("movie"), "movie", "Film")
    for _ in range(2):
        ann.do("markPlayed", "{ id }", mediaType="MOVIE", mediaId=film, playedAt="2020-01-01")
        place = {"mediaId": film, "progressInMilliseconds": 9000}
        ann.do("savePosition", "{ id }", **place, playedAt="2021-01-01T01:00+01:00")
    assert ann.do("savePosition", "{ id }", **place, playedAt="2020-06-01") is None
    assert ann.history(film) == [(9000, False), (30 * MINUTE, True)]
    last = datetime(2021, 1, 1, tzinfo=UTC)
    assert history.play_totals(ann.user, [film.pk]) == {film.pk: (2, last)}
    assert ann.refusal("savePosition", "{ id }", **place, playedAt="May") == "BAD_REQUEST"


def test_a_bookmark_in_a_track_is_no_play(ann, catalog):
    track = Item.objects.filter(kind="track").first()
    for position_ms in (100, 200):
        positions.save_position(ann.user, track.pk, position_ms, comment="Solo")
    ann.played(track)
    saved = positions.saved_positions(ann.user, scope_of(ann.user))
    assert [(row.progress_ms, row.comment) for row in saved] == [(200, "Solo")]
    positions.clear_position(ann.user, track.pk)
    assert not saved.all()
    by_album = history.play_totals(ann.user, [track.parent_id], "item__parent")
    assert by_album[track.parent_id].plays == 1


def test_the_best_version_is_listed_first_and_played(ann, shelf):
    films = shelf("movie")
    film = films.item("movie", "Film")
    small, large = (
        films.file(
            f"{height}.mkv",
            film,
            link={"edition": label},
            duration_ms=minutes * MINUTE,
            facts=Facts(streams=(StreamFacts(0, "video", "h264", width=height, height=height),)),
        )
        for label, height, minutes in (("A", 480, 10), ("B", 1080, 30))
    )

    def first_file():
        return int(
            ann(f"{{ movieById(id: {film.pk}) {{ mediaFile {{ id }} }} }}")["mediaFile"][0]["id"]
        )

    assert first_file() == large.pk
    ann.beat(ann.queue("MOVIE", film), 10 * MINUTE)
    assert (ann.history(film), first_file()) == ([(10 * MINUTE, False)], large.pk)
    positions.save_position(ann.user, film.pk, 2 * MINUTE, file_id=small.pk)
    assert first_file() == small.pk
    ann.beat(ann.queue("MOVIE", film), 10 * MINUTE)
    assert ann.history(film)[0] == (10 * MINUTE, True)


@pytest.mark.parametrize(
    ("hdr", "max_height", "expected"),
    [("hdr10", None, 2160), ("dolby-vision", None, 1080), ("hdr10", 1080, 1080)],
)
def test_the_best_version_is_one_that_the_client_plays(ann, shelf, hdr, max_height, expected):
    films = shelf("movie")
    film = films.item("movie", "Film")
    for height, kind in ((2160, hdr), (480, None), (1080, None)):
        facts = Facts(hdr=kind, streams=(StreamFacts(0, "video", "hevc", width=1, height=height),))
        films.file(f"{height}.mkv", film, link={"edition": str(height)}, facts=facts)
    save_settings(ann.user, {"max_video_height": max_height})
    parts = ann(f"{{ movieById(id: {film.pk}) {{ mediaFileParts {{ edition }} }} }}")
    assert parts["mediaFileParts"][0]["edition"] == str(expected)


def test_a_podcast_goes_on_in_the_episode_that_was_left(ann, shelf):
    feeds = shelf("podcast")
    podcast = feeds.item("podcast", "Talk")
    older, _ = (playable(feeds, "podcast_episode", name, parent=podcast) for name in "AB")
    positions.save_position(ann.user, older.pk, 5 * MINUTE)
    queue = ann.queue("PODCAST", podcast)
    assert queue["currentItemId"] == queue["playQueueItems"][1]["id"]
