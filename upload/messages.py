"""The JSON of the upload protocol, for the server and the client. Free of Django."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

MAX_FILE_BYTES = 2**53  # JavaScript counts no further.
MAX_BATCH_FILES = 100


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


class IgnoreReason(StrEnum):
    FOLDER_NOT_SCANNED = "FOLDER_NOT_SCANNED"
    GAME_INCOMPLETE = "GAME_INCOMPLETE"
    UNSUPPORTED_FILE = "UNSUPPORTED_FILE"


class Level(StrEnum):
    NONE = "NONE"
    MOVIE = "MOVIE"
    SHOW = "SHOW"
    SEASON = "SEASON"
    EPISODE = "EPISODE"
    ARTIST = "ARTIST"
    ALBUM = "ALBUM"
    SERIES = "SERIES"
    GAME_PLATFORM = "GAME_PLATFORM"
    GAME = "GAME"
    GAME_TREE = "GAME_TREE"


class Message(Struct, frozen=True, rename="camel", omit_defaults=True, gc=False):
    pass


class Destination(Message, frozen=True, kw_only=True):
    """A library's directory. Its sessions go to nodeUrl."""

    id: str
    name: str
    library_id: str
    library_name: str
    library_type: str
    storage_kind: str
    path: str
    node_name: str
    node_url: str | None = None
    free_bytes: int | None = None
    writable: bool


class PlannedFile(Message, frozen=True):
    relative_path: str
    size: Annotated[int, Meta(ge=0, le=MAX_FILE_BYTES)]


class UploadPlan(Message, frozen=True):
    """A file's target is directory/targetParent/rootName/relativePath."""

    directory_id: str
    entries: list[PlannedFile]
    target_parent: str | None = None
    root_name: str | None = None
    overwrite: bool = False
    skip_empty: bool = False  # Leave out empty media, which a scan could only report.


class Recognition(Message, frozen=True):
    """What a scan makes of the path."""

    kind: Kind
    title: str | None = None
    year: int | None = None
    season: int | None = None
    episodes: tuple[int, ...] | None = None
    artist: str | None = None
    album: str | None = None
    disc: int | None = None
    track: int | None = None
    author: str | None = None
    book: str | None = None
    chapter: int | None = None
    series: str | None = None
    volume: float | None = None
    platform: str | None = None
    form: str | None = None


class PreviewEntry(Message, frozen=True):
    relative_path: str
    size: int
    status: EntryStatus
    target_path: str | None = None
    recognition: Recognition | None = None
    ignore_reason: IgnoreReason | None = None
    detail: str | None = None
    outcome: str | None = None  # Such as "A new show".
    warning: str | None = None


class Root(Message, frozen=True):
    """A top folder of the plan, and what a scan takes it for."""

    name: str
    level: Level
    existing: bool


class Preview(Message, frozen=True):
    directory_id: str
    library_type: str
    roots: list[Root]
    entries: list[PreviewEntry]
    upload_bytes: int
    upload_files: int
    suggested_library_type: str | None = None


class StoredRange(Message, frozen=True):
    """Bytes that the server holds. Without a crc32, nothing proves what they are."""

    offset: int
    length: int
    crc32: int | None = None


class SessionFile(Message, frozen=True):
    """completedParts, counted from 1, is there when chunks may come in any order."""

    file_id: str
    relative_path: str
    target_path: str
    size: int
    chunk_size: int
    received_bytes: int
    status: FileStatus
    completed_parts: list[int] | None = None
    stored: list[StoredRange] = []


class SessionReport(Message, frozen=True):
    session_id: str
    status: SessionStatus
    directory_id: str
    overwrite: bool
    files: list[SessionFile]
    skipped: list[PreviewEntry]
    turn: int = 0


class Resumption(Message, frozen=True):
    """The files whose stored bytes differ from the client's, and which start over."""

    restart_file_ids: list[str] = []


class Ack(Message, frozen=True):
    file_id: str
    received_bytes: int
    status: FileStatus


class Problem(Message, frozen=True):
    status: int
    title: str
    detail: str
