"""What an EPUB's package says, read without any of its chapters or media."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import ebooklib
from ebooklib.epub import NAMESPACES, EpubReader

from ister.media.archives import Archive, ArchiveEntry
from ister.media.facts import Description, UnreadableError
from ister.media.formats import Medium, format_of
from ister.media.languages import language_code
from ister.media.markup import mend_xml, plain_text
from ister.media.text import MAX_METADATA_BYTES, clean_text, decode_text, distinct
from ister.media.values import parse_date, parse_decimal, parse_isbn

CONTAINER = "META-INF/container.xml"
_RIGHT_TO_LEFT = {"rtl": True, "ltr": False}
_PICTURE_LINK = re.compile(r"""<(?:\w+:)?(?:img|image)\b[^<>]*?(?:src|href)=["']([^"'<>]+)""")
_NO_PACKAGE = "The EPUB has no readable package file (OPF). Export the book again."

Field = tuple[str, dict[str, str]]  # An element's text and attributes.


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

    def read_file(self, name: str) -> bytes:
        if name not in (CONTAINER, self.opf_file):
            return b""
        entry = self._archive.find(unquote(name))
        if entry is None:
            raise UnreadableError(_NO_PACKAGE)
        return mend_xml(self.text_of(entry))[0].strip().encode()

    def text_of(self, entry: ArchiveEntry) -> str:
        return decode_text(self._archive.read(entry, MAX_METADATA_BYTES))

    def find(self, path: str, folder: str | None = None) -> ArchiveEntry | None:
        joined = posixpath.join(self.opf_dir if folder is None else folder, path)
        return self._archive.find(joined)

    def _parse_ncx(self, *_: object, **__: object) -> None:
        """Skip the table of contents, which is not used."""

    _parse_nav = _parse_ncx

    def _load_spine(self) -> None:
        spine = self.container.find("{*}spine")
        self.book.spine = [item.get("idref") for item in spine.iterfind("{*}itemref")]
        self.book.direction = spine.get("page-progression-direction")


def is_epub(archive: Archive) -> bool:
    return any(name.lower() == CONTAINER.lower() for name in archive.entries)


def read_package(archive: Archive) -> Package:
    reader = _PackageReader(archive)
    try:
        book = reader.load()
    except (AttributeError, TypeError, KeyError, SyntaxError) as error:
        raise UnreadableError(_NO_PACKAGE) from error
    metas = _fields(book, "OPF", "meta")
    pictures = (entry for entry in _cover_candidates(reader, metas) if _is_picture(entry))
    overlays = (reader.find(item.file_name) for item in book.get_items_of_type(ebooklib.ITEM_SMIL))
    return Package(_describe(book, metas), next(pictures, None), any(overlays), len(book.spine))


def _fields(book: Any, namespace: str, name: str) -> list[Field]:
    by_name = book.metadata.get(NAMESPACES[namespace], {})
    return [
        (clean_text(text) or "", {key.rpartition("}")[2]: v for key, v in attributes.items()})
        for text, attributes in by_name.get(name) or by_name.get(name.title(), ())
    ]


def _named(metas: list[Field], name: str) -> str | None:
    """Return the value of a meta element in the form of EPUB 2 or of EPUB 3."""
    for text, attributes in metas:
        if name in (attributes.get("name"), attributes.get("property")):
            return clean_text(attributes.get("content", text))
    return None


def _describe(book: Any, metas: list[Field]) -> Description:
    refinements: dict[str, dict[str, str]] = {}
    for text, attributes in metas:
        if target := attributes.get("refines", "").removeprefix("#"):
            refinements.setdefault(target, {})[attributes.get("property", "")] = text

    def refined(fields: list[Field]) -> list[Field]:
        return [
            (text, own | refinements.get(own.get("id", ""), {})) for text, own in fields if text
        ]

    def texts(name: str, attribute: str = "", *wanted: str) -> tuple[str, ...]:
        """Return the texts whose `attribute` is absent or has a wanted value."""
        fields = refined(_fields(book, "DC", name))
        found = distinct(text for text, own in fields if own.get(attribute) in (None, *wanted))
        return tuple(text for text in found if text != "Unknown")  # calibre's word for no value.

    series, series_index = _named(metas, "calibre:series"), _named(metas, "calibre:series_index")
    for text, own in refined(metas):
        is_series = own.get("collection-type", "series") == "series" and "refines" not in own
        if not series and own.get("property") == "belongs-to-collection" and is_series:
            series, series_index = text, own.get("group-position")
    dates = texts("date", "event", "publication", "original-publication")
    isbn = next(filter(None, map(parse_isbn, texts("identifier"))), None)
    title = next(iter(texts("title", "title-type", "main") or texts("title")), None)
    return Description(
        title=title and " ".join(title.split()),
        text=plain_text(next(iter(texts("description")), None)),
        released=next(filter(None, map(parse_date, dates)), None),
        language=next(filter(None, map(language_code, texts("language"))), None),
        genres=texts("subject"),
        authors=texts("creator", "role", "aut"),
        series=series,
        series_index=parse_decimal(series_index) if series else None,
        right_to_left=_RIGHT_TO_LEFT.get(book.direction),
        ids={"isbn": isbn} if isbn else {},
    )


def _is_picture(entry: ArchiveEntry | None) -> bool:
    return entry is not None and entry.size > 0 and format_of(entry.name).medium == Medium.IMAGE


def _cover_candidates(reader: _PackageReader, metas: list[Field]) -> Iterator[ArchiveEntry | None]:
    """Yield what might be the cover, from the surest to a mere picture in the book."""
    book = reader.book
    paths = {item.id: item.file_name for item in book.items}
    for item in reader.container.iterfind(".//{*}item[@properties]"):
        if "cover-image" in item.get("properties").split():
            yield reader.find(unquote(item.get("href", "")))
    pages = [link["href"] or "" for link in book.guide if link["type"] == "cover"]
    if named := _named(metas, "cover"):
        path = paths.get(named, unquote(named))
        yield from (reader.find(path), reader.find(path, ""))
        pages.insert(0, path)
    for page in pages[:2]:
        yield from _pictures_on(reader, page)
    for id_, path in paths.items():
        if re.search(r"(?<!back)(?<!back[-_ ])cover", f"{id_} {path}", re.IGNORECASE):
            yield reader.find(path)
    if book.spine:
        yield from _pictures_on(reader, paths.get(book.spine[0], ""))
    yield from map(reader.find, paths.values())


def _pictures_on(reader: _PackageReader, path: str) -> Iterator[ArchiveEntry | None]:
    page = reader.find(unquote(path).partition("#")[0])
    yield page
    if page and page.size <= MAX_METADATA_BYTES:
        try:
            link = _PICTURE_LINK.search(reader.text_of(page))
        except UnreadableError:
            return  # A protected book's pages are not text.
        if link:
            yield reader.find(unquote(link[1]), posixpath.dirname(page.name))
