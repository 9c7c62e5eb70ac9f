"""What a listing means, and how it differs from the stored rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

from ister.catalog.identity import stem_key
from ister.catalog.kinds import FileRole, FileState, LibraryType
from ister.media.formats import Medium, extension_of, format_of
from ister.storage.base import FOLDER_KINDS, Entry, EntryKind
from ister.storage.names import join
from scanning import naming
from scanning.naming.litter import is_ignore_file
from scanning.naming.meanings import Extra, Ignored, Meaning

GAME_TREE = "game-tree"  # The cause of paths that get no row, since their game has one.
REMOVED = Ignored("removed", "This folder was removed. To add it again, name it: ister scan FOLDER")
_FILE, _OK = EntryKind.FILE, FileState.OK.value  # Python 3.11 is slow to look a member up.
_EXTRA = FileRole.EXTRA.value
_FAILURES = {
    EntryKind.FILE: ("empty", "The file is empty. Copy it again, or delete it."),
    EntryKind.SPECIAL: ("special", "It is a pipe, socket or device, not a file. Remove it."),
    EntryKind.BROKEN: ("broken", "{}. Repair or remove it."),
}
# The failures that a listing shows. Others are found by reading, and outlast a walk.
LISTING_FAILURES = frozenset(cause for cause, _ in _FAILURES.values())


class ListedFile(NamedTuple):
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
    new: list[ListedFile]
    changed: list[tuple[int, ListedFile]]  # Other bytes.
    replaced: list[tuple[int, ListedFile]]  # Another file: the old one may have moved.
    restated: list[tuple[int, ListedFile]]  # The same bytes: back again, or understood otherwise.
    gone: list[int]


@lru_cache(maxsize=30_000)
def meaning_of(library_type: LibraryType, path: str) -> Meaning:
    """Return what a file is. `register` asks again about each new one, and empties the cache."""
    return naming.interpret(library_type, path)


def signature(digest: str) -> str:
    return f"{naming.NAMING_VERSION}:{digest}"


def unmatched(stored_signature: str) -> str:
    """Return a signature that no listing has, and that still tells the naming rules."""
    return stored_signature and stored_signature.partition(":")[0]


def is_outdated(stored_signature: str) -> bool:
    """Say whether a folder was listed under other naming rules."""
    return stored_signature.partition(":")[0] not in ("", str(naming.NAMING_VERSION))


def listed_files(
    library_type: LibraryType,
    folder: str,
    entries: list[Entry],
    understood: dict[str, tuple[int, ListedFile]],
    *,
    sizes_known: bool,
) -> Iterator[ListedFile]:
    """Interpret a listing, but for good files that are `understood` and unchanged."""
    prefix = join(folder, "")
    nfo_stems = cache(lambda: {stem_key(e.name) for e in entries if extension_of(e.name) == "nfo"})
    video_stems = cache(
        lambda: {stem_key(e.name) for e in entries if format_of(e.name).medium is Medium.VIDEO}
    )
    for entry in entries:
        path = prefix + entry.name
        is_plain = entry.kind is _FILE and (entry.size > 0 or not sizes_known)
        if is_plain and path in understood:
            old = understood[path][1]
            if (old.state, old.size, old.mtime_ns) == (_OK, entry.size, entry.mtime_ns) and (
                old.role != _EXTRA  # An NFO may have come that numbers it.
            ):
                yield old
                continue
        if entry.kind in FOLDER_KINDS:
            continue
        meaning = meaning_of(library_type, path)
        if isinstance(meaning, Ignored) and meaning.cause == GAME_TREE:
            continue
        if not is_plain and _is_link_to_no_file(entry):
            meaning = Ignored("link", entry.problem)
        role = meaning.role
        if _lacks_number(meaning) and stem_key(entry.name) in nfo_stems():
            role = FileRole.EPISODE  # `register` sees whether its NFO has one.
        elif isinstance(meaning, Ignored) and _may_be_subtitles(meaning, entry, video_stems):
            role = FileRole.SUBTITLE  # `sidecars` sees whether it holds any.
        elif isinstance(meaning, Ignored):
            yield sight_skipped(path, entry, meaning)
            continue
        verdict = (_OK, "", "") if is_plain else _failure(entry)
        yield ListedFile(path, entry.size, entry.mtime_ns, entry.inode, str(role), *verdict)


def _lacks_number(meaning: Meaning) -> bool:
    if isinstance(meaning, Ignored):
        return meaning.cause == "no-episode-number"
    return isinstance(meaning, Extra) and meaning.category == "special"


def _may_be_subtitles(why: Ignored, entry: Entry, video_stems: Callable[[], set[str]]) -> bool:
    """Say whether it is a .txt file with a video's name, and maybe a language after that."""
    if why.cause != "extension" or extension_of(entry.name) != "txt" or not entry.size:
        return False
    stems = accumulate(stem_key(entry.name).split("."), "{}.{}".format)
    return not video_stems().isdisjoint(stems)


def _is_link_to_no_file(entry: Entry) -> bool:
    is_named_like_a_folder = entry.kind is EntryKind.BROKEN and "." not in entry.name
    return entry.kind is EntryKind.REFUSED or is_named_like_a_folder


def _failure(entry: Entry) -> tuple[str, str, str]:
    cause, reason = _FAILURES[entry.kind]
    return FileState.FAILED.value, cause, reason.format(entry.problem)


def sight_skipped(path: str, entry: Entry, why: Ignored) -> ListedFile:
    verdict = (FileRole.IGNORED.value, FileState.SKIPPED.value, why.cause, why.reason)
    return ListedFile(path, entry.size, entry.mtime_ns, entry.inode, *verdict)


def hide(file: ListedFile, why: Ignored | None) -> ListedFile:
    """Return a file as skipped, if there is a reason. It keeps its role, and so its items."""
    if why is None or is_ignore_file(file.path.rpartition("/")[2]):
        return file
    return file._replace(state=FileState.SKIPPED.value, cause=why.cause, reason=why.reason)


def compare(
    sightings: Iterable[ListedFile], stored: dict[str, tuple[int, ListedFile]], *, reinterpret: bool
) -> Differences:
    """Compare a listing with its rows. `reinterpret` says that the naming rules have changed."""
    changed: list[tuple[int, ListedFile]] = []
    replaced: list[tuple[int, ListedFile]] = []
    new, restated = [], []
    unseen = dict(stored)
    for seen in sightings:
        if seen.path not in unseen:
            new.append(seen)
            continue
        file_id, old = unseen.pop(seen.path)
        if seen is old:
            continue
        if (seen.size, seen.mtime_ns) != (old.size, old.mtime_ns):
            in_place = seen.inode and seen.inode == old.inode and old.state != FileState.MISSING
            (changed if in_place else replaced).append((file_id, seen))
        elif reinterpret or seen.role != old.role or _verdict(seen) != _verdict(old):
            restated.append((file_id, seen))
    gone = [file_id for file_id, old in unseen.values() if old.state != FileState.MISSING]
    return Differences(new, changed, replaced, restated, gone)


def _verdict(file: ListedFile) -> tuple[str, str] | None:
    """Return what a listing decides about a file; None if that is left to reading it."""
    listed = file.state in (FileState.SKIPPED, FileState.MISSING) or file.cause in LISTING_FAILURES
    return (file.state, file.reason) if listed else None
