"""A folder, or a single file, on this machine."""

import builtins
import errno
import os
import stat
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from ister.drafts import replacing
from ister.media.formats import format_of
from ister.net.payload import Payload
from ister.storage.base import FOLDER_KINDS, Entry, EntryKind, Storage, StorageSpec, describe
from ister.storage.mounts import is_on_network, mount_points
from ister.storage.names import from_disk, join, to_disk

# Folders that link to each other multiply the paths to one file; this bounds them.
MAX_LINKS_IN_PATH = 3
_MAX_INTEGER = 2**63 - 1  # Of a database column.
PARALLEL_NETWORK_READS = 8
# What FFmpeg asks for at once. A second call would have the kernel read further ahead.
_BLOCK_BYTES = 32 * 1024
_FILE = EntryKind.FILE  # Python 3.11 is slow to look a member up.
_HAS_PROC = sys.platform == "linux" and os.path.isdir("/proc/self/fd")
MAX_LISTINGS_AHEAD = 256


class LocalStorage(Storage):
    def __init__(self, spec: StorageSpec) -> None:
        super().__init__(spec)
        location = to_disk(spec.location)
        self._root = os.path.dirname(location) if spec.single_file else location
        self._real_roots = self._resolve_roots()

    @cached_property
    def parallel_reads(self) -> int:  # type: ignore[override]
        """Return how many files to read at once: one on a local disk, more on a share."""
        return PARALLEL_NETWORK_READS if is_on_network(self._root) else 1

    def full_path(self, path: str) -> str:
        if ".." in path and ".." in path.split("/"):
            raise PermissionError(errno.EACCES, "The path leaves its directory")
        return f"{self._root}/{to_disk(path)}" if path else self._root

    def list(self, folder: str) -> list[Entry]:
        if self.spec.single_file:
            return [self.stat(os.path.basename(self.spec.location))]
        full = self.full_path(folder)
        entries = []
        # Through a descriptor, each stat resolves one name and not the whole path.
        descriptor = os.open(full, os.O_RDONLY | os.O_DIRECTORY)
        try:
            real = _real_path(descriptor, full)
            if not self._is_allowed(real):
                raise PermissionError(errno.EACCES, "A link leads out of the library")
            with os.scandir(descriptor) as listing:
                for item in listing:
                    try:
                        if item.is_file(follow_symlinks=False):
                            entries.append(_file_entry(item.name, item.stat()))
                        else:
                            entries.append(self._other_entry(full, real, item))
                    except FileNotFoundError:
                        continue  # Deleted since the listing began.
                    except OSError as error:
                        entries.append(_problem(item.name, EntryKind.BROKEN, describe(error)))
        finally:
            os.close(descriptor)
        return entries

    def tree_lister(
        self, top: str, is_pruned: Callable[[str], bool]
    ) -> Callable[[str], builtins.list[Entry]]:
        if self.parallel_reads == 1:
            return self.list
        return ListingAhead(self.list, is_pruned, self.parallel_reads).list

    def stat(self, path: str) -> Entry:
        full = self.full_path(path)
        return _entry(os.path.basename(full), os.stat(full))

    def open(self, path: str, size: int | None = None) -> BinaryIO:
        full = self.full_path(path)
        # Without O_NONBLOCK, a pipe that took a file's place would hang the opener.
        descriptor = os.open(full, os.O_RDONLY | os.O_NONBLOCK)
        try:
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise PermissionError(errno.EACCES, "Not a regular file")
            if not self._is_allowed(_real_path(descriptor, full)):
                raise PermissionError(errno.EACCES, "A link leads out of the library")
        except OSError:
            os.close(descriptor)
            raise
        return open(descriptor, "rb", buffering=_BLOCK_BYTES)

    def prefetch(self, path: str) -> None:
        if self.parallel_reads > 1 or not hasattr(os, "posix_fadvise"):
            return  # On a share, opening is itself a wait.
        with suppress(OSError):
            descriptor = os.open(self.full_path(path), os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
            try:
                os.posix_fadvise(descriptor, 0, _BLOCK_BYTES, os.POSIX_FADV_WILLNEED)
            finally:
                os.close(descriptor)

    def payload(self, path: str, content_type: str | None = None) -> Payload:
        return Payload.of_file(self.open(path), content_type or format_of(path).mime_type)

    def write(self, path: str, data: bytes) -> None:
        full = self.full_path(path)
        os.makedirs(os.path.dirname(full), exist_ok=True)
        with replacing(Path(full), 0o600) as file:
            file.write(data)

    def touch(self, path: str) -> None:
        os.utime(self.full_path(path))

    def delete(self, path: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.full_path(path))

    def _resolve_roots(self) -> tuple[str, ...]:
        roots = (self.spec.location, from_disk(self._root), *self.spec.link_roots)
        return tuple(os.path.realpath(to_disk(root)).rstrip("/") + "/" for root in roots)

    def _is_allowed(self, real_path: str) -> bool:
        if not f"{real_path}/".startswith(self._real_roots):
            self._real_roots = self._resolve_roots()  # A root may itself be a link that moved.
        return f"{real_path}/".startswith(self._real_roots)

    def _other_entry(self, folder: str, real_folder: str, item: os.DirEntry[str]) -> Entry:
        if item.is_symlink():
            return self._link_entry(folder, item.name)
        if not item.is_dir():
            return Entry(from_disk(item.name), EntryKind.SPECIAL)
        mounted = f"{real_folder}/{item.name}" in mount_points()
        return Entry(from_disk(item.name), EntryKind.MOUNT if mounted else EntryKind.FOLDER)

    def _link_entry(self, folder: str, name: str) -> Entry:
        link = f"{folder}/{name}"
        target = os.path.realpath(link)
        if not self._is_allowed(target):
            return _problem(
                name,
                EntryKind.REFUSED,
                "A symbolic link that leads out of the configured directories. To follow it, add "
                "the directory again with --follow-symlinks.",
            )
        try:
            status = os.stat(link)
        except OSError as error:
            return _problem(name, EntryKind.BROKEN, f"A broken symbolic link ({describe(error)})")
        if not stat.S_ISDIR(status.st_mode):
            return _entry(name, status)
        if self._is_loop(folder, status):
            return _problem(
                name,
                EntryKind.REFUSED,
                "A symbolic link that loops back to a folder above it. Remove the link.",
            )
        elsewhere = status.st_dev != os.stat(folder).st_dev or target in mount_points()
        return Entry(from_disk(name), EntryKind.MOUNT if elsewhere else EntryKind.FOLDER)

    def _is_loop(self, folder: str, target: os.stat_result) -> bool:
        links = 1
        while True:
            if os.path.samestat(os.stat(folder), target):
                return True
            links += len(folder) > len(self._root) and os.path.islink(folder)
            if folder == os.path.dirname(folder):
                return links > MAX_LINKS_IN_PATH
            folder = os.path.dirname(folder)


def _real_path(descriptor: int, path: str) -> str:
    """Return an open file's path without links. /proc is faster than realpath, and race-free."""
    return os.readlink(f"/proc/self/fd/{descriptor}") if _HAS_PROC else os.path.realpath(path)


def _entry(name: str, status: os.stat_result) -> Entry:
    if stat.S_ISREG(status.st_mode):
        return _file_entry(name, status)
    kind = EntryKind.FOLDER if stat.S_ISDIR(status.st_mode) else EntryKind.SPECIAL
    return Entry(from_disk(name), kind)


def _file_entry(name: str, status: os.stat_result) -> Entry:
    inode = status.st_ino & _MAX_INTEGER
    mtime_ns = status.st_mtime_ns
    if abs(mtime_ns) > _MAX_INTEGER:  # Windows shares give 1601 for "unknown".
        mtime_ns %= _MAX_INTEGER
    return Entry(from_disk(name), _FILE, status.st_size, mtime_ns, inode)


def _problem(name: str, kind: EntryKind, problem: str) -> Entry:
    return Entry(from_disk(name), kind, problem=problem)


class ListingAhead:
    """Lists the next folders of a depth-first walk on threads. Any other order is only slower."""

    def __init__(
        self,
        list_folder: Callable[[str], list[Entry]],
        is_pruned: Callable[[str], bool],
        at_once: int,
    ) -> None:
        self._list_folder = list_folder
        self._is_pruned = is_pruned
        self._at_once = at_once
        self._pool = ThreadPoolExecutor(at_once, "listing")  # Its threads end when it is dropped.
        self._coming: list[str] = []  # The next one is last.
        self._begun: dict[str, Future[list[Entry]]] = {}

    def list(self, folder: str) -> list[Entry]:
        if self._coming[-1:] == [folder]:
            self._coming.pop()
        begun = self._begun.pop(folder, None)
        entries = begun.result() if begun else self._list_folder(folder)
        paths = [join(folder, entry.name) for entry in entries if entry.kind in FOLDER_KINDS]
        self._coming += sorted((path for path in paths if not self._is_pruned(path)), reverse=True)
        for path in reversed(self._coming[-2 * self._at_once :]):
            if path not in self._begun and len(self._begun) < MAX_LISTINGS_AHEAD:
                self._begun[path] = self._pool.submit(self._list_folder, path)
        return entries
