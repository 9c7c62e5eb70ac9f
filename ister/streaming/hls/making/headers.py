"""Parts a fragmented MP4 or a Matroska file into the header that segments share, and the rest."""

from ister.streaming.hls.outline import FMP4, MKV

_SEGMENT, _CLUSTER = b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"
_UNKNOWN_SIZE = b"\xff"


def split_header(data: bytes, container: str) -> tuple[bytes, bytes]:
    if container == FMP4:
        return _split_mp4(data)
    return _split_matroska(data) if container == MKV else (b"", data)


def _split_mp4(data: bytes) -> tuple[bytes, bytes]:
    position = 0
    while position < len(data) and data[position + 4 : position + 8] != b"moof":
        position += int.from_bytes(data[position : position + 4])
    return data[:position], data[position:]


def _split_matroska(data: bytes) -> tuple[bytes, bytes]:
    """Clusters lose their sizes, or after a seek FFmpeg would think itself inside the old one."""
    header_end, clusters, position = len(data), list[bytes](), 0
    while position < len(data):
        size_at = position + _length_of(data[position])
        start = size_at + _length_of(data[size_at])
        size = int.from_bytes(data[size_at:start]) & ((1 << 7 * (start - size_at)) - 1)
        element = data[position:size_at]
        if element == _CLUSTER:
            header_end = min(header_end, position)
            clusters += [_CLUSTER, _UNKNOWN_SIZE, data[start : start + size]]
        position = start if element == _SEGMENT else start + size
    return data[:header_end], b"".join(clusters)


def _length_of(first_byte: int) -> int:
    """Return how many bytes an EBML id or size has."""
    return 9 - first_byte.bit_length()
