"""What files were linked to before, so that a renamed work keeps its row."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from django.db.models import OuterRef, Subquery

from ister.catalog.kinds import FileState
from ister.catalog.models import File, Item, ItemFile, Pin, Segment, WatchStatus
from ister.catalog.user_data import move_row
from ister.db import bulk
from scanning.register.plan import Plan, PlannedItem

# Every way in which a link can depend on an item.
_DEPENDENCIES = (
    *("item", "item__parent", "item__parent__parent"),
    *("item__person", "item__parent__person", "item__credits__person"),
    "item__parent__credits__person",
)


class Lineage(NamedTuple):
    # For each planned item, the items of its kind that its files belonged to.
    former: dict[PlannedItem, list[int]]
    # Former items of files that now hold more or fewer of them, so that their order proves little.
    doubtful: set[int]
    # The items, at every level, of the files that were planned again or have gone.
    touched: set[int]
    links: dict[int, list[int]]  # The items of each file, in order.


def trace(plan: Plan, old_links: Iterable[tuple[int, int]]) -> Lineage:
    """Compare a plan with the (item, file) links that its files, present or not, had before."""
    formerly = defaultdict(list)
    for item_id, file_id in old_links:
        formerly[file_id].append(item_id)
    if not formerly:
        return Lineage({}, set(), set(), {})
    rows = with_ancestors({item_id for ids in formerly.values() for item_id in ids}, "kind")
    found: dict[PlannedItem, dict[int, None]] = defaultdict(dict)

    def pair(item: PlannedItem | None, old_id: int | None) -> None:
        if item is not None and old_id in rows and old_id not in found[item]:
            kind, parent_id, person_id = rows[old_id]
            if kind == item.kind:
                found[item][old_id] = None
                pair(item.parent, parent_id)
                pair(item.person, person_id)

    positions: dict[int, int] = defaultdict(int)
    for link in plan.links:
        # A file's second episode or track succeeds its former second.
        for old_id in formerly.get(link.file_id, [])[positions[link.file_id] :][:1]:
            pair(link.item, old_id)
        positions[link.file_id] += 1
    recut = (ids for file_id, ids in formerly.items() if positions[file_id] not in (0, len(ids)))
    former = {item: list(old_ids) for item, old_ids in found.items()}
    return Lineage(former, {pk for ids in recut for pk in ids}, set(rows), formerly)


def follow_files(plan: Plan, past: Lineage) -> None:
    """Where an item was split, move the plays and marks of a file to the item that has it now."""
    if not past.links:
        return
    now = defaultdict(list)
    for link in plan.links:
        now[link.file_id].append(link.item.id)
    in_use = {pk for ids in now.values() for pk in ids}
    for file_id, ids in now.items():
        before = past.links.get(file_id, [])
        for old, new in zip(before, ids, strict=True) if len(before) == len(ids) else ():
            if old not in ids and old in in_use:
                for rows in (WatchStatus.objects.all(), Segment.objects.filter(manual=True)):
                    for pk in rows.filter(item=old, file=file_id).values_list("pk", flat=True):
                        move_row(rows.model, pk, "item", new)
    if plan.pins:
        path = File.objects.filter(pk=OuterRef("file")).values("path")
        Pin.objects.filter(file__among=plan.pins).update(path=Subquery(path))


def files_below(item_ids: Collection[int]) -> dict[int, set[int]]:
    """Return the present files of these items and of their parts. A person has none."""
    read = ItemFile.objects.filter(is_extra=False, file__state=FileState.OK)
    found = defaultdict(set)
    for path in _DEPENDENCIES[:3]:
        for item_id, file_id in bulk.select(read, path, item_ids, path, "file_id"):
            found[item_id].add(file_id)
    return found


def still_needed(item_ids: Collection[int], replanned_file_ids: Collection[int]) -> set[int]:
    """Return those of the items that other present files, which are staying put, depend on."""
    settled = ItemFile.objects.filter(
        is_extra=False, file__state=FileState.OK, file__registered=True
    )
    return {
        item_id
        for path in _DEPENDENCIES
        for item_id, file_id in bulk.select(settled, path, item_ids, path, "file_id")
        if file_id not in replanned_file_ids
    }


def with_ancestors(item_ids: set[int], *columns: str) -> dict[int, tuple[Any, ...]]:
    """Return `columns`, the parent's id and the person's, of these items and all above them."""
    rows: dict[int, tuple[Any, ...]] = {}
    while item_ids:
        found = bulk.select(Item.objects.all(), "pk", item_ids, "pk", *columns, "parent", "person")
        rows |= {row[0]: row[1:] for row in found}
        item_ids = {pk for row in found for pk in row[-2:] if pk} - rows.keys()
    return rows
