"""The fonts that a video carries for its ASS subtitles."""

from collections.abc import Callable, Iterator
from typing import BinaryIO

from msgspec import Struct, json

Opener = Callable[[], BinaryIO]

# By content, since muxers give fonts a dozen MIME types.
_TYPES = {
    b"\0\1\0\0": "font/ttf",
    b"true": "font/ttf",
    b"OTTO": "font/otf",
    b"ttcf": "font/collection",
    b"wOFF": "font/woff",
    b"wOF2": "font/woff2",
}


class Font(Struct, frozen=True, rename="camel"):
    index: int
    name: str
    mime_type: str
    size: int


def font_list(opener: Opener) -> bytes:
    """Return the fonts' descriptions as JSON."""
    return json.encode([font for font, _ in _attached(opener)])


def font_bytes(opener: Opener, index: int) -> bytes:
    return b"".join(data for font, data in _attached(opener) if font.index == index)


def _attached(opener: Opener) -> Iterator[tuple[Font, bytes]]:
    from ister.media.containers import HEADER_ONLY, open_container

    with opener() as stream, open_container(stream, options=HEADER_ONLY) as container:
        for attachment in container.streams.attachments:
            data = attachment.data
            if mime_type := _TYPES.get(data[:4]):
                yield Font(attachment.index, attachment.name or "", mime_type, len(data)), data
