"""Controlling a queue from elsewhere, and listening along with it."""

from typing import Any

from graphene import ID, Argument, Boolean, Int, ObjectType, String
from msgspec import convert

from ister.api.engine.batching import batched
from ister.api.engine.context import Context
from ister.api.engine.declare import (
    add_field,
    enum_of,
    list_of,
    mutation,
    query,
    required,
    subscription,
    value,
)
from ister.api.engine.feeds import Messages
from ister.api.schema.devices import DevicePlatform
from ister.api.schema.user_objects import RepeatMode
from ister.catalog.queries.items import parse_id
from ister.instants import instant
from ister.playback.models import Device, Follower
from ister.playback.queues import find_queue
from ister.playback.sessions import commands, following, sharing, vocabulary
from ister.playback.sessions.devices import devices_by_owner_and_id

PlaybackCommandType = enum_of(
    "PlaybackCommandType", "What a queue's player is told to do.", vocabulary.PlaybackCommandType
)
FollowResult = enum_of("FollowResult", "Whether a device may follow.", vocabulary.FollowResult)


class PlaybackCommand(ObjectType):
    play_queue_id = ID(required=True)
    command = value(required(PlaybackCommandType), "command")
    position_in_milliseconds = Int()
    play_queue_item_id = ID()
    target_device_id = String(description="The follower that STOP_FOLLOW is meant for.")
    repeat_mode = value(RepeatMode, "repeat_mode")
    timestamp = value(required(String), lambda command: instant(command.sent_at))


class SessionFollower(ObjectType):
    user_id = ID(required=True)
    user_name = value(String, lambda follower: follower.user.name)
    device_id = String(required=True)
    since = value(required(String), lambda follower: instant(follower.since))


@batched
def _devices(followers: list[Follower], context: Context) -> dict[int, Device]:
    known = devices_by_owner_and_id({follower.user_id for follower in followers})
    return {f.pk: device for f in followers if (device := known.get((f.user_id, f.device_id)))}


_names = _devices.each(lambda device: device.name)
add_field(
    SessionFollower, "device_name", String, _names, "Null for a device that is not registered."
)
add_field(SessionFollower, "platform", DevicePlatform, _devices.each(lambda row: row.platform))


@mutation(
    required(Boolean),
    play_queue_id=ID(required=True),
    command=Argument(PlaybackCommandType, required=True),
    position_in_milliseconds=Int(),
    play_queue_item_id=ID(),
    repeat_mode=Argument(RepeatMode),
)
def send_playback_command(context: Context, play_queue_id: str, **arguments: Any) -> bool:
    """False if nobody is playing the queue, or you may not control it."""
    command = commands.PlaybackCommand(parse_id(play_queue_id), **arguments)
    return commands.send_to_player(context.user, command)


@subscription(required(PlaybackCommand), play_queue_id=ID(required=True))
def playback_commands(context: Context, play_queue_id: str) -> Messages:
    """For a queue that you may control, as long as you may. Earlier commands are not sent."""
    queue = find_queue(context.user, play_queue_id)

    def read(context: Context, payload: Any) -> list[commands.PlaybackCommand]:
        user_id = context.user.pk
        allowed = user_id == queue.user_id or user_id in sharing.controllers_of(queue)
        return [convert(payload, commands.PlaybackCommand)] if allowed else []

    return Messages(commands.queue_topic(queue.pk), read)


@mutation(
    required(FollowResult),
    play_queue_id=ID(required=True),
    device_id=String(required=True),
    active=Boolean(required=True),
)
def follow_play_queue(context: Context, play_queue_id: str, device_id: str, active: bool) -> str:
    """Repeat it every 20 seconds. What the queue plays meanwhile goes into your history too."""
    return following.follow(context.user, play_queue_id, device_id, active=active)


@query(required(list_of(SessionFollower)), play_queue_id=ID(required=True))
def session_followers(context: Context, play_queue_id: str) -> list[Follower]:
    """Of a queue of yours."""
    queue = sharing.own_queue(context.user, play_queue_id)
    return following.followers_of(queue) if queue else []


@mutation(
    required(Boolean),
    play_queue_id=ID(required=True),
    user_id=ID(required=True),
    device_id=String(),
)
def remove_follower(
    context: Context, play_queue_id: str, user_id: str, device_id: str | None = None
) -> bool:
    """Send one device away from a queue of yours, or all of a user's, for at least a minute."""
    queue = sharing.own_queue(context.user, play_queue_id)
    return queue is not None and following.remove_followers(queue, parse_id(user_id), device_id)
