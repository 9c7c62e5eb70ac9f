"""Making, growing and editing play queues."""

from datetime import timedelta

import pytest
from django.utils import timezone

from ister.catalog.models import Item, PlayQueue, QueueBacklog
from ister.playback import entries, queues
from tests.playback.conftest import QUEUE, names, new_audiobook, new_show, playable


@pytest.fixture
def long_album(shelf):
    music = shelf("music")
    album = music.item("album", "Long")
    return album, [music.item("track", str(n), parent=album, number=n) for n in range(140)]


def to_the_end(player, queue):
    while not queue["sourceExhausted"]:
        queue = player.beat(queue, 0, -1)
    return queue


def test_a_queue_starts_30_before_and_grows_when_fewer_than_25_follow(ann, long_album):
    album, tracks = long_album
    queue = ann.queue("ALBUM", album, startId=tracks[35])
    assert names(queue) == [str(n) for n in range(5, 55)]
    assert queue["currentItemId"] == queue["playQueueItems"][30]["id"]
    assert len(names(ann.beat(queue, 0, 24))) == 50
    queue = ann.beat(queue, 0, 25)
    assert (len(names(queue)), queue["sourceExhausted"]) == (100, False)
    Item.objects.filter(pk=tracks[120].pk).update(visible=False)
    assert names(to_the_end(ann, queue)) == [str(n) for n in range(5, 140) if n != 120]
    assert not QueueBacklog.objects.exists()


def test_a_shuffle_plays_the_start_first_and_everything_once(ann, long_album):
    album, tracks = long_album
    first = ann.queue("LIBRARY", album.library, shuffle=True, startId=tracks[77])
    played = names(to_the_end(ann, first))
    assert played[0] == "77"
    assert played[:50] == names(first)
    assert sorted(played, key=int) == [track.name for track in tracks]
    assert played[1:] != sorted(played[1:], key=int)
    assert names(ann.queue("ALBUM", album, shuffle=True, startId=tracks[77])) != names(first)


def test_ids_past_32_bits_grow_too(ann, long_album, shelf):
    album, _ = long_album
    shelf("music").item("track", "last", id=2**40, parent=album, number=999)
    assert names(to_the_end(ann, ann.queue("ALBUM", album)))[-1] == "last"


def test_each_source_gives_its_order(ann, shelf, catalog):
    assert names(ann.queue("MOVIE", catalog.film, startId=999)) == ["Harbour"]
    show, _ = new_show(shelf("show"), "S", 2, 1)
    assert names(ann.queue("SHOW", show)) == ["S 1x1", "S 1x2", "S 2x1"]
    book, _ = new_audiobook(catalog.books, "B", 2)
    assert names(ann.queue("BOOK", book)) == ["B 1", "B 2"]
    ann.played(Item.objects.get(name="Blue 2"), 2)
    ann.played(Item.objects.get(name="Blue 1"))
    for rank, order in (("MOST_PLAYED", "21"), ("RECENTLY_PLAYED", "12"), ("RECENTLY_ADDED", "12")):
        assert names(ann.queue("ARTIST", catalog.artist, rankKind=rank)) == [
            f"Blue {n}" for n in order
        ]


def test_a_podcast_plays_in_the_users_order(ann, shelf):
    feeds = shelf("podcast")
    podcast = feeds.item("podcast", "Talk")
    new, old = (
        str(feeds.item("podcast_episode", "E", parent=podcast, added_at=timezone.now() - age).pk)
        for age in (timedelta(days=1), timedelta(days=2))
    )
    assert names(ann.queue("PODCAST", podcast)) == [new, old]
    ann.do("setPodcastEpisodeOrder", podcastId=podcast, order="ASCENDING")
    assert names(ann.queue("PODCAST", podcast)) == [old, new]


def test_a_filter_is_judged_when_the_queue_is_made(ann, long_album):
    _, tracks = long_album
    unplayed = {"field": "PLAY_COUNT", "operator": "EQUALS", "value": "0"}
    ann.played(tracks[0])
    given = {"match": "ALL", "conditions": [unplayed], "limit": 70}
    queue = ann.queue("FILTER", filter=given, filterKind="TRACK", sorting="NAME")
    ann.played(tracks[1])
    ann.played(tracks[60])
    assert names(to_the_end(ann, queue)) == [str(n) for n in range(1, 71)]


def test_wrong_sources_are_refused(ann, catalog):
    anything = {"match": "ALL"}
    for expected, source_type, source, more in (
        ("BAD_REQUEST", "LIBRARY", catalog.music.library, {}),
        ("BAD_REQUEST", "LIBRARY", catalog.books.library, {"shuffle": True}),
        ("BAD_REQUEST", "BOOK", catalog.book, {"shuffle": True}),
        ("BAD_REQUEST", "ARTIST", catalog.artist, {}),
        ("BAD_REQUEST", "ARTIST", catalog.artist, {"rankKind": "HIGHEST_RATED"}),
        ("BAD_REQUEST", "ALBUM", None, {}),
        ("BAD_REQUEST", "FILTER", None, {"filter": anything}),
        ("BAD_REQUEST", "FILTER", None, {"filter": anything, "filterKind": "ALBUM"}),
        ("NOT_FOUND", "ALBUM", catalog.film, {}),
        ("NOT_FOUND", "ALBUM", catalog.album, {"startId": catalog.film}),
        ("NOT_FOUND", "PLAYLIST", "x", {}),
    ):
        given = {"sourceType": source_type, "sourceId": source, **more}
        assert ann.refusal("createPlayQueue", "{ id }", input=given) == expected, given
    assert not PlayQueue.objects.exists()


def test_edits(ann, catalog):
    queue = ann.queue("ALBUM", catalog.album)
    one, two = (entry["id"] for entry in queue["playQueueItems"])

    def edit(mutation, **arguments):
        return ann.do(mutation, QUEUE, playQueueId=queue["id"], **arguments)

    film = {"mediaType": "MOVIE", "mediaId": catalog.film}
    added = edit("addPlayQueueItem", **film, afterPlayQueueItemId=one)
    assert names(added) == ["Blue 1", "Harbour", "Blue 2"]
    assert [entry["type"] for entry in added["playQueueItems"]] == ["TRACK", "MOVIE", "TRACK"]
    assert names(edit("movePlayQueueItem", playQueueItemId=two)) == ["Blue 2", "Blue 1", "Harbour"]
    moved = edit("movePlayQueueItem", playQueueItemId=two, afterPlayQueueItemId=one)
    assert names(moved) == ["Blue 1", "Blue 2", "Harbour"]
    ann.beat(queue, 400)
    left = edit("removePlayQueueItem", playQueueItemId=one)
    assert (left["currentItemId"], left["progressInMilliseconds"]) == (two, 0)
    longer = edit("addPlayQueueAlbum", albumId=catalog.album)
    assert names(longer) == ["Blue 2", "Harbour", "Blue 1", "Blue 2"]
    assert ann(f"{{ getPlayQueue(id: {queue['id']}) {QUEUE} }}") == longer
    gone = {"playQueueId": queue["id"], "playQueueItemId": one}
    assert ann.refusal("removePlayQueueItem", "{ id }", **gone) == "NOT_FOUND"


def test_there_is_always_room_between_two_entries(ann, shelf, monkeypatch):
    films = shelf("movie")
    first, last, between = (playable(films, "movie", name) for name in "abc")
    queue = PlayQueue.objects.get(pk=ann.queue("MOVIE", first)["id"])
    queues.add_item(ann.user, queue, "movie", last.pk)
    for _ in range(60):
        queues.add_item(ann.user, queue, "movie", between.pk, queue.current_id)
    made = list(queue.entries.order_by("pk"))
    assert list(queue.entries.order_by("position")) == [made[0], *made[:0:-1]]
    assert len({entry.position for entry in made}) == 62
    monkeypatch.setattr(entries, "MAX_ENTRIES", 62)
    more = {"playQueueId": queue, "mediaType": "MOVIE", "mediaId": last}
    assert ann.refusal("addPlayQueueItem", "{ id }", **more) == "BAD_REQUEST"


def test_old_queues_go_and_their_history_stays(ann, shelf):
    film = playable(shelf("movie"), "movie", "Film")
    ann.beat(ann.queue("MOVIE", film), 90_000)
    PlayQueue.objects.update(used_at=timezone.now() - queues.KEPT_FOR)
    assert ann.queue("MOVIE", film)["id"] == str(PlayQueue.objects.get().pk)
    assert ann.history(film) == [(90_000, False)]
