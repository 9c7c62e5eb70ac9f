"""Decodes the commonest kind of large PNG in about half of Pillow's time.

A PNG's cost is inflating it and undoing its row filters. libdeflate is the fastest at the first
and FFmpeg at the second, so FFmpeg is given the same picture, uncompressed.
"""

import re
from typing import cast

from PIL import Image

# Fewer do not repay importing FFmpeg; more would take too much memory, in several copies.
MIN_PIXELS, MAX_PIXELS = 250_000, 16_000_000

_HEADER_BYTES = 33
# By the header's fields after the size: 8 bits, the colour type, and no interlacing.
_MODES = {b"\x08\x02\0\0\0": "RGB", b"\x08\x06\0\0\0": "RGBA"}
# FFmpeg checks no CRC, and libdeflate has checked the sum of the pixels.
_CRC_AND_END = bytes(8) + b"IEND" + bytes(4)
_MAY_TURN_IT = re.compile(rb"exif|xmp", re.IGNORECASE)


def decode_plain_png(image: Image.Image, data: bytes) -> Image.Image | None:
    """Return the pixels of `image`, which was opened from `data`, or None to leave it to Pillow."""
    mode = _MODES.get(data[24:29]) if image.format == "PNG" else None
    if mode is None or not MIN_PIXELS <= image.width * image.height <= MAX_PIXELS:
        return None
    import av
    import deflate

    rows, end = _compressed_rows(data)
    if _MAY_TURN_IT.search(data, end):  # Pillow learns of that only while it decodes.
        return None
    size = (1 + image.width * len(mode)) * image.height
    try:
        rows = deflate.zlib_decompress(rows, size)
        if len(rows) != size:  # FFmpeg would leave the rest as it found the memory.
            return None
        rows = deflate.zlib_compress(rows, 0)
        rows[:0] = data[:_HEADER_BYTES] + len(rows).to_bytes(4) + b"IDAT"
        rows += _CRC_AND_END
        [frame] = av.CodecContext.create("png", "r").decode(av.Packet(rows))
    except (deflate.DeflateError, av.FFmpegError):
        return None
    plane, stride = cast(bytes, frame.planes[0]), frame.planes[0].line_size
    pixels = Image.frombuffer(mode, image.size, plane, "raw", mode, stride, 1)
    pixels.info = image.info
    return pixels


def _compressed_rows(data: bytes) -> tuple[bytearray, int]:
    """Return what the IDAT chunks hold, and where the last one ends."""
    rows, position, end = bytearray(), _HEADER_BYTES, len(data)
    while position < len(data):
        start = position + 8
        stop = start + int.from_bytes(data[position : position + 4])
        if data[start - 4 : start] == b"IDAT":
            rows += memoryview(data)[start:stop]
            end = stop
        elif rows:
            break
        position = stop + 4
    return rows, end
