"""The packets of bitmap subtitles that lie beside a video: .sup, or .sub with its .idx."""

import re
import struct
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, BinaryIO

import av

from ister.media.streams import MIB, read_whole
from ister.media.subtitles import MAX_SUBTITLE_BYTES
from ister.media.text import decode_text
from ister.streaming.hls.making.bitmaps import StoredPacket
from ister.streaming.hls.tasks import BitmapFile

MAX_BITMAP_BYTES = 256 * MIB

_PGS_HEAD_BYTES, _PGS_END = 13, 0x80
_PACK, _PRIVATE_STREAM, _FIRST_SUBPICTURE_ID = 0xBA, 0xBD, 0x20
_IDX_LINE = re.compile(
    r"^(?:id:.*index: ?(?P<index>\d\d?)"
    r"|(?:timestamp|(?P<delay>delay)): ?(?P<sign>[-+]?)(?P<time>\d{1,3}(?:[:.,]\d{1,3}){3})"
    r"(?:, ?filepos: ?(?P<position>[0-9a-fA-F]{1,12}))?)",
    re.MULTILINE,
)


def read_bitmap_file(stream: BinaryIO, file: BitmapFile) -> tuple[Any, list[StoredPacket]]:
    """Return a stand-in for the subtitle stream, and its packets."""
    data = read_whole(stream, MAX_BITMAP_BYTES, "The subtitle file")
    decoder = av.CodecContext.create("pgssub" if file.idx is None else "dvdsub", "r")
    if file.idx is None:
        return SimpleNamespace(codec_context=decoder), list(_pgs_packets(data))
    with file.idx.open() as opened:
        text = decode_text(read_whole(opened, MAX_SUBTITLE_BYTES, "The subtitle file"))
    decoder.extradata = text.partition("\nid:")[0].encode()
    return SimpleNamespace(codec_context=decoder), list(_vobsub_packets(data, text, file.index))


def _pgs_packets(data: bytes) -> Iterator[StoredPacket]:
    """Yield each display set, timed by its first segment."""
    position, start_ms, segments = 0, 0, list[bytes]()
    while data[position : position + 2] == b"PG" and position + _PGS_HEAD_BYTES <= len(data):
        ticks, kind, length = struct.unpack_from(">2xI4xBH", data, position)
        start_ms = start_ms if segments else round(ticks / 90)
        segments.append(data[position + 10 : position + _PGS_HEAD_BYTES + length])
        position += _PGS_HEAD_BYTES + length
        if kind == _PGS_END:
            yield StoredPacket(start_ms, 0, b"".join(segments))
            segments = []


def _vobsub_packets(data: bytes, idx: str, index: int) -> Iterator[StoredPacket]:
    current, delay_ms = None, 0
    for line in _IDX_LINE.finditer(idx):
        if line["index"]:
            current, delay_ms = int(line["index"]), 0
            continue
        hours, minutes, seconds, ms = map(int, re.split("[:.,]", line["time"]))
        time_ms = ((hours * 60 + minutes) * 60 + seconds) * 1000 + ms
        time_ms *= -1 if line["sign"] == "-" else 1
        if line["delay"]:
            delay_ms += time_ms
        elif current == index and line["position"]:
            picture = _subpicture(data, int(line["position"], 16), index)
            yield from [StoredPacket(time_ms + delay_ms, 0, picture)] if picture else []


def _subpicture(data: bytes, position: int, index: int) -> bytes:
    """Join the MPEG packets from `position` on that hold one picture, whose size comes first."""
    picture = b""
    while data[position : position + 3] == b"\0\0\1" and position + 14 <= len(data):
        if data[position + 3] == _PACK:
            position += 14 + (data[position + 13] & 7)
            continue
        end = position + 6 + int.from_bytes(data[position + 4 : position + 6])
        payload = data[position + 9 + data[position + 8] : end]
        is_wanted = payload[:1] == bytes([_FIRST_SUBPICTURE_ID + index % 32])
        if data[position + 3] == _PRIVATE_STREAM and is_wanted:
            picture += payload[1:]
            if len(picture) >= (size := int.from_bytes(picture[:2])):
                return picture[:size]
        position = end
    return b""
