"""Books, series and authors as entries. A page of them takes the same queries at any size."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from django.utils import timezone

from ister.catalog.models import File, Item
from ister.catalog.queries import metadata
from ister.catalog.queries.items import items_by_id
from ister.catalog.queries.people import authors_of
from ister.catalog.queries.pictures import Artwork, artwork_of
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import files_of
from ister.media.formats import format_of
from ister.opds import atom
from ister.opds.atom import Element, element, link
from ister.playback.reading import Place, started_places
from ister.rest import UserRequest
from ister.storage.names import legible
from ister.streaming.book_pages import reader_format

MAX_NAME_BYTES = 200
_NOT_IN_NAMES = re.compile(r'[\s\x00-\x1f\x7f/\\:*?"<>|]+')  # E-readers have FAT disks.


def section(
    request: UserRequest, title: str, path: str, media_type: str, *more: Element
) -> Element:
    """Make an entry that leads to another feed."""
    # Atom wants content or an alternate link in every entry, and apps list the content.
    leads = link("subsection", path, media_type), element("content", "", type="text")
    return atom.entry(request, path, title, timezone.now(), *leads, *more)


def groups(request: UserRequest, scope: Scope, items: Sequence[Item], path: str) -> list[Element]:
    """Make an entry for each series or author. `path` has a place for its id."""
    artwork = artwork_of(scope, items)
    return [
        section(
            request, one.title, path.format(one.pk), atom.ACQUISITION, *_covers(artwork[one.pk])
        )
        for one in items
    ]


def books(request: UserRequest, scope: Scope, items: Sequence[Item]) -> Iterator[Element]:
    ids = [book.pk for book in items]
    files, artwork = files_of(scope, ids), artwork_of(scope, items)
    authors, places = authors_of(scope, items), started_places(request.user, ids)
    series = items_by_id(scope, {book.parent_id for book in items if book.parent_id})
    described, genres = metadata.metadata_of(scope, ids), metadata.genres_of(ids)
    for book in items:
        title, rows = full_title(book, series.get(book.parent_id or 0)), described[book.pk]
        readable = [file for file in files[book.pk] if reader_format(file)]
        facts = {
            "dc_language": metadata.best(rows, "language"),
            "dc_publisher": metadata.best(rows, "publisher"),
            "dc_issued": book.year,
        }
        yield atom.entry(
            request,
            f"/books/{book.pk}",
            title,
            book.added_at,
            *(element("author", element("name", author.title)) for author in authors[book.pk]),
            *(element(name, str(value)) for name, value in facts.items() if value),
            *(element("category", term=genre, label=genre) for genre in genres.get(book.pk, ())),
            element("content", metadata.best(rows, "description") or "", type="text"),
            *_covers(artwork[book.pk]),
            *(_download(file, file_name(title, authors[book.pk], file)) for file in readable),
            _pages(readable, places.get(book.pk)),
        )


def full_title(book: Item, series: Item | None) -> str:
    """Return a title that tells a volume from those of other series, in a list or on a disk."""
    if series is None:
        return book.title
    number = "" if book.number is None else f"{book.number:02g}"
    volume = (book.details or {}).get("volume")
    if series.title.casefold() in book.title.casefold() and any(map(str.isdigit, book.title)):
        return book.title
    place = " ".join(filter(None, (series.title, volume and f"v{volume}", number)))
    return place if book.title == series.title else f"{place} - {book.title}"


def file_name(title: str, authors: Sequence[Item], file: File) -> str:
    stem = legible(f"{authors[0].title} - {title}" if authors else title)
    short = _NOT_IN_NAMES.sub(" ", stem).encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    return f"{short.strip(' .') or 'Book'}.{file.facts.format}"


def media_type(file: File) -> str:
    """Return a file's type by its content: many a .cbr is a zip."""
    return format_of(f"book.{file.facts.format}").mime_type


def _download(file: File, name: str) -> Element:
    path = f"/files/{file.pk}/{quote(name)}"
    return link("http://opds-spec.org/acquisition", path, media_type(file), length=file.size)


def _covers(artwork: Artwork) -> Iterator[Element]:
    if artwork.cover:
        path = f"/covers/{artwork.cover.id}"
        yield link("http://opds-spec.org/image", path, "image/jpeg")
        yield link("http://opds-spec.org/image/thumbnail", f"{path}/thumbnail", "image/jpeg")


def _pages(files: Sequence[File], place: Place | None) -> Element | None:
    """Make the link of the page streaming extension, whose last page read counts from 1."""
    paged = [file for file in files if reader_format(file) != "EPUB" and file.facts.page_count]
    if not paged:
        return None
    begun = place and place.reading
    file = next((file for file in paged if begun and begun.file_id == file.pk), paged[0])
    index = place.page_in(file) if place else None
    return link(
        "http://vaemendis.net/opds-pse/stream",
        f"/pages/{file.pk}/{{pageNumber}}",
        "image/jpeg",
        pse_count=file.facts.page_count,
        pse_lastRead=None if index is None else index + 1,
        pse_lastReadDate=atom.moment(begun.updated_at) if begun and index is not None else None,
    )
