"""Tracks and chapters that share a file, and films in parts, as the Ister player plays them."""

import pytest
from django.apps import apps

from ister.catalog.migrations._positions import move_positions
from ister.catalog.models import PlayQueue, WatchStatus
from tests.playback.conftest import MINUTE, new_audiobook, playable

FILES = "mediaFile { id durationInMilliseconds }"
ENTRIES = f"playQueueItems {{ id part movie {{ id {FILES} }} chapter {{ {FILES} }} }}"


def entries(player, queue):
    return player(f"{{ getPlayQueue(id: {queue['id']}) {{ {ENTRIES} }} }}")["playQueueItems"]


def first_files(player, queue):
    """Return what each entry opens for a client that keeps one object for each id."""
    rows = entries(player, queue)
    cache = {row["movie"]["id"]: row["movie"] for row in rows}
    return [int(cache[row["movie"]["id"]]["mediaFile"][0]["id"]) for row in rows]


@pytest.fixture
def epic(shelf):
    films = shelf("movie")
    film = films.item("movie", "Epic")
    files = [
        films.file(f"cd{n}.mkv", film, link={"part": n}, duration_ms=9 * MINUTE).pk for n in (1, 2)
    ]
    return films, film, files


def test_a_chapter_is_a_file_of_its_own(ann, shelf):
    book, chapters = new_audiobook(shelf("book"), "B")
    ids = [f"{chapter.links.get().file_id}-{chapter.pk}" for chapter in chapters]
    queue = ann.queue("BOOK", book, startId=chapters[1])
    assert [row["chapter"]["mediaFile"] for row in entries(ann, queue)] == [
        [{"id": each, "durationInMilliseconds": 10 * MINUTE}] for each in ids
    ]
    settings = {"direct": True, "transcode": True, "mediaFileId": ids[1]}
    ann.beat(queue, 10_000, streamSettings=settings)
    assert ann.history(chapters[1]) == [(10_000, False)]
    session = "nowPlaying { mediaFileId durationInMilliseconds progressInMilliseconds }"
    [shown] = ann(f"{{ serverActivitySnapshot {{ {session} }} }}")["nowPlaying"]
    assert list(shown.values()) == [ids[1], 10 * MINUTE, 10_000]
    shown = ann(
        f"""{{ getPlayQueue(id: {queue["id"]}) {{ currentMediaFileId currentItem {{ chapter {{
            mediaFileParts {{ startInMilliseconds mediaFile {{ id }} }}
            book {{ progress {{ positionInMilliseconds }} }} }} }} }} }}"""
    )
    assert shown["currentMediaFileId"] == ids[1]
    assert shown["currentItem"]["chapter"] == {
        "mediaFileParts": [{"startInMilliseconds": 0, "mediaFile": {"id": ids[1]}}],
        "book": {"progress": {"positionInMilliseconds": 10 * MINUTE + 10_000}},
    }
    ann.beat(queue, 10 * MINUTE - 900)
    assert ann.continuing() == [("BOOK", "B", "B 3")]


def test_a_film_in_parts_plays_to_its_end_as_one_play(ann, epic):
    _, film, files = epic
    queue = ann.queue("MOVIE", film)
    assert first_files(ann, queue) == files
    ann.beat(queue, 9 * MINUTE, 0)
    assert ann.history(film) == [(0, False)]
    ann.beat(queue, 2 * MINUTE, 1)
    assert first_files(ann, queue) == files
    ann.beat(queue, 9 * MINUTE, 1)
    assert (ann.history(film), ann.continuing()) == ([(9 * MINUTE, True)], [])
    ann.rate(film, 8)
    for row in entries(ann, queue):
        assert ann(f'{{ movieById(id: "{row["movie"]["id"]}") {{ rating }} }}') == {"rating": 8}


def test_a_film_goes_on_in_the_part_where_it_stopped(ann, bob, epic):
    _, film, files = epic
    ann.beat(ann.queue("MOVIE", film), 2 * MINUTE, 1)
    for player, part in ((ann, 1), (bob, 0)):
        shown = player(f"{{ movieById(id: {film.pk}) {{ {FILES} }} }}")
        assert int(shown["mediaFile"][0]["id"]) == files[part]
        again = player.queue("MOVIE", film)
        current = entries(player, again)[part]
        assert (current["id"], current["movie"]["id"]) == (again["currentItemId"], str(film.pk))


def test_parts_keep_their_place_among_other_films(ann, epic):
    films, film, files = epic
    last = playable(films, "movie", "Last")
    every = {"match": "ALL", "conditions": [{"field": "TITLE", "operator": "IS_SET"}]}
    order = {"sorting": "NAME", "sortingOrder": "ASCENDING"}
    queue = ann.queue("FILTER", filter=every, filterKind="MOVIE", startId=last, **order)
    assert queue["currentItemId"] == queue["playQueueItems"][2]["id"]
    added = {"mediaType": "MOVIE", "mediaId": film, "afterPlayQueueItemId": queue["currentItemId"]}
    ann.do("addPlayQueueItem", "{ id }", playQueueId=queue["id"], **added)
    assert first_files(ann, queue) == [*files, last.links.get().file_id, *files]


def test_stored_positions_and_queues_are_migrated(ann, shelf, epic):
    _, film, files = epic
    book, chapters = new_audiobook(shelf("book"), "B")
    for chapter, position in zip(chapters, (4, 13, 30), strict=True):
        WatchStatus.objects.create(user=ann.user, item=chapter, progress_ms=position * MINUTE)
    listening = PlayQueue.objects.filter(pk=ann.queue("BOOK", book, startId=chapters[1])["id"])
    listening.update(progress_ms=13 * MINUTE, anchor_position_ms=12 * MINUTE)
    watching = PlayQueue.objects.create(user=ann.user, media_file_id=files[1], progress_ms=7)
    watching.current = watching.entries.create(item=film, position=1)
    watching.save()
    move_positions(apps)
    assert [ann.history(chapter)[0][0] // MINUTE for chapter in chapters] == [4, 3, 10]
    assert listening.values_list("progress_ms", "anchor_position_ms").get() == (180_000, 120_000)
    watching.refresh_from_db()
    assert (watching.current.part, watching.progress_ms) == (2, 7)
    assert first_files(ann, {"id": watching.pk}) == files
