"""An item's parts, in the one order that every interface shows and plays them in."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import F, QuerySet

from ister.catalog.kinds import KINDS, PLAYABLE_KINDS, ItemKind, ancestors_of
from ister.catalog.models import Item
from ister.catalog.queries.items import by_owner, owned_by, parse_id
from ister.catalog.queries.scope import Scope
from ister.db import bulk
from ister.db.prepared import prepared
from ister.errors import NotFoundError

BY_NUMBER = ("season", "disc", F("number").asc(nulls_last=True), "sort_name", "pk")
_BY_AGE = ("-added_at", "-pk")


def part_order(whole_kind: str) -> tuple[Any, ...]:
    """Return the `order_by` arguments for whatever is below an item of this kind."""
    return _BY_AGE if KINDS[whole_kind].newest_part_first else BY_NUMBER


def path_up(kind: str, whole_kind: str) -> str:
    """Return the lookup from an item to the one that holds it, such as "parent__parent"."""
    steps = [kind, *ancestors_of(kind)].index(whole_kind)
    return "__".join(["parent"] * steps) or "pk"


def parts_of(scope: Scope, whole_id: int, whole_kind: str) -> QuerySet[Item]:
    """Return one item's visible parts, to be paged."""
    return scope.items().filter(parent=whole_id).order_by(*part_order(whole_kind))


def whole_and_parts(scope: Scope, whole_id: object, kind: str) -> tuple[Item, list[Item]]:
    """Return the item that a client named and its parts, in one query."""
    pk = parse_id(whole_id)
    found = {item.pk: item for item in _with_parts([pk], scope, kind)}
    if pk not in found:
        raise NotFoundError(f"No such {KINDS[kind].noun}.")
    return found.pop(pk), list(found.values())


@prepared
def _with_parts(whole_ids: Iterable[int], scope: Scope, kind: str) -> QuerySet[Item]:
    wholes = Item.objects.filter(pk__among=whole_ids, kind=kind).values("pk")
    parts = Item.objects.filter(parent__among=whole_ids).values("pk")
    return scope.items().filter(pk__in=wholes.union(parts, all=True)).order_by(*part_order(kind))


def parts_by_whole(
    scope: Scope, whole_ids: Iterable[int], whole_kind: str, kind: str | None = None
) -> dict[int, list[Item]]:
    """Return each item's parts or, given a `kind`, what it holds of that kind at any depth."""
    path = path_up(kind, whole_kind) if kind else "parent"
    return by_owner(_parts(whole_ids, scope, whole_kind, path), f"{path}_id")


@prepared
def _parts(ids: Iterable[int], scope: Scope, whole_kind: str, path: str) -> QuerySet[Item]:
    parts = scope.items().order_by(f"{path}_id", *part_order(whole_kind))  # Many short sorts.
    if path != "parent":  # Without this filter it is an outer join, and SQLite reads every item.
        parts = parts.filter(**{f"{path}__among": ids})
    return owned_by(parts, f"{path}_id", ids)


def playable_ids(scope: Scope, whole_ids: Iterable[int], whole_kind: str) -> dict[int, list[int]]:
    """Return the ids of what each item plays, in order. A show's specials come last."""
    found: dict[int, list[int]] = defaultdict(list)
    for kind in PLAYABLE_KINDS:
        if whole_kind in (kind, *ancestors_of(kind)):
            path = path_up(kind, whole_kind)
            leaves = scope.items().order_by(*part_order(whole_kind))
            rows = bulk.select(leaves, path, whole_ids, path, "pk", "season")
            if kind == ItemKind.EPISODE:
                rows.sort(key=lambda row: row[2] == 0)
            for whole_id, pk, _ in rows:
                found[whole_id].append(pk)
    return found
