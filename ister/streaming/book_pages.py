"""The pages and entries of books and comics. Only decoder processes parse their files."""

from functools import partial
from hashlib import blake2b
from typing import Any

import msgspec

from ister.catalog.models import File
from ister.catalog.sources import source_of
from ister.catalog.stores import derived_path
from ister.errors import NotFoundError
from ister.media.formats import extension_of, format_of
from ister.net.payload import Payload
from ister.streaming import extract, on_demand

# The player reads every archive page by page through the server, and calls that CBZ.
_READER_FORMATS = {"epub": "EPUB", "pdf": "PDF", "cbz": "CBZ", "cbr": "CBZ", "cb7": "CBZ"}
_ENTRY_TYPES = {
    "xhtml": "application/xhtml+xml",
    "html": "text/html",
    "htm": "text/html",
    "css": "text/css",
    "svg": "image/svg+xml",
    "xml": "application/xml",
    "opf": "application/oebps-package+xml",
    "ncx": "application/x-dtbncx+xml",
    "smil": "application/smil+xml",
    "txt": "text/plain",
    "js": "text/plain",  # So that no page of ours can be made to run it.
    **{font: f"font/{font}" for font in ("ttf", "otf", "woff", "woff2")},
}


def reader_format(file: File) -> str | None:
    """Return EPUB, PDF or CBZ, by the file's content; None for any other file."""
    return _READER_FORMATS.get(file.facts.format or "")


def pages(file: File) -> list[dict[str, Any]]:
    """Return the index, name and size of each page of an archive; nothing for other formats."""
    if reader_format(file) != "CBZ":
        return []
    make = partial(extract.page_list, source_of(file))
    with on_demand.derived(_path("pages", file, ".json"), make).open() as stream:
        return msgspec.json.decode(stream.read())


def page_payload(file: File, index: int, width: int | None, *, jpeg: bool = False) -> Payload:
    """Return a page, from 0. With `jpeg` it is a JPEG, whatever the archive holds."""
    cut = {"CBZ": extract.archive_page, "PDF": extract.pdf_page}.get(reader_format(file) or "")
    if cut is None or index >= (file.facts.page_count or 0):
        raise NotFoundError("No such page.")
    make = partial(cut, source_of(file), index, width)
    path = _path("pages", file, f"-{index}-{width or 0}")
    page = on_demand.derived(path, make)
    if jpeg and on_demand.picture_type_of(page) != "image/jpeg":
        convert = partial(extract.picture, page, False, extract.Bounds(jpeg=True))
        page = on_demand.derived(f"{path}.jpg", convert)
    return on_demand.payload_of(page)


def entry_sizes_payload(file: File) -> Payload:
    """Return the size of each file in an EPUB, as JSON. A reader weighs the chapters by it."""
    _check_is_epub(file)
    make = partial(extract.entry_sizes, source_of(file))
    listed = on_demand.derived(_path("entries", file, ".json"), make)
    return on_demand.payload_of(listed, "application/json")


def entry_payload(file: File, name: str) -> Payload:
    """Return a file in an EPUB. It is unpacked once, so that ranges of it are cheap."""
    _check_is_epub(file)
    digest = blake2b(name.encode(), digest_size=16).hexdigest()
    make = partial(extract.archive_entry, source_of(file), name)
    content_type = _ENTRY_TYPES.get(extension_of(name)) or format_of(name).mime_type
    unpacked = on_demand.derived(_path("entries", file, f"-{digest}"), make)
    return on_demand.payload_of(unpacked, content_type)


def _check_is_epub(file: File) -> None:
    if reader_format(file) != "EPUB":
        raise NotFoundError("The file is not an EPUB.")


def _path(family: str, file: File, suffix: str) -> str:
    return derived_path(family, file.pk, file.revision, suffix)
