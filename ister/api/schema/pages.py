"""What the kinds of item share: paged lists, look-ups by id, parents and children."""

from functools import cache
from typing import Any

from django.db.models import QuerySet
from graphene import ID, Argument, Field, Int, ObjectType

from ister.api.engine.batching import batched, referenced
from ister.api.engine.context import Context
from ister.api.engine.declare import field, list_of, query, required
from ister.api.schema.filters import MediaFilterInput
from ister.api.schema.objects import TYPES, SortingEnum, SortingOrder
from ister.catalog import kinds
from ister.catalog.kinds import PLAYABLE_KINDS, ItemKind
from ister.catalog.models import Item
from ister.catalog.queries import paging
from ister.catalog.queries.filters import parse_filter
from ister.catalog.queries.items import find_item, parse_id
from ister.catalog.queries.paging import Page, PageRequest
from ister.catalog.queries.parts import parts_by_whole
from ister.playback.selections import Selection

PAGING = {
    "page": Int(description="From 0."),
    "size": Int(description=f"From 1 to {paging.MAX_PAGE_SIZE}."),
}
LISTING = {
    **PAGING,
    "sorting": Argument(SortingEnum),
    "sorting_order": Argument(SortingOrder),
    "library_id": ID(),
}
FILTERED_LISTING = {**LISTING, "filter": Argument(MediaFilterInput)}
_SMALL_PAGES = dict.fromkeys((ItemKind.MOVIE, ItemKind.SHOW, ItemKind.PERSON), 10)


@cache
def page_type(element: Any) -> Any:
    """Return the type, such as AlbumPage, that shows a `paging.Page` of these elements."""
    members = {name: Int(required=True) for name in ("total_pages", "total_elements")}
    members |= {"number": Int(required=True), "size": Int(required=True)}
    members["content"] = Field(required(list_of(element)))
    return type(f"{element.__name__}Page", (ObjectType,), members)


def optional_id(value: str | None) -> int | None:
    return None if value is None else parse_id(value)


def item_page(
    context: Context,
    kind: ItemKind,
    items: QuerySet[Item],
    page: int | None = None,
    size: int | None = None,
    sorting: kinds.Sorting | None = None,
    sorting_order: kinds.SortingOrder | None = None,
    library_id: str | None = None,
    filter: dict[str, Any] | None = None,
) -> Page[Item]:
    """Answer a query that takes LISTING. `items` must not depend on user state."""
    request = PageRequest.clamped(page, size, _SMALL_PAGES.get(kind, paging.DEFAULT_PAGE_SIZE))
    parsed = None if filter is None else parse_filter(filter, kind)
    selection = Selection(kind, parsed, optional_id(library_id), sorting, sorting_order)
    return selection.page(context.user, context.scope, request, items)


def declare_by_id(*kinds: ItemKind) -> None:
    """Add a query such as `albumById` for each kind."""
    for kind in kinds:

        def by_id(context: Context, id: str | None = None, kind: ItemKind = kind) -> Item | None:
            return find_item(context.scope, id, kind)

        query(TYPES[kind], named=f"{kind}_by_id", id=ID())(by_id)


def declare_media(kind: ItemKind, *owners: Any, by: str = "item_id") -> None:
    """Add a field such as `movie`: the row's item, if it is of that kind and visible."""

    @field(owners, TYPES[kind], named=kind.value)
    @batched
    def media(rows: list[Any], context: Context) -> dict[int, Item]:
        likely = [row for row in rows if _may_be(row, kind)]
        return referenced(context.items.filter(kind=kind), by, likely)


def _may_be(row: object, kind: ItemKind) -> bool:
    """An entry knows its kind, which spares a queue of tracks the search for films."""
    media_type = getattr(row, "media_type", None)
    return media_type not in PLAYABLE_KINDS or media_type == kind


@batched
def parts(wholes: list[Item], context: Context) -> dict[int, list[Item]]:
    return parts_by_whole(context.scope, [whole.pk for whole in wholes], wholes[0].kind)


@batched
def parent(items: list[Item], context: Context) -> dict[int, Item]:
    return referenced(context.items, "parent_id", items)
