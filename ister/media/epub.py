"""What an EPUB's package says, read without any of its chapters or media."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import ebooklib
from ebooklib.epub import EpubReader
from ebooklib.utils import parse_string
from lxml import etree

from ister.media.archives import Archive, ArchiveEntry
from ister.media.facts import Description, UnreadableError
from ister.media.formats import Medium, format_of
from ister.media.markup import mend_xml, parse_xml
from ister.media.opf import PackageFields, describe_package
from ister.media.text import MAX_METADATA_BYTES, metadata_text

CONTAINER = "META-INF/container.xml"
_PICTURE_LINK = re.compile(r"""<(?:\w+:)?(?:img|image)\b[^<>]*?(?:src|href)=["']([^"'<>]+)""")
_NO_PACKAGE = "The EPUB has no readable package file (OPF). Export the book again."


@dataclass(frozen=True, slots=True)
class Package:
    description: Description
    cover: ArchiveEntry | None
    media_overlays: bool
    spine_length: int


class _PackageReader(EpubReader):
    """Reads only the package file. EbookLib's own reader loads every file of a book."""

    def __init__(self, archive: Archive) -> None:
        super().__init__(None)
        self._archive = archive

    def load(self) -> Any:
        self._load_container()
        self._load_opf_file()
        return self.book

    def _load_container(self) -> None:
        """Take the first package, which is the default one. EbookLib takes the last."""
        container = parse_string(self.read_file(CONTAINER))
        listed = container.find(".//{*}rootfile[@media-type='application/oebps-package+xml']")
        self.opf_file = listed.get("full-path")
        self.opf_dir = posixpath.dirname(self.opf_file)

    def read_file(self, name: str) -> bytes:
        if name not in (CONTAINER, self.opf_file):
            return b""
        entry = self._archive.find(unquote(name))
        if entry is None:
            raise UnreadableError(_NO_PACKAGE)
        if (root := parse_xml(self._archive.read(entry, MAX_METADATA_BYTES))) is not None:
            return bytes(etree.tostring(root))
        return mend_xml(self.text_of(entry))[0].strip().encode()

    def text_of(self, entry: ArchiveEntry) -> str:
        return metadata_text(self._archive.read(entry, MAX_METADATA_BYTES))

    def find(self, path: str, folder: str | None = None) -> ArchiveEntry | None:
        joined = posixpath.join(self.opf_dir if folder is None else folder, path)
        return self._archive.find(joined)

    def _parse_ncx(self, *_: object, **__: object) -> None:
        """Skip the table of contents, which is not used."""

    _parse_nav = _parse_ncx

    def _load_spine(self) -> None:
        spine = self.container.find("{*}spine")
        self.book.spine = [item.get("idref") for item in spine.iterfind("{*}itemref")]


def is_epub(archive: Archive) -> bool:
    return any(name.lower() == CONTAINER.lower() for name in archive.entries)


def read_package(archive: Archive) -> Package:
    reader = _PackageReader(archive)
    try:
        book = reader.load()
    except (AttributeError, TypeError, KeyError, SyntaxError) as error:
        raise UnreadableError(_NO_PACKAGE) from error
    pictures = (entry for entry in _cover_candidates(reader) if _is_picture(entry))
    overlays = (reader.find(item.file_name) for item in book.get_items_of_type(ebooklib.ITEM_SMIL))
    description = describe_package(reader.container.getroot())
    return Package(description, next(pictures, None), any(overlays), len(book.spine))


def _is_picture(entry: ArchiveEntry | None) -> bool:
    if entry is None or not entry.size:
        return False
    return format_of(entry.name).medium == Medium.IMAGE or is_svg(entry.name)


def is_svg(name: str) -> bool:
    return name.lower().endswith(".svg")


def _cover_candidates(reader: _PackageReader) -> Iterator[ArchiveEntry | None]:
    """Yield what might be the cover, from the surest to a mere picture in the book."""
    book = reader.book
    paths = {item.id: item.file_name for item in book.items}
    for item in reader.container.iterfind(".//{*}item[@properties]"):
        if "cover-image" in item.get("properties").split():
            yield from _pictures_on(reader, item.get("href", ""))
    pages = [link["href"] or "" for link in book.guide if link["type"] == "cover"]
    if named := PackageFields(reader.container.getroot()).named("cover"):
        path = paths.get(named, unquote(named))
        if not is_svg(path):
            yield from (reader.find(path), reader.find(path, ""))
        pages.insert(0, path)
    for page in pages[:2]:
        yield from _pictures_on(reader, page)
    # An SVG that nothing calls the cover is most often an ornament or a formula.
    others = {id_: path for id_, path in paths.items() if not is_svg(path)}
    for id_, path in others.items():
        if re.search(r"(?<!back)(?<!back[-_ ])cover", f"{id_} {path}", re.IGNORECASE):
            yield reader.find(path)
    if book.spine:
        yield from _pictures_on(reader, paths.get(book.spine[0], ""))
    yield from map(reader.find, others.values())


def _pictures_on(reader: _PackageReader, path: str) -> Iterator[ArchiveEntry | None]:
    """Yield a file and the picture that it shows, which comes first if an SVG only frames it."""
    page = reader.find(unquote(path).partition("#")[0])
    if page and not is_svg(page.name):
        yield page
    if page and page.size <= MAX_METADATA_BYTES:
        try:
            link = _PICTURE_LINK.search(reader.text_of(page))
        except UnreadableError:
            return  # A protected book's pages are not text.
        if link:
            yield reader.find(unquote(link[1]), posixpath.dirname(page.name))
    yield page
