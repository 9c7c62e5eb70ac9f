"""The words and limits of devices, sharing and remote control."""

from datetime import datetime, timedelta
from enum import StrEnum

from django.utils import timezone

from ister.errors import IsterError

SESSION_TIMEOUT = timedelta(seconds=60)
MAX_TEXT_LENGTH = 200
NOW_PLAYING_TOPIC = "now_playing"


class DevicePlatform(StrEnum):
    ANDROID = "android"
    ANDROID_TV = "android_tv"
    IOS = "ios"
    LINUX = "linux"
    MACOS = "macos"
    WINDOWS = "windows"
    WEB = "web"
    OTHER = "other"


class DeviceCommandType(StrEnum):
    PLAY_MEDIA = "play_media"
    TAKEOVER_QUEUE = "takeover_queue"
    START_FOLLOW = "start_follow"
    HANDOFF_QUEUE = "handoff_queue"


class PlaybackCommandType(StrEnum):
    PLAY = "play"
    PAUSE = "pause"
    NEXT = "next"
    PREVIOUS = "previous"
    SEEK = "seek"
    SKIP_TO_ITEM = "skip_to_item"
    QUEUE_CHANGED = "queue_changed"
    STOP_FOLLOW = "stop_follow"
    SET_REPEAT = "set_repeat"
    STOP = "stop"


class SharingScope(StrEnum):
    EVERYONE = "everyone"
    ALLOWLIST = "allowlist"
    PRIVATE = "private"


class ControlScope(StrEnum):
    PRIVATE = "private"
    EVERYONE = "everyone"
    ALLOWLIST = "allowlist"
    SAME_AS_NOW_PLAYING = "same_as_now_playing"


class FollowResult(StrEnum):
    OK = "ok"
    NOT_FOUND = "not_found"
    NO_LIBRARY_ACCESS = "no_library_access"


class ActivityKind(StrEnum):
    PLAYBACK = "playback"
    READING = "reading"
    GAME = "game"


def live_since() -> datetime:
    """Return the moment after which a session must have reported to count as live."""
    return timezone.now() - SESSION_TIMEOUT


def checked_text(text: str, what: str) -> str:
    """Return an id or a name that a player made up, if both databases can keep it."""
    unusable = any(c < " " or "\ud800" <= c <= "\udfff" for c in text[:MAX_TEXT_LENGTH])
    if unusable or len(text) > MAX_TEXT_LENGTH or not text.strip():
        raise IsterError(f"{what} must be 1 to {MAX_TEXT_LENGTH} printable characters.")
    return text
