"""The nowPlaying subscription, and activities."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from ister.catalog.models import Library, PlayQueue
from ister.catalog.nodes import this_node
from ister.playback.models import Activity
from ister.playback.sessions.now_playing import Snapshot
from tests.api.conftest import Shelf
from tests.sessions.players import SESSION, given, until


def test_the_state_comes_at_once_and_after_each_change(ann, bob, album):
    ann.register("tv")
    queue, entries = ann.play(album.pk, deviceId="tv", repeatMode="ALL")
    own, other = ann.listen("nowPlaying", SESSION), bob.listen("nowPlaying", "title playState")
    track = album.children.get(number=1)
    assert [given(session) for session in own.next()] == [
        {
            "playQueueId": queue,
            "playQueueItemId": entries[0],
            "activityKind": "PLAYBACK",
            "userId": ann.id,
            "userName": "Ann",
            "deviceId": "tv",
            "deviceName": "Kitchen",
            "mediaType": "TRACK",
            "mediaId": str(track.pk),
            "title": "Blue 1",
            "durationInMilliseconds": 200_000,
            "progressInMilliseconds": 0,
            "playState": "PLAYING",
            "repeatMode": "ALL",
            "nodeName": this_node().name,
            "controllable": True,
            "followerCount": 0,
            "mediaFileId": str(track.links.get().file_id),
            "artworkImageId": str(album.images.get().pk),
        }
    ]
    assert other.next() == []
    ann.share("EVERYONE")
    assert other.next(2) == [{"title": "Blue 1", "playState": "PLAYING"}]
    ann.beat(queue, entries[1], playState="PAUSED")
    assert other.next(2) == [{"title": "Blue 2", "playState": "PAUSED"}]
    ann.share()
    assert other.next(2) == []


def test_a_silent_session_ends_without_any_message(ann, album, age, monkeypatch):
    for module in ("ister.api.schema.now_playing", "ister.playback.sessions.now_playing"):
        monkeypatch.setattr(f"{module}.LOOK_EVERY_S", 0.05)
    ann.play(album.pk)
    events = ann.listen("nowPlaying", "title")
    assert events.next() == [{"title": "Blue 1"}]
    age(PlayQueue, 61, "heartbeat_at")
    assert events.next() == []


def test_more_sessions_cost_no_more_queries(ann, bob, album):
    counts = []
    for players in ([ann], [ann, bob, bob]):
        for player in players:
            player.play(album.pk)
        with CaptureQueriesContext(connection) as queries:
            Snapshot()
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_reading_and_gaming(ann, bob, age):
    book, game = Shelf("comic").item("book", "Volume"), Shelf("game").item("game", "Pong")
    events = ann.listen("nowPlaying", SESSION)
    state = {"playState": "PLAYING", "deviceId": "tv"}
    reading = {"sessionId": "s", "mediaType": "COMIC", "mediaId": book.pk, **state}
    gaming = {"sessionId": "g", "mediaType": "GAME", "mediaId": game.pk, **state}
    assert ann.do("reportActivity", **reading, progressFraction=0.25, progressLabel="3 / 12")
    [session] = until(events, bool)
    wanted = {
        "playQueueId": "s",
        "mediaType": "COMIC",
        "activityKind": "READING",
        "title": "Volume",
    }
    wanted |= {"progressFraction": 0.25, "progressLabel": "3 / 12", "controllable": False}
    assert wanted.items() <= session.items()
    assert (bob.sessions(), bob.do("endActivity", sessionId="s")) == ([], False)
    assert ann.do("reportActivity", **gaming)
    assert ann.do("endActivity", sessionId="s")
    assert until(events, lambda sessions: len(sessions) == 1)[0]["activityKind"] == "GAME"
    assert ann.refusal("reportActivity", **reading | {"mediaType": "MOVIE"}) == "BAD_REQUEST"
    assert not ann.do("reportActivity", **reading | {"mediaId": game.pk})
    age(Activity, 61, "heartbeat_at")
    assert ann.sessions() == []
    Library.objects.update(visible_to_all=False)
    assert not ann.do("reportActivity", **reading)
