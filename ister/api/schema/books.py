"""Books, comics, their series and the chapters of audiobooks."""

from typing import Any

from graphene import ID, Int

from ister.api.engine.batching import Batched, batched
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, field, list_of, query, required
from ister.api.schema.objects import Book, Chapter, Image, MediaFile, Person, Series
from ister.api.schema.pages import LISTING, declare_by_id, item_page, page_type, parent, parts
from ister.api.schema.people import person_or_null, person_or_unknown
from ister.catalog import models
from ister.catalog.kinds import CreditType, ItemKind
from ister.catalog.models import File, Item
from ister.catalog.queries.items import parse_id
from ister.catalog.queries.paging import Page
from ister.catalog.queries.people import authors_of, works_by_person, works_of
from ister.catalog.queries.pictures import artwork_of, images_by_id
from ister.catalog.queries.stretches import files_of
from ister.media.formats import Medium

declare_by_id(ItemKind.BOOK, ItemKind.SERIES, ItemKind.CHAPTER)
_authors = Batched(lambda books, context: authors_of(context.scope, books))
add_field(Book, "author", Person, _authors.each(lambda people: people[0] if people else None))
add_field(Book, "authors", required(list_of(Person)), _authors, "Or a comic's writers.")
add_field(Series, "author", Person, person_or_null)
add_field(Chapter, "author", required(Person), person_or_unknown)
add_field(Book, "series", Series, parent)
add_field(Chapter, "book", required(Book), parent)
add_field(Book, "chapters", list_of(Chapter), parts)
add_field(Series, "books", required(list_of(Book)), parts)


@query(page_type(Book), author_id=ID(), **LISTING)
def books(context: Context, author_id: str | None = None, **listing: Any) -> Page[Item]:
    items = context.items
    if author_id is not None:
        items = works_of(context.scope, parse_id(author_id), [CreditType.AUTHOR])
    return item_page(context, ItemKind.BOOK, items, **listing)


@query(page_type(Series), **LISTING)
def series(context: Context, **listing: Any) -> Page[Item]:
    return item_page(context, ItemKind.SERIES, context.items, **listing)


@field(Book, list_of(MediaFile))
@batched
def epub_files(books: list[Item], context: Context) -> dict[int, list[File]]:
    """Every file to read: EPUB, PDF or an archive of pages."""
    files = files_of(context.scope, [book.pk for book in books])
    return {pk: [file for file in files[pk] if file.medium == Medium.DOCUMENT] for pk in files}


add_field(
    Book,
    "volume",
    Int,
    lambda book, _: (book.details or {}).get("volume"),
    "The volume that a comic's chapter or issue is in.",
)


@field(Person, list_of(Book), named="books")
@batched
def books_of_author(people: list[Item], context: Context) -> dict[int, list[Item]]:
    """The oldest first, with those that they wrote with others."""
    author_ids = [person.pk for person in people]
    return works_by_person(context.scope, author_ids, ItemKind.BOOK, [CreditType.AUTHOR])


@field(Series, Image)
@batched
def cover(series: list[Item], context: Context) -> dict[int, models.Image]:
    """Its own, or else that of its first book that has one."""
    covers = {
        pk: art.cover.id for pk, art in artwork_of(context.scope, series).items() if art.cover
    }
    images = images_by_id(covers.values())
    return {pk: images[image_id] for pk, image_id in covers.items() if image_id in images}
