"""An MP4 without its long sample tables: megabytes that FFmpeg reads, and a header never needs."""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO, NamedTuple, cast

from ister.media.streams import WatchedStream, size_of

# Shorter tables cost little, and those of a chapter track are needed.
MIN_HIDDEN_BYTES = 256 * 1024
_MAX_BOXES = 64  # In one box.
_MAX_DESCRIPTION_BYTES = 16 * 1024
_MAX_DURATION_S = 10**7
_WAY_TO_TABLES = (b"moov", b"trak", b"mdia", b"minf", b"stbl")


class _Box(NamedTuple):
    kind: bytes
    content: int
    end: int


class _Patched(WatchedStream):
    def __init__(self, stream: BinaryIO, patches: dict[int, bytes]) -> None:
        super().__init__(stream)
        self._patches = patches

    def read(self, size: int | None = -1) -> bytes:
        start, data = self.tell(), bytearray(super().read(size))
        for position, patch in self._patches.items():
            for at, byte in enumerate(patch, position - start):
                if 0 <= at < len(data):
                    data[at] = byte
        return bytes(data)


def without_long_tables(stream: BinaryIO) -> tuple[BinaryIO, int | None]:
    """Return a view in which they are `free` boxes, and if there were any, the duration in ms.

    Without the tables FFmpeg cannot apply an edit list, and so overstates the duration.
    """
    whole = _Box(b"", 0, size_of(stream))
    patches = {}
    for tables in _find(stream, whole, _WAY_TO_TABLES) if whole.end > MIN_HIDDEN_BYTES else ():
        codecs = next(_children(stream, tables), None)
        if codecs and codecs.kind == b"stsd" and MIN_HIDDEN_BYTES < tables.end - codecs.end < 2**32:
            patches[codecs.end] = (tables.end - codecs.end).to_bytes(4) + b"free"
    if patches and (duration_ms := _duration_ms(stream, whole)):
        return cast(BinaryIO, _Patched(stream, patches)), duration_ms
    return stream, None


def codec_descriptions(stream: BinaryIO) -> bytes:
    """Return the start of the box in which each track describes its codec."""
    found = b""
    for box in _find(stream, _Box(b"", 0, size_of(stream)), (*_WAY_TO_TABLES, b"stsd")):
        stream.seek(box.content)
        found += stream.read(min(box.end - box.content, _MAX_DESCRIPTION_BYTES))
    return found


def _duration_ms(stream: BinaryIO, whole: _Box) -> int | None:
    header = next(_find(stream, whole, (b"moov", b"mvhd")), None)
    # Fragments may follow, and the header does not count those.
    if header is None or any(_find(stream, whole, (b"moov", b"mvex"))):
        return None
    stream.seek(header.content)
    data = stream.read(32).ljust(32, b"\0")
    rate, ticks = struct.unpack_from(">20xIQ" if data[0] else ">12xIi", data)
    return round(ticks * 1000 / rate) if rate and 0 < ticks < rate * _MAX_DURATION_S else None


def _find(stream: BinaryIO, parent: _Box, way: tuple[bytes, ...]) -> Iterator[_Box]:
    for box in islice(_children(stream, parent), _MAX_BOXES):
        if box.kind == way[0]:
            yield from _find(stream, box, way[1:]) if way[1:] else (box,)
            if box.kind != b"trak":  # The others come once.
                return


def _children(stream: BinaryIO, parent: _Box) -> Iterator[_Box]:
    position = parent.content
    while position + 8 <= parent.end:
        stream.seek(position)
        header = stream.read(16)
        size, length = int.from_bytes(header[:4]), 8
        if size == 1:
            size, length = int.from_bytes(header[8:]), 16
        if not length <= size <= parent.end - position:
            return
        yield _Box(header[4:8], position + length, position + size)
        position += size
