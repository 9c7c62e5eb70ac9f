"""From a bucket's flat keys to folders."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import blake2b
from typing import NamedTuple

from ister.storage.base import Entry, EntryKind
from ister.storage.names import ancestors, from_disk, join

# Bounds the memory of a walk, whatever the size of the bucket.
PAGES_AHEAD = 20
_AFTER_ALL_NAMES = "\U0010fe7f"
_UNUSABLE = "A part of its key is empty, only dots, or holds a NUL. Rename the object."


class Page(NamedTuple):
    """One page of keys, as paths in the storage. A folder's marker ends with a slash."""

    objects: list[tuple[str, Entry]]
    is_last: bool


def object_entry(key: str, size: int, modified: datetime, etag: str) -> Entry:
    """Return an object's entry. Its ETag stands in for the inode, since a copy keeps it.

    The ETag also fills the mtime's fraction, so that two writes within a second differ.
    """
    tag = int.from_bytes(blake2b(etag.strip('"').encode(), digest_size=7).digest()) if etag else 0
    mtime_ns = int(modified.timestamp()) * 10**9 + tag % 10**9
    name = from_disk(key.rpartition("/")[2])
    return Entry(name, EntryKind.FILE, size, mtime_ns, tag) if is_usable(name) else _refused(name)


def folder_entry(name: str) -> Entry:
    return Entry(name, EntryKind.FOLDER) if is_usable(name) else _refused(name)


def is_usable(name: str) -> bool:
    return name not in ("", ".", "..") and "\0" not in name


def without_twins(entries: Iterable[Entry]) -> list[Entry]:
    """Drop the empty objects with which some tools mark a folder of the same name."""
    unique = dict.fromkeys(entries)
    return [e for e in unique if e.size or e.kind or Entry(e.name, EntryKind.FOLDER) not in unique]


@dataclass
class FlatLister:
    """Lists the folders below `top` for one walk, a thousand keys to a request.

    Keys come in order, so a folder is complete once a key beyond it has come. One that is too
    large for that is listed by itself. An error ends a look ahead, and none of it is used.
    """

    _top: str
    _page_after: Callable[[str], Page]
    _list_alone: Callable[[str], list[Entry]]
    _is_pruned: Callable[[str], bool]
    _complete: dict[str, list[Entry]] = field(default_factory=dict)
    _too_large: set[str] = field(default_factory=set)
    _keys_are_ordered: bool = True

    def __call__(self, folder: str) -> list[Entry]:
        if self._keys_are_ordered and not (folder in self._complete or folder in self._too_large):
            self._look_ahead(folder)
        if folder in self._complete:
            return without_twins(self._complete.pop(folder))
        return self._list_alone(folder)

    def _look_ahead(self, first: str) -> None:
        folders: dict[str, list[Entry] | None] = {self._top: []}  # None: pruned.
        after = "" if first == self._top else f"{first}/"
        for _ in range(PAGES_AHEAD):
            page = self._page_after(after)
            for key, entry in page.objects:
                if key <= after:
                    self._keys_are_ordered = False
                    return
                after = key
                holder = self._holder(folders, key)
                if (entries := folders[holder]) is not None and not key.endswith("/"):
                    entries.append(entry)
            if page.is_last:
                break
            if folders[holder := self._holder(folders, after)] is None:
                after = max(after, f"{holder}{_AFTER_ALL_NAMES}")
        else:
            unfinished = set(ancestors(after))
            if first in unfinished:
                self._too_large |= unfinished
            folders = {path: found for path, found in folders.items() if path not in unfinished}
        for begun_earlier in ancestors(first):
            folders.pop(begun_earlier, None)
        self._complete |= {path: found for path, found in folders.items() if found is not None}

    def _holder(self, folders: dict[str, list[Entry] | None], key: str) -> str:
        """Return a key's folder, noting those on the way. A pruned one ends with a slash."""
        parent, slash, _ = key.rpartition("/")
        if parent in folders and (parent or not slash) and not parent.endswith("/"):
            return parent
        path = self._top
        for name in key[len(path) + bool(path) :].split("/")[:-1]:
            child = join(path, name)
            if f"{child}/" in folders:
                return f"{child}/"
            if not name or child not in folders:
                siblings = folders[path]
                assert siblings is not None
                siblings.append(folder_entry(name))
                if not is_usable(name) or self._is_pruned(child):
                    folders[f"{child}/"] = None
                    return f"{child}/"
                folders[child] = []
            path = child
        return path


def _refused(name: str) -> Entry:
    shown = name.replace("\0", "") or "no name"
    return Entry(f"({shown})", EntryKind.REFUSED, problem=_UNUSABLE)
