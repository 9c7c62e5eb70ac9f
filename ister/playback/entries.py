"""The order of the entries in a queue or a playlist."""

from typing import Any, TypeVar

from django.db.models import Max, QuerySet

from ister.catalog.models import PlaylistEntry, QueueEntry
from ister.catalog.queries.items import get_row, parse_id
from ister.db import bulk
from ister.errors import IsterError

MAX_ENTRIES = 10_000
_SMALLEST_GAP = 1e-6
Entry = TypeVar("Entry", PlaylistEntry, QueueEntry)


def find_entry(entries: QuerySet[Entry], entry_id: object) -> Entry:
    return get_row(entries, entry_id, "The list has no such entry.")


def end_position(entries: QuerySet[Any]) -> float:
    return (entries.aggregate(last=Max("position"))["last"] or 0) + 1


def check_room(entries: QuerySet[Any], added: int) -> None:
    if entries.count() + added > MAX_ENTRIES:
        raise IsterError(f"A queue or a playlist takes at most {MAX_ENTRIES:,} entries.")


def new_position(entries: QuerySet[Entry], after_id: object) -> float:
    """Return the position for one more entry: behind the given one, or else at the end."""
    check_room(entries, 1)
    return end_position(entries) if after_id is None else _position_after(entries, after_id)


def move(entries: QuerySet[Entry], entry_id: object, after_id: object) -> None:
    """Put an entry behind another, or else at the front."""
    entry = find_entry(entries, entry_id)
    if parse_id(after_id) != entry.pk:
        position = _position_after(entries.exclude(pk=entry.pk), after_id)
        entries.filter(pk=entry.pk).update(position=position)


def _position_after(entries: QuerySet[Entry], after_id: object) -> float:
    ordered = entries.order_by("position", "pk")
    positions = ordered.values_list("position", flat=True)
    if after_id is None:
        return (positions.first() or 0) - 1
    before = find_entry(entries, after_id).position
    following = positions.filter(position__gt=before).first()
    if following is None:
        return before + 1
    if following - before >= _SMALLEST_GAP:
        return (before + following) / 2
    renumbered = list(enumerate(ordered.values_list("pk", flat=True), 1))
    bulk.update(entries.model, ("position",), renumbered)
    return _position_after(entries, after_id)
