"""Devices and their commands."""

from ister.playback.models import Device
from ister.playback.sessions import devices
from tests.sessions.players import DEVICE_COMMAND, given


def test_the_life_of_a_device(ann, bob, age):
    assert not ann.do("pingDevice", deviceId="tv")
    assert ann.register("tv") == {"name": "Kitchen", "online": True}
    assert ann.do("renameDevice", "name", deviceId="tv", name=" Hall ") == {"name": "Hall"}
    assert ann.register("tv")["name"] == "Hall"
    age(Device, 61, "seen_at")
    assert bob.ask("myDevices", "name") == []
    assert bob.do("renameDevice", "name", deviceId="tv", name="Mine") is None
    assert [bob.do(name, deviceId="tv") for name in ("pingDevice", "removeDevice")] == [False] * 2
    assert bob.register("tv")["name"] == "Kitchen"
    assert ann.ask("myDevices", "name online") == [{"name": "Hall", "online": False}]
    assert ann.do("pingDevice", deviceId="tv")
    assert ann.ask("myDevices", "online platform") == [{"online": True, "platform": "WEB"}]
    assert ann.do("removeDevice", deviceId="tv")
    assert (ann.ask("myDevices", "name"), len(bob.ask("myDevices", "name"))) == ([], 1)


def test_limits(ann, monkeypatch):
    monkeypatch.setattr(devices, "MAX_DEVICES", 2)
    for name in ("a", "b", "a", "c"):
        ann.register(name)
    assert [each["deviceId"] for each in ann.ask("myDevices", "deviceId")] == ["a", "c"]
    for text in ("", "a\0b", "x" * 201):
        for wrong in ({"deviceId": text, "name": "n"}, {"deviceId": "d", "name": text}):
            assert ann.refusal("registerDevice", "name", platform="WEB", **wrong) == "BAD_REQUEST"


def test_a_command_reaches_only_an_own_online_device_and_only_once(ann, bob, album, age):
    play = {"command": "PLAY_MEDIA", "mediaType": "TRACK", "mediaId": str(album.pk)}
    ann.register("tv")
    assert ann.do("sendDeviceCommand", deviceId="tv", **play)  # Nobody listens yet.
    assert bob.listen("deviceCommands", "command", deviceId="tv").error() == "NOT_FOUND"
    events = ann.listen("deviceCommands", DEVICE_COMMAND, deviceId="tv")
    assert not bob.do("sendDeviceCommand", deviceId="tv", **play)
    bob.register("tv")
    assert bob.do("sendDeviceCommand", deviceId="tv", **play)
    assert not ann.do("sendDeviceCommand", deviceId="tv", **play | {"mediaId": "999999"})
    assert ann.refusal("sendDeviceCommand", deviceId="tv", command="PLAY_MEDIA") == "BAD_REQUEST"
    play["startId"] = str(album.children.first().pk)
    assert ann.do("sendDeviceCommand", deviceId="tv", **play)
    assert given(events.next()) == play
    age(Device, 61, "seen_at")
    assert not ann.do("sendDeviceCommand", deviceId="tv", **play)


def test_handing_a_queue_over(ann, bob, album):
    for player, device in ((ann, "tv"), (ann, "phone"), (bob, "tv")):
        player.register(device)
    queue, _ = ann.play(album.pk, deviceId="tv")
    tv, phone = (ann.listen("deviceCommands", DEVICE_COMMAND, deviceId=d) for d in ("tv", "phone"))

    def send(player, device, command, **more):
        arguments = {"deviceId": device, "command": command, "playQueueId": queue}
        return player.do("sendDeviceCommand", **arguments, **more)

    for device, target in (("phone", "tv"), ("tv", "tv"), ("tv", "unknown"), ("tv", None)):
        assert not send(ann, device, "HANDOFF_QUEUE", targetDeviceId=target)
    assert send(ann, "tv", "HANDOFF_QUEUE", targetDeviceId="phone")
    assert tv.next()["targetDeviceId"] == "phone"
    assert send(ann, "phone", "TAKEOVER_QUEUE", positionInMilliseconds=1500.0)
    assert given(phone.next()) == {
        "command": "TAKEOVER_QUEUE",
        "playQueueId": queue,
        "positionInMilliseconds": 1500,
    }
    assert not send(bob, "tv", "START_FOLLOW")
    ann.share(control="EVERYONE")
    assert send(bob, "tv", "START_FOLLOW")
    assert not send(bob, "tv", "TAKEOVER_QUEUE")
