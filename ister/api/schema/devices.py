"""The caller's devices, and commands for them."""

from typing import Any

from graphene import ID, Argument, Boolean, Float, ObjectType, String
from msgspec import convert

from ister.api.engine.context import Context
from ister.api.engine.declare import (
    enum_of,
    list_of,
    mutation,
    query,
    required,
    subscription,
    value,
)
from ister.api.engine.feeds import Messages
from ister.api.schema.user_objects import MediaType
from ister.errors import NotFoundError
from ister.instants import instant
from ister.playback import models
from ister.playback.sessions import commands, devices, vocabulary

DevicePlatform = enum_of("DevicePlatform", "What a player runs on.", vocabulary.DevicePlatform)
DeviceCommandType = enum_of(
    "DeviceCommandType", "What a device is told to do.", vocabulary.DeviceCommandType
)


class Device(ObjectType):
    """An installed player."""

    device_id = ID(required=True, description="The player makes it up.")
    name = String(required=True)
    platform = value(required(DevicePlatform), "platform")
    online = Boolean(required=True, description="It was heard of in the last minute.")
    last_seen_at = value(required(String), lambda device: instant(device.seen_at))
    created_at = value(required(String), lambda device: instant(device.created_at))


class DeviceCommand(ObjectType):
    device_id = ID(required=True)
    command = value(required(DeviceCommandType), "command")
    media_type = value(MediaType, "media_type")
    media_id = ID()
    start_id = ID()
    play_queue_id = ID()
    position_in_milliseconds = Float()
    target_device_id = ID(description="The device that HANDOFF_QUEUE passes the queue to.")
    timestamp = value(required(String), lambda command: instant(command.sent_at))


@query(required(list_of(Device)))
def my_devices(context: Context) -> list[models.Device]:
    return list(devices.devices_of(context.user))


@mutation(
    required(Device),
    device_id=ID(required=True),
    name=String(required=True),
    platform=Argument(DevicePlatform, required=True),
)
def register_device(context: Context, device_id: str, name: str, platform: str) -> models.Device:
    """It counts as a ping. The name counts only the first time."""
    return devices.register(context.user, device_id, name, platform)


@mutation(Device, device_id=ID(required=True), name=String(required=True))
def rename_device(context: Context, device_id: str, name: str) -> models.Device | None:
    return devices.rename(context.user, device_id, name)


@mutation(required(Boolean), device_id=ID(required=True))
def remove_device(context: Context, device_id: str) -> bool:
    return devices.remove(context.user, device_id)


@mutation(required(Boolean), device_id=ID(required=True))
def ping_device(context: Context, device_id: str) -> bool:
    """Keeps a registered device online for a minute."""
    return devices.ping(context.user, device_id)


@mutation(
    required(Boolean),
    device_id=ID(required=True),
    command=Argument(DeviceCommandType, required=True),
    media_type=Argument(MediaType),
    media_id=ID(),
    start_id=ID(),
    play_queue_id=ID(),
    position_in_milliseconds=Float(),
    target_device_id=ID(),
)
def send_device_command(context: Context, **arguments: Any) -> bool:
    """True says that it was sent to an online device of yours, not that it was obeyed."""
    return commands.send_to_device(context.user, commands.DeviceCommand(**arguments))


@subscription(required(DeviceCommand), device_id=ID(required=True))
def device_commands(context: Context, device_id: str) -> Messages:
    """For a registered device of yours. Earlier commands are not sent."""
    if not devices.own_device(context.user, device_id).exists():
        raise NotFoundError("No such device.")
    return Messages(
        commands.device_topic(context.user, device_id),
        lambda context, payload: [convert(payload, commands.DeviceCommand)],
    )
