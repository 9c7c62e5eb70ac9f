"""Ignore files, which hide their folder or what their patterns match."""

import re
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, NamedTuple

from ister.catalog.identity import normalize
from ister.catalog.kinds import HIDDEN_CAUSE
from ister.media.facts import UnreadableError
from ister.storage.base import Entry, EntryKind, Storage, StorageKind
from ister.storage.names import join, legible
from scanning.naming.litter import is_ignore_file
from scanning.naming.meanings import Ignored

MAX_BYTES = 256 * 1024
_WINDOWS_SEPARATOR = re.compile(r"\\(?![\[\]()#!? \\])")


class _Marker(NamedTuple):
    folder: str  # With its last slash.
    patterns: Any  # None if it hides its whole folder.
    why: Ignored


@dataclass(frozen=True, slots=True)
class Rules:
    """The ignore files in and above a folder."""

    markers: tuple[_Marker, ...] = ()  # The nearest comes first.
    digest: str = ""
    hides_all: Ignored | None = None

    def why_hidden(self, path: str, *, is_folder: bool = False) -> Ignored | None:
        """Return why a file or subfolder of the folder is hidden, if it is."""
        if self.hides_all:
            return self.hides_all
        for marker in self.markers:
            inner = normalize(legible(path[len(marker.folder) :])) + "/" * is_folder
            if (matched := marker.patterns.check_file(inner).include) is not None:
                return marker.why if matched else None
        return None

    def inside(self, storage: Storage, folder: str, entries: list[Entry]) -> "Rules":
        """Return the rules of a subfolder. Raise OSError if its ignore file cannot be read."""
        markers, told = self.markers, self.digest
        hides_all = self.why_hidden(folder, is_folder=True)
        for entry in () if hides_all else entries:
            if entry.name[0] == "." and is_ignore_file(entry.name):
                path = join(folder, entry.name)
                data = _read(storage, path, entry)
                marker = _parse(folder, path, data)
                hides_all = hides_all or (marker.why if marker.patterns is None else None)
                markers = (marker, *markers)
                told = blake2b(f"{told}{path}/".encode() + data, digest_size=12).hexdigest()
        return Rules(markers, told, hides_all) if told else self


def _read(storage: Storage, path: str, entry: Entry) -> bytes:
    is_empty = not entry.size and storage.spec.kind != StorageKind.FTP  # FTP may give no sizes.
    if is_empty or entry.kind is not EntryKind.FILE:
        return b""
    return b"".join(storage.chunks(path, 0, MAX_BYTES + 1))


def _parse(folder: str, path: str, data: bytes) -> _Marker:
    from pathspec import GitIgnoreSpec

    from ister.media.text import decode_text

    def marker(patterns: Any, what: str, remedy: str) -> _Marker:
        why = Ignored(HIDDEN_CAUSE, f'"{legible(path)}" {what}. To show the file, {remedy}.')
        return _Marker(join(folder, ""), patterns, why)

    if len(data) > MAX_BYTES:
        return marker(
            None, f"is over {MAX_BYTES // 1024} KiB, so it hides its folder", "shorten it"
        )
    try:
        text = decode_text(data).strip()
    except UnreadableError:
        return marker(None, "is no text, so it hides its folder", "save it as text or delete it")
    # Android writes the folder's own path into the .nomedia files that it finds.
    if not text or (path.lower().endswith(".nomedia") and text.startswith("/storage/")):
        return marker(None, "hides its whole folder", "delete that")
    lines = [_WINDOWS_SEPARATOR.sub("/", normalize(line)) for line in text.splitlines()]
    patterns: list[Any] = []
    for line in lines:
        try:
            patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
        except (ValueError, re.error):
            continue  # As in git, a faulty pattern matches nothing.
    spec = GitIgnoreSpec(patterns, backend="simple")
    return marker(spec, "has a pattern that hides it", "change that pattern")
