"""Finding items by their ids."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from django.db.models import F, Model, Q, QuerySet

from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item
from ister.catalog.queries.scope import Scope
from ister.db.instances import instances
from ister.db.prepared import prepared
from ister.errors import NotFoundError

Row = TypeVar("Row", bound=Model)
_MAX_ID = 2**63 - 1


def parse_id(value: object) -> int:
    """Return an id that a client sent; for any other text, 0, which no row has."""
    text = str(value)
    valid = text.isascii() and text.isdigit() and len(text) < 20 and int(text) <= _MAX_ID
    return int(text) if valid else 0


def get_row(rows: QuerySet[Row], row_id: object, missing: str) -> Row:
    """Return the row that a client named, or raise NotFoundError with the message `missing`."""
    if row := rows.filter(pk=parse_id(row_id)).first():
        return row
    raise NotFoundError(missing)


def find_item(scope: Scope, item_id: object, kind: str | None = None, *related: str) -> Item | None:
    """Return the visible item or person that a client named, with its `related` rows."""
    seen = scope.shows_person() if kind in (None, ItemKind.PERSON) else scope.shows_item()
    items = Item.objects.filter(seen, Q(kind=kind) if kind else Q(), pk=parse_id(item_id))
    found = (items.select_related(*related) if related else items).first()
    if found is None and kind in (None, ItemKind.PERSON):
        # The id of a person who was merged with another leads to them.
        merged = Item.objects.filter(pk=parse_id(item_id), kind=ItemKind.PERSON, visible=False)
        for successor_id in merged.filter(successor__visible=True).values_list(
            "successor", flat=True
        ):
            return find_item(scope, successor_id, kind, *related)
    return found


def get_item(scope: Scope, item_id: object, kind: str | None = None, *related: str) -> Item:
    """Like `find_item`, but raise NotFoundError where there is none."""
    if item := find_item(scope, item_id, kind, *related):
        return item
    raise NotFoundError(f"No such {(kind or 'item').replace('_', ' ')}.")


def items_by_id(scope: Scope, item_ids: Iterable[int]) -> dict[int, Item]:
    return {item.pk: item for item in _items(item_ids, scope)}


def items_in_order(scope: Scope, item_ids: Sequence[int]) -> list[Item]:
    """Return the visible ones of these items, in the order of the ids."""
    found = items_by_id(scope, item_ids)
    return [found[pk] for pk in item_ids if pk in found]


@prepared
def _items(item_ids: Iterable[int], scope: Scope) -> QuerySet[Item]:
    return scope.items().filter(pk__among=item_ids)


def grouped_by(rows: QuerySet[Row], by: str, ids: Iterable[int]) -> dict[int, list[Row]]:
    """Return the rows whose lookup `by` is one of the ids, in their order, by that id."""
    wanted = list(ids)
    return by_owner(instances(owned_by(rows, by, wanted)) if wanted else [], by)


def owned_by(rows: QuerySet[Row], by: str, ids: Iterable[int]) -> QuerySet[Row]:
    """Return the query of `grouped_by`, for one that is `prepared`."""
    owned: QuerySet[Any] = rows
    if by not in {field.attname for field in rows.model._meta.concrete_fields}:
        owned, by = rows.annotate(owner_id=F(by)), "owner_id"
    return owned.filter(**{f"{by}__among": ids})


def by_owner(rows: list[Row], by: str) -> dict[int, list[Row]]:
    """Group the rows that `owned_by` found."""
    groups: dict[int, list[Row]] = defaultdict(list)
    name = by if rows and by in vars(rows[0]) else "owner_id"
    for row in rows:
        groups[row.__dict__[name]].append(row)
    return groups
