"""Commands for the player of a queue, or for a device. They reach only who listens now."""

from datetime import datetime

import msgspec
from django.utils import timezone

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.queries.items import parse_id
from ister.errors import IsterError
from ister.playback.events import publish
from ister.playback.sessions.devices import is_online
from ister.playback.sessions.sharing import controlled_session
from ister.playback.sessions.vocabulary import DeviceCommandType, PlaybackCommandType


class Command(msgspec.Struct, frozen=True, kw_only=True):
    sent_at: datetime = msgspec.field(default_factory=timezone.now)


class PlaybackCommand(Command, frozen=True):
    play_queue_id: int
    command: PlaybackCommandType
    position_in_milliseconds: int | None = None
    play_queue_item_id: str | None = None
    target_device_id: str | None = None
    repeat_mode: str | None = None


class DeviceCommand(Command, frozen=True):
    device_id: str
    command: DeviceCommandType
    media_type: str | None = None
    media_id: str | None = None
    start_id: str | None = None
    play_queue_id: str | None = None
    position_in_milliseconds: float | None = None
    target_device_id: str | None = None


_NEEDED: dict[str, tuple[str, ...]] = {
    PlaybackCommandType.SEEK: ("position_in_milliseconds",),
    PlaybackCommandType.SKIP_TO_ITEM: ("play_queue_item_id",),
    PlaybackCommandType.SET_REPEAT: ("repeat_mode",),
    DeviceCommandType.PLAY_MEDIA: ("media_type", "media_id"),
}


def queue_topic(queue_id: int) -> str:
    return f"queue.{queue_id}"


def device_topic(user: User, device_id: str) -> str:
    return f"device.{user.pk}.{device_id}"


def announce(command: PlaybackCommand) -> None:
    """Send a command of the server's own."""
    publish(queue_topic(command.play_queue_id), command)


def send_to_player(user: User, command: PlaybackCommand) -> bool:
    """Return False alike for a queue that is unknown, has stopped or is not shared."""
    queue = controlled_session(user, command.play_queue_id)
    if queue is None:
        return False
    _check_arguments(command)
    if command.command == PlaybackCommandType.STOP_FOLLOW:
        raise IsterError("STOP_FOLLOW is the server's to send. Use removeFollower.")
    entry_id = command.play_queue_item_id
    if entry_id is not None and not queue.entries.filter(pk=parse_id(entry_id)).exists():
        return False
    announce(command)
    return True


def send_to_device(user: User, command: DeviceCommand) -> bool:
    """Return False unless the device is the user's own and online, and can do as it is told."""
    if not is_online(user, command.device_id):
        return False
    _check_arguments(command)
    if not _can_be_done(user, command):
        return False
    publish(device_topic(user, command.device_id), command)
    return True


def _can_be_done(user: User, command: DeviceCommand) -> bool:
    if command.command == DeviceCommandType.PLAY_MEDIA:
        named = {parse_id(pk) for pk in (command.media_id, command.start_id) if pk is not None}
        return scope_of(user).items().filter(pk__in=named).count() == len(named)
    queue = controlled_session(user, command.play_queue_id)
    if queue is None or command.command == DeviceCommandType.START_FOLLOW:
        return queue is not None
    if queue.user_id != user.pk:  # Only its owner can report on a queue.
        return False
    if command.command == DeviceCommandType.TAKEOVER_QUEUE:
        return True
    target = command.target_device_id
    is_its_player = queue.device_id in (None, command.device_id)
    return (
        is_its_player
        and target is not None
        and target != command.device_id
        and is_online(user, target)
    )


def _check_arguments(command: PlaybackCommand | DeviceCommand) -> None:
    for name in _NEEDED.get(command.command, ()):
        if getattr(command, name) is None:
            raise IsterError(f"{command.command.upper()} needs a {name.replace('_', ' ')}.")
    if (command.position_in_milliseconds or 0) < 0:
        raise IsterError("A position cannot be negative.")
