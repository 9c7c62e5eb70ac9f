"""What a listing means, and how it differs from the stored rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

import msgspec

from ister.catalog.kinds import FileRole, FileState, LibraryType
from ister.storage.base import Entry, EntryKind
from ister.storage.names import join, legible
from scanning import naming
from scanning.naming.meanings import Ignored

GAME_TREE = "game-tree"  # The cause of paths that get no row, since their game has one.
MAX_PATH_BYTES = 2000
TOO_LONG = Ignored("path-too-long", f"The path is over {MAX_PATH_BYTES} bytes. Shorten a folder.")
_FAILURES = {
    EntryKind.FILE: ("empty", "The file is empty. Copy it again, or delete it."),
    EntryKind.SPECIAL: ("special", "It is a pipe, socket or device, not a file. Remove it."),
    EntryKind.BROKEN: ("broken", "{}. Repair or remove it."),
}
# The failures that a listing shows. Others are found by reading, and outlast a walk.
LISTING_FAILURES = frozenset(cause for cause, _ in _FAILURES.values())


class Sighting(NamedTuple):
    """A file as a listing shows it. The fields are File's."""

    path: str
    size: int
    mtime_ns: int
    inode: int
    role: str
    state: str
    cause: str
    reason: str


@dataclass(frozen=True, slots=True)
class Differences:
    new: list[Sighting]
    changed: list[tuple[int, Sighting]]  # Other bytes.
    restated: list[tuple[int, Sighting]]  # The same bytes: back again, or understood otherwise.
    gone: list[int]


def signature(entries: list[Entry]) -> str:
    digest = blake2b(msgspec.msgpack.encode(entries), digest_size=12).hexdigest()
    return f"{naming.NAMING_VERSION}:{digest}"


def is_outdated(stored_signature: str) -> bool:
    """Say whether a folder was listed under other naming rules."""
    return stored_signature.partition(":")[0] not in ("", str(naming.NAMING_VERSION))


def sight_file(
    library_type: LibraryType, folder: str, entry: Entry, *, sizes_known: bool
) -> Sighting | None:
    path = join(folder, entry.name)
    meaning = naming.interpret(library_type, legible(path))
    if isinstance(meaning, Ignored) and meaning.cause == GAME_TREE:
        return None
    if entry.kind is EntryKind.REFUSED or (
        entry.kind is EntryKind.BROKEN and "." not in entry.name
    ):
        meaning = Ignored("link", entry.problem)
    if isinstance(meaning, Ignored):
        return sight_skipped(path, entry, meaning)
    state, cause, reason = FileState.OK, "", ""
    if entry.kind is not EntryKind.FILE or (entry.size == 0 and sizes_known):
        cause, reason = _FAILURES[entry.kind]
        state, reason = FileState.FAILED, reason.format(entry.problem)
    identity = (path, entry.size, entry.mtime_ns, entry.inode)
    return Sighting(*identity, meaning.role.value, state.value, cause, reason)


def sight_skipped(path: str, entry: Entry, why: Ignored) -> Sighting:
    verdict = (FileRole.IGNORED.value, FileState.SKIPPED.value, why.cause, why.reason)
    return Sighting(path, entry.size, entry.mtime_ns, entry.inode, *verdict)


def compare(
    sightings: Iterable[Sighting], stored: dict[str, tuple[int, Sighting]], *, reinterpret: bool
) -> Differences:
    """`reinterpret` says that the naming rules changed, so every path may mean something new."""
    new, changed, restated = [], [], []
    unseen = dict(stored)
    for seen in sightings:
        if seen.path not in unseen:
            new.append(seen)
            continue
        file_id, old = unseen.pop(seen.path)
        if (seen.size, seen.mtime_ns) != (old.size, old.mtime_ns):
            changed.append((file_id, seen))
        elif reinterpret or seen.role != old.role or _verdict(seen) != _verdict(old):
            restated.append((file_id, seen))
    gone = [file_id for file_id, old in unseen.values() if old.state != FileState.MISSING]
    return Differences(new, changed, restated, gone)


def _verdict(file: Sighting) -> tuple[str, str] | None:
    """Return what a listing decides about a file; None if that is left to reading it."""
    listed = file.state in (FileState.SKIPPED, FileState.MISSING) or file.cause in LISTING_FAILURES
    return (file.state, file.reason) if listed else None
