"""Gives each planned item its row: the one with its key, one that it takes over, or a new one."""

from collections.abc import Collection
from itertools import groupby
from typing import Any, NamedTuple

from ister.catalog.identity import item_key, sort_key
from ister.catalog.kinds import KINDS, ItemKind, ancestors_of
from ister.catalog.models import Item
from ister.db import bulk
from scanning.register import lineage
from scanning.register.plan import Plan, PlannedItem

# An item's key and columns hold the ids of items in earlier generations.
_GENERATION = {kind: len(ancestors_of(kind)) for kind in KINDS} | {ItemKind.PERSON: -1}


class Row(NamedTuple):
    key: str
    library_id: int | None
    name: str
    parent_id: int | None
    person_id: int | None
    stated_year: int | None
    season: int | None
    disc: int
    number: float | None
    details: Any
    visible: bool
    successor_id: int | None


class ItemWriter:
    def __init__(
        self, library_id: int, file_ids: Collection[int], former: dict[PlannedItem, list[int]]
    ) -> None:
        self._library_id = library_id
        self._file_ids = file_ids
        self._former = former
        self._made: set[PlannedItem | None] = set()
        self.existed: set[int] = set()
        self.displaced: set[int] = set()  # Items that may have lost their last use.

    def write(self, plan: Plan) -> None:
        in_order = sorted(plan.items.values(), key=lambda item: _GENERATION[item.kind])
        for _, items in groupby(in_order, lambda item: _GENERATION[item.kind]):
            self._write_generation({_key(item): item for item in items})

    def _write_generation(self, items: dict[str, PlannedItem]) -> None:
        stored = self._stored(items)
        for pk, row in stored.items():
            items[row.key].id = pk
        stored |= self._take_over([item for item in items.values() if not item.id], stored.keys())
        new = {key: item for key, item in items.items() if not item.id}
        for item, pk in zip(new.values(), bulk.reserve_ids(Item, len(new)), strict=True):
            item.id = pk
        self._made.update(new.values())
        bulk.insert(
            Item,
            (*Row._fields, "id", "kind", "title", "sort_name", "year", "birth_year"),
            [
                (*self._row(key, item), item.id, str(item.kind), *_shown(item))
                for key, item in new.items()
            ],
        )
        changed = []
        shared = self._shared([item for item in items.values() if item.id in stored])
        for key, item in items.items():
            if (old := stored.get(item.id)) and (
                row := self._merged(key, item, old, shared)
            ) != old:
                changed.append((*row, item.id))
                self.displaced.update(pk for pk in (old.parent_id, old.person_id) if pk)
        bulk.update(Item, Row._fields, changed)
        self.existed.update(stored)
        self._name_successors(items.values())

    def _stored(self, items: dict[str, PlannedItem]) -> dict[int, Row]:
        # No row can have a key that holds an id which was only just made.
        keys = [k for k, i in items.items() if not (i.keyed_by_parent and i.parent in self._made)]
        rows = _rows(Item.objects.filter(library=self._library_id), "key", keys)
        # Someone known only from a film's cast joins the first library that has works of theirs.
        people = {key for key, item in items.items() if item.kind is ItemKind.PERSON}
        unknown = people - {row.key for row in rows.values()}
        return rows | _rows(Item.objects.filter(library=None), "key", unknown)

    def _take_over(self, items: list[PlannedItem], taken: Collection[int]) -> dict[int, Row]:
        candidates = {pk for item in items for pk in self._former.get(item, ()) if pk not in taken}
        if not candidates:
            return {}
        free = candidates - lineage.still_needed(candidates, self._file_ids)
        for item in items:
            item.id = next((pk for pk in self._former.get(item, ()) if pk in free), 0)
            free.discard(item.id)
        return _rows(Item.objects.all(), "pk", [item.id for item in items if item.id])

    def _name_successors(self, items: Collection[PlannedItem]) -> None:
        """Note where each former item's files went, so that its user data can follow."""
        in_use = {item.id for item in items}
        successors = {
            pk: item.id for item in items for pk in self._former.get(item, ()) if pk not in in_use
        }
        for pk in lineage.still_needed(successors, self._file_ids) if successors else ():
            del successors[pk]
        bulk.update(Item, ("successor_id",), [(new, old) for old, new in successors.items()])
        self.displaced.update(successors)

    def _row(self, key: str, item: PlannedItem) -> Row:
        parent_id = item.parent.id if item.parent else None
        person_id = item.person.id if item.person else None
        place = (item.year or 0, item.season, item.disc, item.number)
        return Row(
            key, self._library_id, item.name, parent_id, person_id, *place, item.details, True, None
        )

    def _shared(self, items: list[PlannedItem]) -> set[int]:
        """Return the items that files in other folders describe too."""
        books = [item.id for item in items if item.kind is ItemKind.BOOK]
        always = {item.id for item in items if item.kind in (ItemKind.PERSON, ItemKind.SERIES)}
        return always | lineage.still_needed(books, self._file_ids) if books else always

    def _merged(self, key: str, item: PlannedItem, old: Row, shared: set[int]) -> Row:
        row = self._row(key, item)
        if item.id not in shared or key != old.key or not old.visible:
            return row
        return row._replace(
            name=old.name if item.kind is ItemKind.PERSON else row.name,  # As first spelt.
            parent_id=row.parent_id or old.parent_id,
            stated_year=row.stated_year or old.stated_year,
            number=old.number if row.number is None else row.number,
            details=row.details or old.details,
        )


def _key(item: PlannedItem) -> str:
    if item.parent is not None and item.keyed_by_parent:
        return item_key(item.kind, item.parent.id, *item.key)
    return item_key(item.kind, *item.key)


def _rows(items: Any, column: str, values: Collection[Any]) -> dict[int, Row]:
    return {row[0]: Row(*row[1:]) for row in bulk.select(items, column, values, "pk", *Row._fields)}


def _shown(item: PlannedItem) -> tuple[str, str, int, int | None]:
    years = (0, item.year) if item.kind is ItemKind.PERSON else (item.year or 0, None)
    return item.name, sort_key(item.name), *years
