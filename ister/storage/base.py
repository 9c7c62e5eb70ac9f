"""The interface of a storage.

Paths are relative to the storage's root, use "/", and hold names as `names.from_disk` gives
them; the root is "". Every failure is an OSError, and only a sure absence a FileNotFoundError.
"""

import builtins
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import BinaryIO, NamedTuple

import msgspec

from ister.media.formats import format_of
from ister.net.payload import Payload, version_tag
from ister.storage.names import join

CHUNK_BYTES = 256 * 1024


class StorageKind(StrEnum):
    LOCAL = "local"
    S3 = "s3"
    FTP = "ftp"
    WEB = "web"
    PEER = "peer"


@dataclass(frozen=True, slots=True)
class StorageSpec:
    """All that another process needs to open a storage."""

    kind: StorageKind
    location: str
    single_file: bool = False  # The location is a file: the root lists nothing else.
    link_roots: tuple[str, ...] = ()  # Where symbolic links may lead, besides the location.
    connection: str | None = None  # The name of an S3 connection, or of a peer node.
    key: str = field(default="", repr=False)  # Signs the tokens for a peer's directory.


class EntryKind(IntEnum):
    FILE = 0
    FOLDER = 1
    MOUNT = 2  # A folder that may go away without anything having been deleted.
    SPECIAL = 3  # A pipe, socket or device.
    REFUSED = 4  # A link that is not followed.
    BROKEN = 5  # Listed, but cannot be examined.


FOLDER_KINDS = (EntryKind.FOLDER, EntryKind.MOUNT)


class Entry(msgspec.Struct, frozen=True, order=True, array_like=True, gc=False):
    """One name in a folder. A struct, because a named tuple is slow to make for every file."""

    name: str
    kind: EntryKind
    size: int = 0
    mtime_ns: int = 0
    inode: int = 0  # Only breaks ties between moved files; 0 if the storage has none.
    problem: str = ""


class TreeSize(NamedTuple):
    size_bytes: int
    file_count: int
    mtime_ns: int

    @classmethod
    def of(cls, files: Iterable[Entry]) -> "TreeSize":
        size_bytes = file_count = mtime_ns = 0
        for file in files:
            size_bytes += file.size
            file_count += 1
            if file.mtime_ns > mtime_ns:
                mtime_ns = file.mtime_ns
        return cls(size_bytes, file_count, mtime_ns)

    def plus(self, other: "TreeSize") -> "TreeSize":
        return TreeSize(
            self.size_bytes + other.size_bytes,
            self.file_count + other.file_count,
            max(self.mtime_ns, other.mtime_ns),
        )


class Storage(ABC):
    # How many files are worth reading at once in each decoder process.
    parallel_reads = 1

    def __init__(self, spec: StorageSpec) -> None:
        self.spec = spec

    @abstractmethod
    def list(self, folder: str) -> list[Entry]:
        """Return all of a folder's entries, in any order, or raise."""

    def tree_lister(
        self, top: str, is_pruned: Callable[[str], bool]
    ) -> Callable[[str], builtins.list[Entry]]:
        """Return a `list` for one walk, in order, of all below `top`. It may look ahead."""
        return self.list

    @abstractmethod
    def stat(self, path: str) -> Entry: ...

    @abstractmethod
    def open(self, path: str, size: int | None = None) -> BinaryIO:
        """Return a seekable stream. A known `size` saves a remote storage a request."""

    def prefetch(self, path: str) -> None:  # noqa: B027 - most storages have no way to
        """Say that the start of a file is about to be read. It neither waits nor fails."""

    def write(self, path: str, data: bytes) -> None:
        """Create or replace a file in one step. For Ister's own files, never for media."""
        raise PermissionError(f"A {self.spec.kind} storage cannot be written to")

    def touch(self, path: str) -> None:
        """Set the mtime of one of Ister's own files to now."""
        raise PermissionError(f"A {self.spec.kind} storage cannot be written to")

    def delete(self, path: str) -> None:
        raise PermissionError(f"A {self.spec.kind} storage cannot be written to")

    def chunks(self, path: str, start: int, stop: int | None) -> Iterator[bytes]:
        with self.open(path) as stream:
            stream.seek(start)
            while stop is None or start < stop:
                chunk = stream.read(CHUNK_BYTES if stop is None else min(CHUNK_BYTES, stop - start))
                if not chunk:
                    return
                start += len(chunk)
                yield chunk

    def payload(self, path: str, content_type: str | None = None) -> Payload:
        entry = self.stat(path)
        return Payload(
            content_type or format_of(path).mime_type,
            entry.size,
            version_tag(entry.size, entry.mtime_ns),
            chunks=lambda start, stop: self.chunks(path, start, stop),
        )

    def files_under(self, folder: str) -> Iterator[tuple[str, Entry]]:
        """Yield the path and entry of every file below a folder."""
        pending = [folder]
        while pending:
            current = pending.pop()
            for entry in self.list(current):
                if entry.kind is EntryKind.FILE:
                    yield join(current, entry.name), entry
                elif entry.kind in FOLDER_KINDS:
                    pending.append(join(current, entry.name))

    def measure(self, folder: str) -> TreeSize:
        return TreeSize.of(entry for _, entry in self.files_under(folder))


def describe(error: OSError) -> str:
    """Return an error's cause without the number and path that str() adds."""
    return error.strerror or str(error)
