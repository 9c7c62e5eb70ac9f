"""What an upload and its files can be. Free of Django, so that the client can use it."""

from enum import StrEnum


class SessionStatus(StrEnum):
    ACTIVE = "ACTIVE"
    COMPLETED = "COMPLETED"
    ABORTED = "ABORTED"
    EXPIRED = "EXPIRED"


class FileStatus(StrEnum):
    PENDING = "PENDING"
    UPLOADING = "UPLOADING"
    COMPLETED = "COMPLETED"
    SKIPPED = "SKIPPED"
    FAILED = "FAILED"


OPEN = (FileStatus.PENDING, FileStatus.UPLOADING)


class EntryStatus(StrEnum):
    INVALID = "INVALID"
    DUPLICATE = "DUPLICATE"
    IGNORED = "IGNORED"
    BUSY = "BUSY"
    EXISTS = "EXISTS"
    RECOGNISED = "RECOGNISED"


class Kind(StrEnum):
    MEDIA = "MEDIA"
    IMAGE = "IMAGE"
    NFO = "NFO"
    SUBTITLE = "SUBTITLE"
    AUDIO = "AUDIO"
    EPUB = "EPUB"
    COMIC = "COMIC"
    GAME = "GAME"
    GAME_MARKER = "GAME_MARKER"
    GAME_TREE_FILE = "GAME_TREE_FILE"
    NONE = "NONE"
