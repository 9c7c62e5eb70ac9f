"""Takes pictures, pages and entries out of files. Runs in a decoder process, without Django."""

import re
from collections.abc import Callable
from itertools import islice
from typing import BinaryIO, NamedTuple

import msgspec

from ister.errors import NotFoundError
from ister.media.streams import MIB, check_size
from ister.storage.local_copies import open_copy
from ister.storage.source import Source, open_storage

MAX_PICTURE_BYTES = 256 * MIB
MAX_COPIED_BYTES = 256 * MIB  # More would not arrive before the request times out.
PREVIEW_SIDE = 320
_PREVIEW_PACKETS = 2  # An interlaced keyframe may come as two fields.
SIGNATURE_BYTES = 16
_SIGNATURES = {
    "image/jpeg": rb"\xff\xd8\xff",
    "image/png": rb"\x89PNG",
    "image/webp": rb"RIFF....WEBP",
    "image/gif": rb"GIF8",
    "image/avif": rb"....ftypavif",
    "image/jxl": rb"\xff\x0a|\0\0\0\x0cJXL ",
}


class Bounds(NamedTuple):
    """The largest size that a picture may have. `jpeg` asks for a JPEG, whatever the source."""

    width: int | None = None
    height: int | None = None
    jpeg: bool = False


AS_IT_IS = Bounds()


def picture_type(data: bytes) -> str | None:
    """Return the MIME type of a picture that players show as it is, from its first bytes."""
    return next((t for t, start in _SIGNATURES.items() if re.match(start, data, re.DOTALL)), None)


def write(task: tuple[Callable[[], bytes], Source]) -> None:
    """Make a file and write it to the cache, so that the web process never holds its bytes."""
    make, target = task
    open_storage(target.spec).write(target.path, make())


def picture(source: Source, embedded: bool, bounds: Bounds) -> bytes:
    with source.open() as stream:
        if embedded:
            from ister.media.covers import read_cover

            data = read_cover(source.path, stream)
        else:
            data = stream.read(MAX_PICTURE_BYTES + 1)
    if data is None:
        raise NotFoundError("The file has no cover.")
    check_size(len(data), MAX_PICTURE_BYTES, "The picture")
    return _within(data, bounds)


def lyrics(source: Source) -> bytes:
    from ister.media.lyrics import read_lyrics

    with source.open() as stream:
        return msgspec.json.encode(read_lyrics(source.path, stream))


def preview(source: Source, position_s: int) -> bytes:
    from ister.media.containers import main_video, open_container
    from ister.media.pictures import encode_picture
    from ister.streaming.hls.making.pictures import convert
    from ister.streaming.hls.making.reading import Reader, decode, undecodable

    with source.open() as stream, open_container(stream) as container:
        if (video := main_video(container)) is None:
            raise NotFoundError("The file has no video.")
        keyframe = islice(Reader(container, video.index).packets(position_s), _PREVIEW_PACKETS)
        if (frame := next(decode(video, keyframe), None)) is None:
            raise undecodable(video)
        size = (frame.width * float(video.sample_aspect_ratio or 1), frame.height)
        shown = size[::-1] if frame.rotation % 180 == 90 else size
        width, height = (max(round(side * PREVIEW_SIDE / max(size) / 2) * 2, 2) for side in shown)
        frame.pts = 0
        return encode_picture(next(convert([frame], (width, height))).to_image()).data


def page_list(source: Source) -> bytes:
    from ister.media.comics import list_pages

    with _open_comic(source) as stream:
        pages = enumerate(list_pages(stream))
    return msgspec.json.encode([{"index": n, "name": p.name, "size": p.size} for n, p in pages])


def archive_page(source: Source, index: int, width: int | None) -> bytes:
    from ister.media.comics import read_page

    with _open_comic(source) as stream:
        page = read_page(stream, index)
    if page is None:
        raise NotFoundError("No such page.")
    return _within(page[1], Bounds(width))


def pdf_page(source: Source, index: int, width: int | None) -> bytes:
    from ister.media.pdf import DEFAULT_PAGE_WIDTH, render_page

    with source.open() as stream:
        page = render_page(stream, index, width or DEFAULT_PAGE_WIDTH)
    if page is None:
        raise NotFoundError("No such page.")
    return page


def entry_sizes(source: Source) -> bytes:
    from ister.media.archives import open_archive

    with source.open() as stream, open_archive(stream) as archive:
        return msgspec.json.encode({name: entry.size for name, entry in archive.entries.items()})


def archive_entry(source: Source, name: str) -> bytes:
    from ister.media.archives import open_archive

    with source.open() as stream, open_archive(stream) as archive:
        entry = archive.find(name)
        data = archive.read(entry) if entry else None
    if data is None:
        raise NotFoundError("The book has no such entry.")
    return data


def _open_comic(source: Source) -> BinaryIO:
    """Open a comic. A remote RAR or 7z is copied once, as each page is read from its start."""
    is_sequential = source.path.lower().endswith((".cbr", ".cb7"))
    return open_copy(source, MAX_COPIED_BYTES) if is_sequential else source.open()


def _within(data: bytes, bounds: Bounds) -> bytes:
    if bounds == AS_IT_IS and picture_type(data):
        return data
    from ister.media.pictures import decode_picture, encode_picture

    pixels = decode_picture(data, bounds.width, bounds.height, keep_alpha=not bounds.jpeg)
    if pixels.mode == "RGBA" and pixels.getchannel("A").getextrema()[0] != 255:
        return encode_picture(pixels, "png").data
    return encode_picture(pixels.convert("RGB")).data
