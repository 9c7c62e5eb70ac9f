"""What the kinds of item share: paged lists, look-ups by id, parents and children."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from django.db.models import QuerySet
from graphene import ID, Argument, Field, Int, ObjectType

from ister.accounts.visibility import parse_id
from ister.api.engine.batching import batched, referenced
from ister.api.engine.context import Context
from ister.api.engine.declare import list_of, query, required
from ister.api.schema.filters import MediaFilterInput
from ister.api.schema.objects import TYPES, SortingEnum, SortingOrder
from ister.catalog import listing
from ister.catalog.kinds import ItemKind
from ister.catalog.listing import Page, PageRequest
from ister.catalog.models import Item
from ister.db.instances import instances
from ister.playback.filters import parse_filter
from ister.playback.selections import Selection

PAGING = {
    "page": Int(description="From 0."),
    "size": Int(description=f"From 1 to {listing.MAX_PAGE_SIZE}."),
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
    """Return the type, such as AlbumPage, that shows a `listing.Page` of these elements."""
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
    sorting: listing.Sorting | None = None,
    sorting_order: listing.SortingOrder | None = None,
    library_id: str | None = None,
    filter: dict[str, Any] | None = None,
) -> Page[Item]:
    """Answer a query that takes LISTING. `items` must not depend on user state."""
    request = PageRequest.clamped(page, size, _SMALL_PAGES.get(kind, listing.DEFAULT_PAGE_SIZE))
    parsed = None if filter is None else parse_filter(filter, kind)
    selection = Selection(kind, parsed, optional_id(library_id), sorting, sorting_order)
    return selection.page(context.user, context.libraries.values(), request, items)


def items_by_id(context: Context, item_ids: Iterable[int]) -> dict[int, Item]:
    wanted = list(item_ids)
    return {i.pk: i for i in instances(context.items.filter(pk__among=wanted))} if wanted else {}


def find(context: Context, kind: ItemKind, item_id: object) -> Item | None:
    """Return the visible item of this kind that a client named."""
    return context.items.filter(kind=kind, pk=parse_id(item_id)).first()


def declare_by_id(*kinds: ItemKind) -> None:
    """Add a query such as `albumById` for each kind."""
    for kind in kinds:

        def by_id(context: Context, id: str | None = None, kind: ItemKind = kind) -> Item | None:
            return find(context, kind, id)

        query(TYPES[kind], named=f"{kind}_by_id", id=ID())(by_id)


def children(context: Context) -> QuerySet[Item]:
    """Return visible items in the order in which their parent holds them."""
    return context.items.order_by(*listing.IN_PARENT)


@batched
def parent(items: list[Item], context: Context) -> dict[int, Item]:
    return referenced(context.items, "parent_id", items)
