"""Find the catalog file that a playlist entry names. The disk is never asked.

So an entry can reach nothing that a scan of a configured directory has not seen.
"""

import os
import posixpath
import zlib
from functools import cache, cached_property
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

from ister.catalog.kinds import DirectoryPurpose, FileState
from ister.catalog.models import Directory, File, Folder
from ister.catalog.sources import spec_of
from ister.storage.base import StorageKind
from ister.storage.names import from_disk, legible, to_disk
from ister.storage.source import Source


class Found(NamedTuple):
    id: int
    directory_id: int
    path: str
    size: int
    state: str
    cause: str


def root_of(directory: Directory) -> str:
    """Return what its files' paths are joined to. A bucket counts as a disk of its own."""
    if directory.kind != StorageKind.LOCAL:
        return ""
    location = directory.location
    return (posixpath.dirname(location) if directory.single_file else location).rstrip("/")


def spellings(base: str, written: str) -> list[str]:
    """Return the absolute paths that an entry of the playlist at `base` may mean, best first."""
    if written[:5].lower() == "file:":
        written = "/" + written[5:].removeprefix("//localhost").lstrip("/")
    forms = (written, from_disk(unquote(written, errors="surrogateescape")))
    folder = posixpath.dirname(base)
    paths = [posixpath.join(folder, form.replace("\\", "/")) for form in forms]
    return list(dict.fromkeys(map(posixpath.normpath, [*paths, posixpath.join(folder, written)])))


class LocalFiles:
    """The files that the playlists of one directory may name."""

    def __init__(self, directory: Directory) -> None:
        self._own = directory
        self._folders_of, self._files_in = cache(_folders_of), cache(_files_in)
        self._spec_of = cache(spec_of)

    @cached_property
    def directories(self) -> dict[int, Directory]:
        """Return the directories that entries may name: only shared ones, if TVs see the list."""
        own = self._own
        if own.kind != StorageKind.LOCAL:
            return {own.pk: own}
        near = Directory.objects.filter(node=own.node_id, purpose=DirectoryPurpose.LIBRARY)
        if own.library and own.library.dlna:
            near = near.filter(library__dlna=True)
        return near.order_by("pk").in_bulk()

    @cached_property
    def listings(self) -> int:
        """Return a number that changes when a file comes, goes or moves in any of the folders."""
        folders = Folder.objects.filter(directory__in=list(self.directories), is_playlist=False)
        return sum(zlib.crc32(one.encode()) for one in folders.values_list("signature", flat=True))

    @cached_property
    def ignore_rules(self) -> str:
        """Return a text that changes with the ignore files, which may hide a nested playlist."""
        folders = Folder.objects.filter(directory__in=list(self.directories))
        digests = set(folders.exclude(ignore_rules="").values_list("ignore_rules", flat=True))
        return f" {zlib.crc32(''.join(sorted(digests)).encode())}" if digests else ""

    def find(self, paths: list[str]) -> Found | None:
        return next(filter(None, map(self._find, paths)), None)

    def covers(self, path: str) -> bool:
        """Say whether the path lies in one of the directories."""
        return _loose(path).startswith(tuple(root for root, _ in self._roots))

    def path_of(self, file: Found) -> str:
        return f"{root_of(self.directories[file.directory_id])}/{file.path}"

    def source_of(self, directory_id: int, path: str, size: int) -> Source:
        return Source(self._spec_of(self.directories[directory_id]), path, size)

    @cached_property
    def _roots(self) -> list[tuple[str, int]]:
        roots = []
        for pk, directory in self.directories.items():
            root = root_of(directory)
            real = root and from_disk(os.path.realpath(to_disk(root)))
            roots += [(_loose(f"{spelling}/"), pk) for spelling in {root, real}]
        return roots

    def _find(self, path: str) -> Found | None:
        folder, _, name = _loose(path).rpartition("/")
        matches = [
            file
            for root, directory_id in self._roots
            if f"{folder}/".startswith(root)
            for folder_id in self._folders_of(directory_id).get(folder[len(root) :], ())
            for file in self._files_in(folder_id).get(name, ())
        ]
        if len(matches) < 2:
            return matches[0] if matches else None
        composed = normalize("NFC", path)
        return max(
            matches,
            key=lambda file: (
                file.state != FileState.MISSING,
                self.path_of(file) == path,
                normalize("NFC", self.path_of(file)) == composed,
            ),
        )


def _folders_of(directory_id: int) -> dict[str, list[int]]:
    by_path: dict[str, list[int]] = {}
    folders = Folder.objects.filter(directory=directory_id, is_playlist=False)
    for pk, path in folders.values_list("pk", "path"):
        by_path.setdefault(_loose(path), []).append(pk)
    return by_path


def _files_in(folder_id: int) -> dict[str, list[Found]]:
    by_name: dict[str, list[Found]] = {}
    rows = File.objects.filter(folder=folder_id).order_by("pk").values_list(*Found._fields)
    for file in map(Found._make, rows):
        by_name.setdefault(_loose(file.path.rpartition("/")[2]), []).append(file)
    return by_name


def _loose(path: str) -> str:
    """Fold letter case and accent composition, which the playlist's maker may have ignored."""
    return normalize("NFC", legible(path)).casefold()
