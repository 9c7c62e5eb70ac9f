"""Finding items, and sorting lists of them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypeVar

from django.db.models import F, Model, OuterRef, Q, QuerySet, Subquery

from ister.catalog.kinds import KINDS, ItemKind, Sorting, SortingOrder
from ister.catalog.models import Item, Metadata
from ister.catalog.queries.scope import Scope
from ister.db.instances import instances
from ister.errors import NotFoundError

Row = TypeVar("Row", bound=Model)
_MAX_ID = 2**63 - 1
_COLUMNS = {
    Sorting.DATE_CREATED: "added_at",
    Sorting.NAME: "sort_name",
    Sorting.RELEASE_YEAR: "year",
}


def parse_id(value: object) -> int:
    """Return an id that a client sent; for any other text, 0, which no row has."""
    text = str(value)
    valid = text.isascii() and text.isdigit() and len(text) < 20 and int(text) <= _MAX_ID
    return int(text) if valid else 0


def find_item(scope: Scope, item_id: object, kind: str | None = None, *related: str) -> Item | None:
    """Return the visible item or person that a client named, with its `related` rows."""
    seen = scope.shows_person() if kind in (None, ItemKind.PERSON) else scope.shows_item()
    items = Item.objects.filter(seen, Q(kind=kind) if kind else Q(), pk=parse_id(item_id))
    return (items.select_related(*related) if related else items).first()


def get_item(scope: Scope, item_id: object, kind: str | None = None, *related: str) -> Item:
    """Like `find_item`, but raise NotFoundError where there is none."""
    if item := find_item(scope, item_id, kind, *related):
        return item
    raise NotFoundError(f"No such {(kind or 'item').replace('_', ' ')}.")


def items_by_id(scope: Scope, item_ids: Iterable[int]) -> dict[int, Item]:
    wanted = list(item_ids)
    return {i.pk: i for i in instances(scope.items().filter(pk__among=wanted))} if wanted else {}


def grouped_by(rows: QuerySet[Row], by: str, ids: Iterable[int]) -> dict[int, list[Row]]:
    """Return the rows whose lookup `by` is one of the ids, in their order, by that id."""
    groups: dict[int, list[Row]] = defaultdict(list)
    if wanted := list(ids):
        owned: QuerySet[Any] = rows.annotate(owner_id=F(by))
        for row in instances(owned.filter(owner_id__among=wanted)):
            groups[row.owner_id].append(row)
    return groups


def listed(
    items: QuerySet[Item],
    kind: ItemKind,
    library_id: int | None = None,
    sorting: Sorting | None = None,
    order: SortingOrder | None = None,
) -> QuerySet[Item]:
    """Narrow and sort the `items` that someone sees. Ties sort by id."""
    items = items.filter(kind=kind)
    if library_id is not None:
        items = items.filter(library=library_id)
    usual = KINDS[kind].sorting
    sorting = sorting or usual
    descending = order == SortingOrder.DESCENDING if order else usual == Sorting.DATE_CREATED
    if sorting == Sorting.RELEASE_YEAR and kind == ItemKind.EPISODE:
        dated = Metadata.objects.filter(item=OuterRef("pk"), released__gt="")
        aired = Subquery(dated.order_by("origin", "pk").values("released")[:1])
        by_date = aired.desc(nulls_last=True) if descending else aired.asc(nulls_first=True)
        return items.order_by(by_date, "pk")
    column = F(_COLUMNS[sorting])
    return items.order_by(column.desc() if descending else column.asc(), "pk")
