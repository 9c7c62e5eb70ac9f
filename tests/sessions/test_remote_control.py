"""Sharing, remote control and listening along."""

import pytest

from ister.accounts.models import User
from ister.catalog.models import Library, LibraryGrant, PlayQueue, WatchStatus
from ister.playback.models import Follower
from tests.sessions.players import given

FOLLOWERS = "userName deviceId deviceName platform"


def rights(player, queue):
    """Whether the player sees and controls the queue. Every way to control it must agree."""
    sessions = player.sessions()
    ways = {
        player.send(queue, "PAUSE"),
        player.ask("getPlayQueue", "id", id=queue) is not None,
        player.follow(queue) == "OK",
        *(session["controllable"] for session in sessions),
    }
    assert len(ways) == 1
    return bool(sessions), ways.pop()


def test_who_sees_and_who_controls(ann, bob, album):
    queue, _ = ann.play(album.pk)
    scopes = ann.ask("playbackSharingSettings", "nowPlayingScope controlScope")
    assert set(scopes.values()) == {"PRIVATE"}
    assert (rights(ann, queue), rights(bob, queue)) == ((True, True), (False, False))
    User.objects.update(is_admin=True)
    assert rights(bob, queue) == (False, False)
    assert ann.ask("shareableUsers", "id name") == [{"id": bob.id, "name": "Bob"}]
    for settings, expected in (
        (("EVERYONE", "PRIVATE"), (True, False)),
        (("PRIVATE", "EVERYONE"), (False, True)),
        (("ALLOWLIST", "SAME_AS_NOW_PLAYING", [bob.id]), (True, True)),
        (("ALLOWLIST", "SAME_AS_NOW_PLAYING", [], [bob.id]), (False, False)),
        (("ALLOWLIST", "ALLOWLIST", [bob.id], []), (True, False)),
        (("EVERYONE", "ALLOWLIST", [], [bob.id]), (True, True)),
        (("PRIVATE", "PRIVATE", [bob.id], [bob.id]), (False, False)),
    ):
        ann.share(*settings)
        assert rights(bob, queue) == expected, settings
    assert ann.share(viewers=[bob.id, bob.id, "0", "x"])["nowPlayingAllowedUserIds"] == [bob.id]


def test_a_queue_overrides_the_settings(ann, bob, album):
    (queue, _), (other, _) = ann.play(album.pk), ann.play(album.pk)
    shown = "controlScopeOverride controlAllowedUserIds"
    opened = {"playQueueId": queue, "controlScope": "ALLOWLIST", "allowedUserIds": [bob.id]}
    assert not bob.do("setSessionSharing", **opened)
    assert ann.do("setSessionSharing", **opened)
    assert (bob.send(queue, "PLAY"), bob.send(other, "PLAY")) == (True, False)
    assert list(ann.ask("getPlayQueue", shown, id=queue).values()) == ["ALLOWLIST", [bob.id]]
    assert list(bob.ask("getPlayQueue", shown, id=queue).values()) == [None, []]
    assert not bob.do("setSessionSharing", playQueueId=queue, controlScope="EVERYONE")
    ann.share(control="EVERYONE")
    ann.do("setSessionSharing", playQueueId=queue, controlScope="PRIVATE")
    assert (bob.send(queue, "PLAY"), bob.send(other, "PLAY")) == (False, True)
    ann.do("setSessionSharing", playQueueId=queue)
    assert bob.send(queue, "PLAY")


def test_commands_arrive_in_order_and_are_never_replayed(ann, bob, album):
    queue, entries = ann.play(album.pk)
    assert bob.commands(queue).error() == bob.commands("999999").error() == "NOT_FOUND"
    ann.share(control="EVERYONE")
    assert bob.send(queue, "STOP")  # Nobody listens yet.
    player, remote = ann.commands(queue), bob.commands(queue)
    sent = [
        {"command": "SEEK", "positionInMilliseconds": 0},
        {"command": "SKIP_TO_ITEM", "playQueueItemId": entries[2]},
        {"command": "SET_REPEAT", "repeatMode": "ONE"},
    ]
    assert not bob.send(queue, "SKIP_TO_ITEM", playQueueItemId="999999")
    for command in ("SEEK", "SKIP_TO_ITEM", "SET_REPEAT", "STOP_FOLLOW"):
        assert (
            bob.refusal("sendPlaybackCommand", playQueueId=queue, command=command) == "BAD_REQUEST"
        )
    assert all(bob.send(queue, **command) for command in sent)
    for events in (player, remote):
        assert [given(events.next()) for _ in sent] == sent
    ann.share()
    ann.send(queue, "NEXT")
    assert player.next()["command"] == "NEXT"
    with pytest.raises(TimeoutError):
        remote.message(0.2)


def test_a_controller_edits_the_queue_but_does_not_play_it(ann, bob, album):
    queue, entries = ann.play(album.pk)
    removal = {"playQueueId": queue, "playQueueItemId": entries[1]}
    assert bob.refusal("removePlayQueueItem", "id", **removal) == "NOT_FOUND"
    ann.share(control="EVERYONE")
    player = ann.commands(queue)
    left = bob.do("removePlayQueueItem", "playQueueItems { id }", **removal)["playQueueItems"]
    assert [entry["id"] for entry in left] == [entries[0], entries[2]]
    assert player.next()["command"] == "QUEUE_CHANGED"
    beat = {"id": queue, "playQueueItemId": entries[2], "progressInMilliseconds": 90_000}
    assert bob.refusal("updatePlayQueue", "id", **beat) == "NOT_FOUND"
    assert ann.sessions()[0]["playQueueItemId"] == entries[0]


def test_old_queues_are_not_shared(ann, bob, album, age):
    queue, _ = ann.play(album.pk)
    ann.share("EVERYONE", "EVERYONE")
    age(PlayQueue, 61, "heartbeat_at", "used_at")
    assert (ann.send(queue, "PLAY"), bob.follow(queue)) == (False, "NOT_FOUND")
    age(PlayQueue, 600, "heartbeat_at", "used_at")
    assert bob.ask("getPlayQueue", "id", id=queue) is None
    assert ann.ask("getPlayQueue", "id", id=queue)


def test_listening_along(ann, bob, album, age):
    queue, entries = ann.play(album.pk)
    ann.share("EVERYONE", "SAME_AS_NOW_PLAYING")
    bob.register("phone", "Pocket")
    for player, device in ((bob, "phone"), (bob, "tv"), (bob, "phone"), (ann, "tv")):
        assert player.follow(queue, device) == "OK"
    assert [
        list(f.values()) for f in ann.ask("sessionFollowers", FOLLOWERS, playQueueId=queue)
    ] == [
        ["Bob", "phone", "Pocket", "WEB"],
        ["Bob", "tv", None, None],
        ["Ann", "tv", None, None],
    ]
    assert bob.ask("sessionFollowers", FOLLOWERS, playQueueId=queue) == []
    ann.beat(queue, entries[0], 150_000, anchorPositionMs=149_000, anchorServerTimeMs=1.7e12)
    [session] = bob.sessions()
    assert (session["anchorPositionMs"], session["anchorServerTimeMs"]) == (149_000, 1.7e12)
    assert session["followerCount"] == 3
    heard = WatchStatus.objects.order_by("user__name").values_list("user__name", "progress_ms")
    assert list(heard) == [("Ann", 150_000), ("Bob", 150_000)]
    assert bob.follow(queue, "tv", active=False) == "OK"
    assert ann.sessions()[0]["followerCount"] == 2
    age(Follower, 61, "seen_at")
    ann.beat(queue, entries[1], 150_000)
    assert (ann.sessions()[0]["followerCount"], heard.filter(user=bob.id).count()) == (0, 1)


def test_a_follower_that_was_sent_away_stays_away_for_a_minute(ann, bob, album, age):
    queue, _ = ann.play(album.pk)
    ann.share(control="EVERYONE")
    events = bob.commands(queue)
    for device in ("a", "b", "c"):
        bob.follow(queue, device)
    removal = {"playQueueId": queue, "userId": bob.id}
    assert not bob.do("removeFollower", **removal)
    assert ann.do("removeFollower", **removal, deviceId="b")
    assert given(events.next()) == {"command": "STOP_FOLLOW", "targetDeviceId": "b"}
    bob.follow(queue, "b", active=False)
    assert (bob.follow(queue, "a"), bob.follow(queue, "b")) == ("OK", "NOT_FOUND")
    assert [ann.do("removeFollower", **removal) for _ in range(2)] == [True, False]
    assert [events.next()["targetDeviceId"] for _ in range(2)] == ["a", "c"]
    age(Follower, 61, "seen_at")
    assert bob.follow(queue, "b") == "OK"


@pytest.mark.parametrize("lost", ["the library", "the right to control"])
def test_a_follower_gets_no_history_after_losing(lost, ann, bob, album):
    queue, entries = ann.play(album.pk)
    ann.share("EVERYONE", "EVERYONE")
    assert bob.follow(queue) == "OK"
    if lost == "the library":
        Library.objects.update(visible_to_all=False)
        LibraryGrant.objects.create(user_id=ann.id, library=album.library)
        assert (bob.follow(queue), bob.sessions()) == ("NO_LIBRARY_ACCESS", [])
        seen = bob.ask("getPlayQueue", "playQueueItems { accessible track { id } }", id=queue)
        assert seen["playQueueItems"] == [{"accessible": False, "track": None}] * 3
    else:
        ann.share()
        assert ann.sessions()[0]["followerCount"] == 0
    ann.beat(queue, entries[0], 150_000)
    assert [str(status.user_id) for status in WatchStatus.objects.all()] == [ann.id]
