"""A scripted player, and the music that it plays."""

import json
from contextlib import ExitStack

from tests.support.websockets import connect

SESSION = """playQueueId playQueueItemId userId userName mediaType mediaId title
    durationInMilliseconds mediaFileId artworkImageId progressInMilliseconds playState nodeName
    controllable followerCount deviceId deviceName anchorPositionMs anchorServerTimeMs repeatMode
    activityKind progressFraction progressLabel"""
PLAYBACK_COMMAND = "command positionInMilliseconds playQueueItemId targetDeviceId repeatMode"
DEVICE_COMMAND = """command mediaType mediaId startId playQueueId positionInMilliseconds
    targetDeviceId"""


def literal(value):
    """Text in capitals stands for an enum's value."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {literal(each)}" for name, each in value.items()) + "}"
    return value if isinstance(value, str) and value.isupper() else json.dumps(value)


def operation(kind, name, selection, arguments):
    given = f"({literal(arguments)[1:-1]})" if arguments else ""
    return f"{kind} {{ {name}{given} {selection and f'{{ {selection} }}'} }}"


class Player(ExitStack):
    def __init__(self, client):
        super().__init__()
        self.client = client
        self.socket = self.enter_context(connect(client))
        self.id = self.ask("me", "id")["id"]

    def ask(self, name, selection="", /, **arguments):
        return self.client.graphql(operation("query", name, selection, arguments))[name]

    def do(self, name, selection="", /, **arguments):
        return self.client.graphql(operation("mutation", name, selection, arguments))[name]

    def refusal(self, name, selection="", /, **arguments):
        body = {"query": operation("mutation", name, selection, arguments)}
        return self.client.post("/graphql", body).json()["errors"][0]["extensions"][
            "classification"
        ]

    def listen(self, name, selection, /, **arguments):
        return self.socket.subscribe(operation("subscription", name, selection, arguments))

    def commands(self, queue_id):
        return self.listen("playbackCommands", PLAYBACK_COMMAND, playQueueId=queue_id)

    def play(self, album_id, **heartbeat):
        """Return the new queue's id and its entries' ids."""
        source = {"sourceType": "ALBUM", "sourceId": album_id}
        queue = self.do("createPlayQueue", "id playQueueItems { id }", input=source)
        entries = [entry["id"] for entry in queue["playQueueItems"]]
        self.beat(queue["id"], entries[0], **heartbeat)
        return queue["id"], entries

    def beat(self, queue_id, entry_id, progress_ms=0, **more):
        arguments = {"playQueueItemId": entry_id, "progressInMilliseconds": progress_ms}
        return self.do("updatePlayQueue", "id", id=queue_id, **arguments, **more)

    def share(self, seen="PRIVATE", control="PRIVATE", viewers=(), controllers=()):
        settings = {
            "nowPlayingScope": seen,
            "controlScope": control,
            "nowPlayingAllowedUserIds": list(viewers),
            "controlAllowedUserIds": list(controllers),
        }
        return self.do("updatePlaybackSharingSettings", " ".join(settings), input=settings)

    def send(self, queue_id, command, **more):
        return self.do("sendPlaybackCommand", playQueueId=queue_id, command=command, **more)

    def follow(self, queue_id, device="phone", active=True):
        return self.do("followPlayQueue", playQueueId=queue_id, deviceId=device, active=active)

    def register(self, device, name="Kitchen"):
        return self.do("registerDevice", "name online", deviceId=device, name=name, platform="WEB")

    def sessions(self):
        return self.ask("serverActivitySnapshot", f"nowPlaying {{ {SESSION} }}")["nowPlaying"]


def given(event):
    return {name: value for name, value in event.items() if value is not None}


def until(events, is_wanted):
    while not is_wanted(event := events.next()):
        pass
    return event
