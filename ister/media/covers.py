"""The cover that a file carries inside it."""

from typing import BinaryIO

from ister.media.formats import Medium, format_of
from ister.media.streams import decoding

DRAWN_COVER_WIDTH = 1280
_DAMAGED = "The file's cover cannot be read. Copy the file again, or put a picture beside it."


def read_cover(name: str, stream: BinaryIO) -> bytes | None:
    """Return the picture's bytes as they are stored, or None if the file has no cover.

    A PDF's page or an SVG is drawn as a JPEG.
    Raises UnreadableError for bad content and OSError for an outage.
    """
    medium = format_of(name).medium
    with decoding(stream, _DAMAGED) as watched:
        if medium == Medium.AUDIO:
            return _tagged_cover(watched) or _attached_cover(watched)
        if medium == Medium.VIDEO:
            return _attached_cover(watched)
        return _document_cover(watched)


def _tagged_cover(stream: BinaryIO) -> bytes | None:
    from mutagen import MutagenError

    from ister.media.audio_tags import front_picture, load_by_content

    try:
        file = load_by_content(stream)
    except MutagenError:
        return None
    return None if file is None else front_picture(file.tags, getattr(file, "pictures", ()))


def _attached_cover(stream: BinaryIO) -> bytes | None:
    from av.stream import Disposition

    from ister.media.containers import HEADER_ONLY, open_container

    with open_container(stream, options=HEADER_ONLY) as container:
        pictures = [p for p in container.streams.video if p.disposition & Disposition.attached_pic]
        if not pictures:
            return None
        # Matroska also names cover_land and small_cover.
        best = min(pictures, key=lambda p: not p.metadata.get("filename", "").startswith("cover."))
        return bytes(next(container.demux(best))) or None


def _document_cover(stream: BinaryIO) -> bytes | None:
    from ister.media import comics, epub, pdf
    from ister.media.archives import open_archive

    if pdf.is_pdf(stream):
        return pdf.render_page(stream, 0, DRAWN_COVER_WIDTH)
    with open_archive(stream) as archive:
        is_book = epub.is_epub(archive)
        entry = epub.read_package(archive).cover if is_book else comics.cover_of(archive)
        if entry and epub.is_svg(entry.name):
            return pdf.render_svg(archive.read(entry), DRAWN_COVER_WIDTH)
        return archive.read(entry) if entry else None
