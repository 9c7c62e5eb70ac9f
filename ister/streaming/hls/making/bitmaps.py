"""PGS and VobSub packets as coloured pictures, packed into sprite sheets with an index.

FFmpeg decodes the pixels, but PyAV hands out neither palettes nor the forced flag, so those are
read from the packets here.
"""

import io
import json
import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import av
from av.container import InputContainer
from msgspec import Struct
from PIL import Image

from ister.media.facts import UnreadableError
from ister.streaming.hls.making.reading import Reader

FORMAT_VERSION = 1
# The largest texture that every device takes.
SHEET_SIDE = 2048
# Keeps a scaled picture from taking colour from its neighbour.
GAP = 2
UNTIMED_PICTURE_MS = 5000
MAX_CANVAS_SIDE = 4096

_PGS_PALETTE, _PGS_COMPOSITION = 0x14, 0x16
_PGS_CROPPED, _PGS_FORCED = 0x80, 0x40
_DVD_FORCE, _DVD_COLOURS, _DVD_ALPHAS = 0x00, 0x03, 0x04
_DVD_ARGUMENT_BYTES = {0x00: 0, 0x01: 0, 0x02: 0, 0x03: 2, 0x04: 2, 0x05: 6, 0x06: 4}
# For VOB files, whose palette is in another file: background, text, outline, smoothing.
_DVD_USUAL_COLOURS = (b"\0\0\0", b"\xff\xff\xff", b"\0\0\0", b"\x80\x80\x80")


class StoredPacket(Struct, frozen=True, array_like=True):
    start_ms: int
    duration_ms: int
    data: bytes


@dataclass(frozen=True, slots=True)
class Shown:
    start_ms: int
    end_ms: int
    x: int
    y: int
    image: Image.Image
    forced: bool


def read_packets(container: InputContainer) -> dict[int, list[StoredPacket]]:
    """Read every PGS and VobSub stream in one pass over the file."""
    found: dict[int, list[StoredPacket]] = {
        stream.index: []
        for stream in container.streams.subtitles
        if stream.codec_context is not None and stream.codec_context.name in ("pgssub", "dvdsub")
    }
    if not found:
        raise UnreadableError("The file holds no PGS or VobSub subtitles. Scan it again.")
    reader = Reader(container, next(iter(found)), others=found)
    for packet in reader.packets():
        if packet.pts is not None:
            found[packet.stream.index].append(stored(packet, reader))
    return found


def stored(packet: Any, reader: Reader) -> StoredPacket:
    start_ms = round((packet.pts * packet.time_base - reader.origin_s) * 1000)
    duration_ms = round((packet.duration or 0) * packet.time_base * 1000)
    return StoredPacket(start_ms, duration_ms, bytes(packet))


class _PgsColours:
    def __init__(self, canvas: tuple[int, int]) -> None:
        self.canvas = canvas
        self.forced: list[bool] = []
        self._palettes: dict[int, bytearray] = {}
        self._chosen = 0

    @property
    def palette(self) -> bytes:
        return bytes(self._palettes.get(self._chosen, bytes(1024)))

    def read(self, data: bytes) -> None:
        position = 0
        while position + 3 <= len(data):
            kind, length = struct.unpack_from(">BH", data, position)
            body = data[position + 3 : position + 3 + length]
            position += 3 + length
            if kind == _PGS_COMPOSITION:
                self._read_composition(body)
            elif kind == _PGS_PALETTE:
                palette = self._palettes.setdefault(body[0], bytearray(1024))
                for entry, luma, red, blue, alpha in struct.iter_unpack("5B", body[2:]):
                    palette[entry * 4 : entry * 4 + 4] = (*self._rgb(luma, red, blue), alpha)

    def _read_composition(self, body: bytes) -> None:
        width, height, state, self._chosen, count = struct.unpack_from(">HH3xBxBB", body)
        self.canvas = (width, height)
        if state:
            self._palettes.clear()
        self.forced, position = [], 11
        for _ in range(count):
            flags = body[position + 3]
            self.forced.append(bool(flags & _PGS_FORCED))
            position += 16 if flags & _PGS_CROPPED else 8

    def _rgb(self, luma: int, red_chroma: int, blue_chroma: int) -> Iterator[int]:
        red_share, blue_share = (0.299, 0.114) if self.canvas[1] <= 576 else (0.2126, 0.0722)
        grey = (luma - 16) / 219
        red = grey + 2 * (1 - red_share) * (red_chroma - 128) / 224
        blue = grey + 2 * (1 - blue_share) * (blue_chroma - 128) / 224
        green = (grey - red_share * red - blue_share * blue) / (1 - red_share - blue_share)
        return (min(255, max(0, round(value * 255))) for value in (red, green, blue))


class _DvdColours:
    def __init__(self, canvas: tuple[int, int], header: bytes) -> None:
        size = re.search(rb"^size: *(\d+)x(\d+)", header, re.MULTILINE)
        listed = re.search(rb"^palette:(.*)", header, re.MULTILINE)
        self.canvas = (int(size[1]), int(size[2])) if size else canvas
        self.forced = [False]
        self.palette = bytes(16)
        self._colours = [
            bytes.fromhex(colour.decode())
            for colour in re.findall(rb"[0-9a-fA-F]{6}", listed[1] if listed else b"")
        ]

    def read(self, data: bytes) -> None:
        commands = {}
        position = int.from_bytes(data[2:4]) + 4
        while (command := data[position]) in _DVD_ARGUMENT_BYTES:
            length = _DVD_ARGUMENT_BYTES[command]
            commands[command] = int.from_bytes(data[position + 1 : position + 1 + length])
            position += 1 + length
        self.forced = [_DVD_FORCE in commands]
        self.palette = b""
        for entry in range(4):
            colour = commands.get(_DVD_COLOURS, 0) >> 4 * entry & 15
            alpha = commands.get(_DVD_ALPHAS, 0xFFF0) >> 4 * entry & 15
            is_listed = colour < len(self._colours)
            self.palette += self._colours[colour] if is_listed else _DVD_USUAL_COLOURS[entry]
            self.palette += bytes([alpha * 17])


class BitmapDecoder:
    def __init__(self, stream: Any, video_size: tuple[int, int]) -> None:
        self._decoder = stream.codec_context
        self.is_pgs = self._decoder.name == "pgssub"
        self._colours = (
            _PgsColours(video_size)
            if self.is_pgs
            else _DvdColours(video_size, self._decoder.extradata or b"")
        )

    @property
    def canvas(self) -> tuple[int, int]:
        return self._colours.canvas

    def pictures(self, packets: Iterable[StoredPacket]) -> Iterator[Shown]:
        """Yield pictures in order. Each stays until its own end or the next packet's start."""
        showing: list[Shown] = []
        for packet in packets:
            if (following := self.decode(packet)) is None:
                continue
            for shown in showing:
                end_ms = packet.start_ms if self.is_pgs else min(shown.end_ms, packet.start_ms)
                if end_ms > shown.start_ms:
                    yield replace(shown, end_ms=end_ms)
            showing = following
        yield from showing

    def decode(self, packet: StoredPacket) -> list[Shown] | None:
        """Return what replaces the pictures on screen, or None if the packet changes nothing."""
        try:
            self._colours.read(packet.data)
            decoded = self._decoder.decode2(av.Packet(packet.data))
        except (av.FFmpegError, struct.error, IndexError):
            return None
        return None if decoded is None else list(self._coloured(decoded, packet))

    def _coloured(self, decoded: Any, packet: StoredPacket) -> Iterator[Shown]:
        start_ms = packet.start_ms + decoded.start_display_time
        stated_ms = 0 if self.is_pgs else decoded.end_display_time
        end_ms = packet.start_ms + (stated_ms or packet.duration_ms or UNTIMED_PICTURE_MS)
        for part, forced in zip(decoded.rects, self._colours.forced, strict=False):
            if not part.planes or not 0 < max(part.width, part.height) <= MAX_CANVAS_SIDE:
                continue
            indexed = Image.frombytes("P", (part.width, part.height), bytes(part.planes[0]))
            indexed.putpalette(self._colours.palette, "RGBA")
            image = indexed.convert("RGBA")
            if box := image.getbbox():
                x, y = part.x + box[0], part.y + box[1]
                yield Shown(start_ms, end_ms, x, y, image.crop(box), forced)


def sprite_files(
    decoder: BitmapDecoder, packets: Iterable[StoredPacket], stem: str
) -> Iterator[tuple[str, bytes]]:
    """Yield each sheet's name and bytes, and last of all the index."""
    sheets: list[str] = []
    cues = []
    placed: list[tuple[Image.Image, int, int]] = []
    x = y = row_height = 0
    for shown in decoder.pictures(packets):
        width, height = shown.image.size
        if x and x + width > SHEET_SIDE:
            x, y, row_height = 0, y + row_height + GAP, 0
        if placed and y + height > SHEET_SIDE:
            yield sheets[-1], _png(placed)
            placed, x, y, row_height = [], 0, 0, 0
        if not placed:
            sheets.append(f"{stem}_{len(sheets):02}.png")
        placed.append((shown.image, x, y))
        cues.append(
            {"s": shown.start_ms, "e": shown.end_ms, "x": shown.x, "y": shown.y}
            | {"w": width, "h": height, "sheet": len(sheets) - 1, "sx": x, "sy": y}
            | {"forced": shown.forced}
        )
        x, row_height = x + width + GAP, max(row_height, height)
    if placed:
        yield sheets[-1], _png(placed)
    width, height = decoder.canvas
    index = {"version": FORMAT_VERSION, "width": width, "height": height}
    yield f"{stem}.json", json.dumps(index | {"sheets": sheets, "cues": cues}).encode()


def _png(placed: list[tuple[Image.Image, int, int]]) -> bytes:
    width = max(x + image.width for image, x, _ in placed)
    height = max(y + image.height for image, _, y in placed)
    sheet = Image.new("RGBA", (width, height))
    for image, x, y in placed:
        sheet.paste(image, (x, y))
    buffer = io.BytesIO()
    sheet.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()
