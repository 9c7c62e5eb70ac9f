"""Whole copies of remote files, for tools that cannot make do with ranges.

The folder is bounded in size: the copies that were used longest ago go first. One that is open
stays readable after it went.
"""

import os
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import BinaryIO

from ister import config
from ister.datafolder import subfolder
from ister.drafts import replacing
from ister.storage.base import StorageKind
from ister.storage.blocks import changed_error
from ister.storage.config import StorageConfig
from ister.storage.source import Source, open_storage


def open_copy(source: Source, max_bytes: int) -> BinaryIO:
    """Open a file on this machine; or the remote one, if that is too large to copy."""
    if source.spec.kind is StorageKind.LOCAL:
        return source.open()
    storage = open_storage(source.spec)
    entry = storage.stat(source.path)
    room = int(config.read(StorageConfig).local_copies_gib * 2**30)
    if entry.size > min(room, max_bytes):
        return storage.open(source.path, entry.size)
    identity = (source.spec.location, source.spec.connection, source.path, entry)
    copy = subfolder("copies") / blake2b(ascii(identity).encode(), digest_size=16).hexdigest()
    with suppress(FileNotFoundError):
        os.utime(copy)
        return copy.open("rb")
    _shrink(copy.parent, room - entry.size)
    with replacing(copy, 0o600) as draft:
        draft.writelines(storage.chunks(source.path, 0, entry.size))
        if draft.tell() != entry.size:
            raise changed_error()
        return Path(draft.name).open("rb")  # Now, as another process may delete the copy at once.


def _shrink(folder: Path, limit_bytes: int) -> None:
    """Delete the oldest copies above the limit, and drafts that a killed process left."""
    copies = []
    for path in folder.iterdir():
        with suppress(FileNotFoundError):
            if path.is_file():
                copies.append(((status := path.stat()).st_mtime_ns, status.st_size, path))
    for _, size, path in sorted(copies, reverse=True):
        limit_bytes -= size
        if limit_bytes < 0:
            path.unlink(missing_ok=True)
