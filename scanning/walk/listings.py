"""What a decoder process makes of listings, so that only a summary has to travel."""

from hashlib import blake2b

import msgspec

from ister.storage.base import FOLDER_KINDS, Entry, EntryKind, StorageSpec, TreeSize
from ister.storage.names import join
from ister.storage.source import open_storage

Place = tuple[StorageSpec, str]


def digest(sorted_entries: list[Entry]) -> str:
    return blake2b(msgspec.msgpack.encode(sorted_entries), digest_size=12).hexdigest()


def digest_of_folder(folder: Place) -> tuple[str, int]:
    """Return the digest of its listing, and how many entries that has."""
    entries = _list(*folder)
    entries.sort()
    return digest(entries), len(entries)


def size_of_folder(folder: Place) -> tuple[TreeSize, list[str]]:
    """Return the size of its own files, and the paths of its subfolders."""
    entries, file = _list(*folder), EntryKind.FILE
    size = TreeSize.of([entry for entry in entries if entry.kind is file])
    others = entries if size.file_count < len(entries) else ()
    return size, [join(folder[1], entry.name) for entry in others if entry.kind in FOLDER_KINDS]


def _list(spec: StorageSpec, path: str) -> list[Entry]:
    return open_storage(spec).list(path)
