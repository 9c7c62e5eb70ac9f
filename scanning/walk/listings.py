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
    spec, path = folder
    entries = sorted(open_storage(spec).list(path))
    return digest(entries), len(entries)


def size_of_folder(folder: Place) -> tuple[TreeSize, list[str]]:
    """Return the size of its own files, and the paths of its subfolders."""
    spec, path = folder
    entries, file = open_storage(spec).list(path), EntryKind.FILE
    size = TreeSize.of([entry for entry in entries if entry.kind is file])
    others = entries if size.file_count < len(entries) else ()
    return size, [join(path, entry.name) for entry in others if entry.kind in FOLDER_KINDS]
