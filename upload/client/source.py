"""The files to send, and the note that lets a later run go on with them."""

from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import msgspec

from ister.datafolder import subfolder, write_privately
from ister.errors import IsterError
from ister.storage.base import FOLDER_KINDS, EntryKind, StorageKind, StorageSpec, describe
from ister.storage.local import LocalStorage
from ister.storage.names import from_disk, join, legible


class SourceFile(NamedTuple):
    path: str  # On this machine.
    size: int
    mtime_ns: int


@dataclass(frozen=True, slots=True)
class UploadSource:
    files: dict[str, SourceFile]  # By the relative path that the server is told.
    problems: list[tuple[str, str]]

    @property
    def digest(self) -> str:
        return _digest([(path, file.size, file.mtime_ns) for path, file in self.files.items()])


def read_source(location: Path) -> UploadSource:
    """List the files to send. Links are followed, but not round a loop."""
    spec = StorageSpec(StorageKind.LOCAL, from_disk(str(location)), location.is_file(), ("/",))
    storage = LocalStorage(spec)
    source, pending = UploadSource({}, []), [""]
    while pending:
        folder = pending.pop()
        try:
            entries = sorted(storage.list(folder))
        except OSError as error:
            if not folder:
                raise IsterError(f"Cannot read {location}: {describe(error)}.") from error
            source.problems.append((folder, describe(error)))
            continue
        subfolders = []
        for entry in entries:
            path = join(folder, entry.name)
            if entry.kind in FOLDER_KINDS:
                subfolders.append(path)
            elif entry.kind is not EntryKind.FILE:
                source.problems.append((path, entry.problem or "It is no regular file."))
            elif legible(path) in source.files:
                source.problems.append((path, "Another file has this name in another encoding."))
            else:
                file = SourceFile(storage.full_path(path), entry.size, entry.mtime_ns)
                source.files[legible(path)] = file
        pending += reversed(subfolders)
    return source


class Note:
    """Which session sends a source to a place, and what the source looked like then."""

    def __init__(self, *identity: object) -> None:
        self._path = subfolder("uploads") / _digest(identity)

    def read(self) -> tuple[str, str]:
        """Return the session's id and the source's digest, or two empty texts."""
        text = self._path.read_text() if self._path.exists() else ""
        session_id, _, digest = text.partition(" ")
        return session_id, digest

    def write(self, session_id: str, digest: str) -> None:
        write_privately(self._path, f"{session_id} {digest}")

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)


def _digest(value: object) -> str:
    return blake2b(msgspec.msgpack.encode(value), digest_size=16).hexdigest()
