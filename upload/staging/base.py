"""The interface of a staging. No method may be called inside a transaction."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from enum import Enum, auto
from typing import NamedTuple
from uuid import UUID

from upload.models import UploadFile


class Occupant(Enum):
    FILE = auto()
    FOLDER = auto()
    OUTSIDE = auto()  # A link to a folder that is not in the directory.


class Space(NamedTuple):
    disk: int
    free_bytes: int


class BytesLostError(Exception):
    """Someone else removed staged bytes."""

    def __init__(self, kept_bytes: int = 0) -> None:
        self.kept_bytes = kept_bytes


class BlockedError(Exception):
    """The file can never be put at its target. The message says why."""


class Staging(ABC):
    """Holds a file's chunks until it is whole. Failures of the storage are OSErrors."""

    # Chunks are numbered parts of one size, in any order. Otherwise each is appended.
    has_parts = False

    @abstractmethod
    def list_folder(self, folder: str) -> dict[str, Occupant]: ...

    def is_writable(self) -> bool:
        return True

    def space(self) -> Space | None:
        """Return None if the storage does not tell."""
        return None

    def prepare(self, session_id: UUID) -> None:  # noqa: B027 - S3 starts with the first chunk
        """Make the place where a session's files wait."""

    @abstractmethod
    def write(self, file: UploadFile, offset: int, blocks: Iterable[bytes]) -> str:
        """Store a chunk for good or not at all. Return the part's ETag, or the file's handle."""

    @abstractmethod
    def place(self, file: UploadFile, overwrite: bool) -> bool:
        """Put the whole file at its target in one step; False if another is there. Repeatable."""

    def syncing_once(self) -> AbstractContextManager[None]:
        """Within it, what `write` and `place` do is durable only at its end, which is quicker."""
        return nullcontext()

    @abstractmethod
    def discard(self, session_id: UUID) -> None:
        """Drop all that a session still has staged."""

    def staged_sessions(self) -> list[UUID]:
        """Return the sessions that the storage itself knows of."""
        return []
