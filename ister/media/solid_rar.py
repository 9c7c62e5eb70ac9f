"""Solid RAR 4 archives, which libarchive cannot open: rarfile lists them and unar unpacks them."""

import shutil
import subprocess
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, BinaryIO

from ister.media.facts import MissingToolError
from ister.media.streams import MIB, WatchedStream, size_of

HEAD_BYTES = 12
_SOLID_FLAG = 0x08


def is_solid_rar(head: bytes) -> bool:
    return head.startswith(b"Rar!\x1a\x07\0") and int.from_bytes(head[10:11]) & _SOLID_FLAG > 0


def open_solid_rar(stream: BinaryIO, check_count: Callable[[int], None]) -> Any:
    """Return the archive's `RarFile`. Without unar, say so now and not at the first page."""
    import rarfile

    _unar()
    counter = count(-2)  # Two of the headers are no entries.
    size = size_of(stream)
    archive = rarfile.RarFile(stream, info_callback=lambda _: check_count(next(counter)))
    if archive.strerror() or any(i.data_offset + i.compress_size > size for i in archive):
        raise ValueError("The archive is cut short.")
    return archive


def unpack(stream: BinaryIO, position: int, checksum: int) -> Iterator[bytes]:
    """Yield the bytes of one entry. It is asked for by number, as unar takes names as patterns."""
    with _as_file(stream) as path:
        command = [_unar(), "-q", "-no-recursion", "-o", "-", "-i", path, str(position)]
        quiet: Any = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, stdout=subprocess.PIPE, **quiet) as process:
            assert process.stdout is not None
            try:
                found = 0
                while block := process.stdout.read(MIB):
                    found = zlib.crc32(block, found)
                    yield block
            finally:
                process.kill()
    if found != checksum:
        raise ValueError("The entry's checksum is wrong.")


@contextmanager
def _as_file(stream: BinaryIO) -> Iterator[str]:
    """Yield a path for unar, which opens only files. A stream from a bucket has to be copied."""
    given: object = stream
    if isinstance(given, WatchedStream) and (path := given.local_path()):
        yield path
        return
    with tempfile.NamedTemporaryFile(prefix="ister-", suffix=".rar") as copy:
        stream.seek(0)
        shutil.copyfileobj(stream, copy, MIB)
        copy.flush()
        yield copy.name


def _unar() -> str:
    if path := shutil.which("unar"):
        return path
    raise MissingToolError(
        "Reading this solid RAR archive needs unar. Install the package of that name and scan "
        "again, or pack the comic as a zip."
    )
