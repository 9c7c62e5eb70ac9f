"""Lets an H.264 segment start on a keyframe that is no IDR picture, as on discs and broadcasts.

FFmpeg repeats the parameter sets only before IDR pictures, and no decoder starts without them.
"""

from collections.abc import Iterator

_IDR, _SPS, _DELIMITER = 5, 7, 9


def with_parameter_sets(frame: bytes, header: bytes) -> bytes:
    """`header` is the stream's AVCDecoderConfigurationRecord; any other leaves `frame` as it is."""
    if len(header) < 7 or header[0] != 1:
        return frame
    width = (header[4] & 3) + 1
    units = list(_units(frame, width))
    if any(unit[0] & 31 in (_IDR, _SPS) for unit in units):
        return frame
    at = 1 if units and units[0][0] & 31 == _DELIMITER else 0
    units[at:at] = _parameter_sets(header)
    return b"".join(len(unit).to_bytes(width) + unit for unit in units)


def _units(data: bytes, width: int) -> Iterator[bytes]:
    position = 0
    while position + width < len(data):
        start = position + width
        position = start + int.from_bytes(data[position:start])
        if position > start:
            yield data[start:position]


def _parameter_sets(header: bytes) -> Iterator[bytes]:
    position = 5
    for count_mask in (31, 255):  # Sequence sets, then picture sets.
        count = int.from_bytes(header[position : position + 1]) & count_mask
        position += 1
        for _ in range(count):
            start = position + 2
            position = start + int.from_bytes(header[position:start])
            yield header[start:position]
