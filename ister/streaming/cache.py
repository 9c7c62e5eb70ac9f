"""The rule for all that is made on demand: a file's mtime is its last use, and unused files go.

HLS parts are in a local folder that `Cache` bounds in age and size. Thumbnails and book pages are
in the cache directory, which may be on S3, and whose daily clean-up deletes by mtime.
"""

import os
import shutil
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ister import config
from ister.datafolder import subfolder
from ister.drafts import replacing
from ister.net.payload import Payload
from ister.storage.source import Source, open_storage
from ister.streaming.hls.config import StreamingConfig

if TYPE_CHECKING:
    from ister.catalog.models import File

GIB = 1 << 30
KEEP_S = 2 * 3600
# A part that was just made or asked for may be on its way to a player.
IN_USE_S = 30
# Trimming goes this far below the limit, and runs again once the room is used up.
TRIMMED_SHARE = 0.9
# The database and the logs share the disk. A small disk keeps a quarter of itself free.
KEPT_FREE_BYTES = GIB
# On a disk that is short of room, parts in use may take this much, or half of what is left.
WORKING_BYTES = GIB // 4
# On S3, marking a use copies the object, so it is done at most this often.
MARK_EVERY_S = 3600

_KEEP_UNTIL = "keep-until"


def key_of(file: "File") -> str:
    """Return the name of the file's folder in the stream cache."""
    return f"{file.pk}-{file.revision}-{file.size}-{file.mtime_ns}"


def store(path: Path, data: bytes) -> None:
    """Write a part so that it is either whole or absent."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(data)


def mark_used(path: Path) -> bool:
    """Return whether a part exists, and make it the last to be trimmed."""
    try:
        os.utime(path)
    except FileNotFoundError:
        return False
    return True


def mark_stored_used(source: Source) -> bool:
    """Return whether a file of the cache directory exists, and keep it from the next clean-up."""
    storage = open_storage(source.spec)
    try:
        if storage.stat(source.path).mtime_ns / 1e9 < time.time() - MARK_EVERY_S:
            storage.touch(source.path)
    except FileNotFoundError:
        return False
    return True


class Cache:
    """The folder of HLS parts, with a subfolder for each revision of a file."""

    def __init__(self, root: Path, max_bytes: int | None = None) -> None:
        """Without `max_bytes`, the limit is whatever the setting is at each moment."""
        self.root, self._max_bytes = root, max_bytes
        self._grown_bytes = 0
        self._last_limit = self._limit()
        self._lock = threading.Lock()

    def folder(self, key: str) -> Path:
        """Return a file's folder, whose parts stay for at least `KEEP_S` unless room runs out."""
        folder = self.root / key
        marker, until = folder / _KEEP_UNTIL, time.time() + KEEP_S
        folder.mkdir(parents=True, exist_ok=True)
        marker.touch()
        os.utime(marker, (until, until))
        return folder

    def keep(self, path: Path, make: Callable[[], bytes]) -> Path:
        """Return a part that this process makes itself, if it is not there yet."""
        if not mark_used(path):
            store(path, data := make())
            self.note_growth(len(data))
        return path

    def drop(self, file_ids: Iterable[int]) -> None:
        """Delete the folders of these files. Each one's name starts with a `key_of`."""
        wanted = set(map(str, file_ids))
        for folder in self.root.glob("*/"):
            if folder.name.partition("-")[0] in wanted:
                shutil.rmtree(folder, ignore_errors=True)

    def note_growth(self, size: int) -> None:
        """Sweep early when parts arrive fast, the limit is lowered or the disk runs short."""
        limit, is_short = self._limit(), self._disk()[1] > 0
        with self._lock:
            self._grown_bytes += size
            was_lowered, self._last_limit = limit < self._last_limit, limit
            if not (is_short or was_lowered or self._grown_bytes >= limit * (1 - TRIMMED_SHARE)):
                return
            self._grown_bytes = 0
        self.sweep()

    def sweep(self, now: float | None = None) -> None:
        """Delete the folders past their time, then the least recently used parts over the limit."""
        now = time.time() if now is None else now
        parts = []
        for folder in self.root.glob("*/"):
            if max(_modified(folder / _KEEP_UNTIL), _modified(folder) + IN_USE_S) < now:
                shutil.rmtree(folder, ignore_errors=True)
                continue
            with suppress(FileNotFoundError):
                for path in folder.iterdir():
                    with suppress(FileNotFoundError):
                        status = path.stat()
                        parts.append((status.st_mtime, status.st_size, path))
        held = sum(size for _, size, _ in parts)
        free, lacking = self._disk()
        wanted = min(self._limit(), held - lacking) if lacking else self._limit()
        # Only a full disk takes parts that are in use, and never the latest one.
        spared = max(wanted, min(WORKING_BYTES, (held + free) / 2)) if lacking else held
        parts = sorted(part for part in parts if part[2].name != _KEEP_UNTIL)
        for used, size, path in parts:
            is_spared = used > now - IN_USE_S and (held <= spared or path is parts[-1][2])
            if held <= wanted * TRIMMED_SHARE or is_spared:
                break
            path.unlink(missing_ok=True)
            held -= size

    def _limit(self) -> float:
        return self._max_bytes or config.read(StreamingConfig).stream_cache_gib * GIB

    def _disk(self) -> tuple[int, int]:
        """Return the free bytes, and how many more should be free."""
        self.root.mkdir(parents=True, exist_ok=True)
        total, _, free = shutil.disk_usage(self.root)
        return free, max(0, min(KEPT_FREE_BYTES, total // 4) - free)


def payload_of_part(path: Path, content_type: str) -> Payload:
    """Return a part whose folder and name say what it holds. Its mtime changes with every use."""
    payload = Payload.of_file(path.open("rb"), content_type)
    return replace(payload, etag=f"{path.parent.name}-{path.name}-{payload.size}")


def configured_cache() -> Cache:
    return Cache(subfolder("streams"))


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:
        return 0
