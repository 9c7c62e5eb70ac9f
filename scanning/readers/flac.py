"""The blocks at the start of a FLAC file, found by stepping from one to the next.

mutagen loads pictures and seek tables too, and checks each comment's name letter by letter.
"""

import io
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from ister.media.audio_tags import Fields, fields_of

_INFO, _COMMENTS, _PICTURE, _LAST = 0, 4, 6, 0x80
_EMPTY_PICTURE_BYTES = 32


class FlacInfo(NamedTuple):
    """Named as in mutagen's classes: `length` is in seconds."""

    length: float
    channels: int
    sample_rate: int
    bitrate: float


def read_blocks(stream: BinaryIO, position: int) -> tuple[FlacInfo, Fields, bool] | None:
    """Return the sound, the comments and whether there is a picture; None if they are damaged."""
    packed = 0
    fields: Fields = {}
    has_picture = is_last = False
    while not is_last:
        stream.seek(position)
        header = stream.read(4)
        if len(header) < 4 or not any(header):
            return None
        kind, is_last = header[0] & ~_LAST, header[0] >= _LAST
        size = int.from_bytes(header[1:])
        position += 4 + size
        if kind == _INFO:
            packed = int.from_bytes(stream.read(size)[10:18])
        elif kind == _COMMENTS and not fields:
            fields = fields_of(_comments(stream.read(size)))
        elif kind == _PICTURE:
            has_picture = has_picture or size > _EMPTY_PICTURE_BYTES
    # 20 bits of sample rate, 3 of channels, 5 of depth and 36 of samples.
    sample_rate, channels, samples = packed >> 44, (packed >> 41 & 7) + 1, packed & (1 << 36) - 1
    audio_bytes = stream.seek(0, io.SEEK_END) - position
    if not sample_rate or audio_bytes <= 0:
        return None
    length = samples / sample_rate
    info = FlacInfo(length, channels, sample_rate, audio_bytes * 8 / length if length else 0)
    return info, fields, has_picture or "metadatablockpicture" in fields


def _comments(block: bytes) -> Iterator[tuple[str, str]]:
    """Yield each NAME=value. The encoder's name and a count come first."""
    end = int.from_bytes(block[:4], "little") + 8
    for _number in range(int.from_bytes(block[end - 4 : end], "little")):
        start = end + 4
        end = start + int.from_bytes(block[end:start], "little")
        if end > len(block):
            raise ValueError("A comment runs past its block")
        name, _, value = block[start:end].decode(errors="replace").partition("=")
        yield name, value
