"""Books, comics, their series and the chapters of audiobooks."""

from typing import Any

from django.db.models import F
from graphene import ID

from ister.accounts.related_visibility import images_of_visible_items
from ister.api.engine.batching import batched, grouped, sliced
from ister.api.engine.context import Context
from ister.api.engine.declare import field, list_of, query, required
from ister.api.schema.media_files import linked_files
from ister.api.schema.objects import Book, Chapter, Image, MediaFile, Person, Series
from ister.api.schema.pages import LISTING, children, declare_by_id, item_page, page_type, parent
from ister.api.schema.people import person_or_null, person_or_unknown, works_of
from ister.catalog import models
from ister.catalog.kinds import CreditType, ImageType, ItemKind
from ister.catalog.listing import Page
from ister.catalog.models import File, Item
from ister.media.formats import Medium

declare_by_id(ItemKind.BOOK, ItemKind.SERIES, ItemKind.CHAPTER)
field((Book, Series), Person, named="author")(person_or_null)
field(Chapter, required(Person), named="author")(person_or_unknown)
field(Book, Series, named="series")(parent)
field(Chapter, required(Book), named="book")(parent)


@query(page_type(Book), author_id=ID(), **LISTING)
def books(context: Context, author_id: str | None = None, **listing: Any) -> Page[Item]:
    items = context.items if author_id is None else works_of(context, author_id, CreditType.AUTHOR)
    return item_page(context, ItemKind.BOOK, items, **listing)


@query(page_type(Series), **LISTING)
def series(context: Context, **listing: Any) -> Page[Item]:
    return item_page(context, ItemKind.SERIES, context.items, **listing)


@field(Book, list_of(Chapter), named="chapters")
@field(Series, required(list_of(Book)), named="books")
@batched
def parts(wholes: list[Item], context: Context) -> dict[int, list[Item]]:
    return grouped(children(context), "parent_id", wholes)


@field(Book, list_of(MediaFile))
@batched
def epub_files(books: list[Item], context: Context) -> dict[int, list[File]]:
    """Every file to read: EPUB, PDF or an archive of pages."""
    return grouped(linked_files(context).filter(medium=Medium.DOCUMENT), "links__item_id", books)


@field(Person, list_of(Book), named="books")
@batched
def books_of_author(people: list[Item], context: Context) -> dict[int, list[Item]]:
    """The oldest first, with those that they wrote with others."""
    written = context.items.filter(kind=ItemKind.BOOK)
    own = grouped(written, "person_id", people)
    shared = grouped(written.filter(credits__type=CreditType.AUTHOR), "credits__person_id", people)
    return {
        key: sorted({*own[key], *shared[key]}, key=lambda b: (b.year, b.sort_name, b.pk))
        for key in {*own, *shared}
    }


@field(Series, Image)
@batched
def cover(series: list[Item], context: Context) -> dict[int, models.Image]:
    """Its own, or else that of its first book that has one."""
    covers = images_of_visible_items(context.user).filter(type=ImageType.COVER)
    own = grouped(covers, "item_id", series)
    place = F("item__number").asc(nulls_last=True)
    of_books = covers.filter(item__visible=True).order_by(
        place, "item__sort_name", *covers.query.order_by
    )
    without = [one for one in series if one.pk not in own]
    found = sliced(of_books, "item__parent_id", without, 0, 1) | own
    return {series_id: images[0] for series_id, images in found.items()}
