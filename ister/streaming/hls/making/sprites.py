"""Bitmap subtitles packed into sprite sheets, with an index of where and when each is shown."""

import io
import json
from collections.abc import Iterable, Iterator

from PIL import Image

from ister.streaming.hls.making.bitmaps import BitmapDecoder, StoredPacket

FORMAT_VERSION = 1
# The largest texture that every device takes.
SHEET_SIDE = 2048
# Keeps a scaled picture from taking colour from its neighbour.
GAP = 2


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
