"""Sorted lists by pages, with a cache of the order of long lists."""

import threading
from array import array
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Generic, NamedTuple, Self, TypeVar

from cachetools import LRUCache
from django.core.exceptions import EmptyResultSet
from django.db.models import F, Model, QuerySet

from ister.catalog.kinds import KINDS, ItemKind, Sorting, SortingOrder
from ister.catalog.models import Item
from ister.catalog.queries.metadata import best_text
from ister.db.instances import instances
from ister.db.prepared import forget_statements, prepared

MAX_PAGE_SIZE = 200
DEFAULT_PAGE_SIZE = 20
# A list of more rows is long: counting it, or skipping into it, is worth remembering.
LONG_LIST = 1000
FURTHER = 16  # Someone who scrolls on gets this many times as much, and only then the whole list.
# A slow list is read this far at once, which mostly spares counting it in a second search.
SEARCHED_AT_ONCE = 32_000
MAX_REMEMBERED_LISTS = 256
MAX_REMEMBERED_ROWS = 3_000_000  # In all, at 8 bytes each.
_COLUMNS = {
    Sorting.DATE_CREATED: "added_at",
    Sorting.NAME: "sort_name",
    Sorting.RELEASE_YEAR: "year",
}
Row = TypeVar("Row", bound=Model)
Element = TypeVar("Element")


@dataclass(frozen=True, slots=True)
class PageRequest:
    number: int  # From 0.
    size: int

    @classmethod
    def clamped(
        cls, number: int | None, size: int | None, default_size: int = DEFAULT_PAGE_SIZE
    ) -> Self:
        size = default_size if size is None else size
        return cls(max(number or 0, 0), min(max(size, 1), MAX_PAGE_SIZE))

    @property
    def start(self) -> int:
        return self.number * self.size

    @property
    def stop(self) -> int:
        return self.start + self.size


@dataclass(frozen=True, slots=True)
class Page(Generic[Element]):
    content: list[Element]
    total_elements: int
    number: int
    size: int

    @classmethod
    def of(cls, whole: list[Element], request: PageRequest) -> Self:
        return cls(whole[request.start : request.stop], len(whole), request.number, request.size)

    @property
    def total_pages(self) -> int:
        return -(-self.total_elements // self.size)


def listed(
    items: QuerySet[Item],
    kind: ItemKind,
    library_id: int | None = None,
    sorting: Sorting | None = None,
    order: SortingOrder | None = None,
) -> QuerySet[Item]:
    """Narrow and sort the `items` that someone sees. Ties sort by id."""
    items = items.filter(kind=kind)
    if library_id is not None and kind != ItemKind.PERSON:  # People are narrowed by their scope.
        items = items.filter(library=library_id)
    usual = KINDS[kind].sorting
    sorting = sorting or usual
    descending = order == SortingOrder.DESCENDING if order else usual == Sorting.DATE_CREATED
    if sorting == Sorting.RELEASE_YEAR and kind in (ItemKind.EPISODE, ItemKind.PERSON):
        date = best_text("released") if kind == ItemKind.EPISODE else F("birth_year")
        by_date = date.desc(nulls_last=True) if descending else date.asc(nulls_first=True)
        return items.order_by(by_date, "pk")
    column = F(_COLUMNS[sorting])
    return items.order_by(column.desc() if descending else column.asc(), "pk")


def last_added(
    items: QuerySet[Item], kind: ItemKind, library_id: int | None = None
) -> QuerySet[Item]:
    return listed(items, kind, library_id, Sorting.DATE_CREATED, SortingOrder.DESCENDING)


def page_of(
    rows: QuerySet[Row], request: PageRequest, version: Hashable = None, *, searches: bool = False
) -> Page[Row]:
    """Return a page of sorted rows.

    With a `version` that changes whenever the list may, a long list's order is remembered, and
    its last page costs what its first does. `searches` has a short but slow list remembered too.
    """
    if version is None:
        total = rows.count()
        content = instances(rows[request.start : request.stop]) if request.start < total else []
    else:
        total, ids, skipped = _order_of(rows, request.start, request.stop, version, searches)
        wanted = list(ids[request.start - skipped : request.stop - skipped])
        found = {row.pk: row for row in _with_ids(wanted, rows.model)}
        content = [found[row_id] for row_id in wanted if row_id in found]
    return Page(content, total, request.number, request.size)


@prepared
def _with_ids(ids: Iterable[int], model: type[Model]) -> QuerySet[Any]:
    return model._base_manager.filter(pk__among=ids)


def ids_of(
    rows: QuerySet[Row], version: Hashable, count: int | None = None, *, searches: bool = False
) -> Sequence[int]:
    """Return the ids of all the rows, or of the first few, remembered as by `page_of`."""
    return _order_of(rows, 0, count, version, searches).ids[:count]


def remembered(key: Hashable, version: Hashable, load: Callable[[], list[Any]]) -> Sequence[Any]:
    """Return what `load` gave for this key, as long as the version is the same."""
    if (order := _recall(key, version)) is None:
        values = load()
        order = _Order(len(values), values)
    _remember(key, version, order)
    return order.ids


class _Order(NamedTuple):
    total: int
    ids: Sequence[int]  # A piece of the list, until someone asks for more.
    skipped: int = 0  # How many come before that piece.

    def holds(self, start: int, stop: int | None) -> bool:
        end = min(stop or self.total, self.total)
        return start >= self.total or self.skipped <= start <= end <= self.skipped + len(self.ids)


def _weight(known: tuple[Hashable, _Order]) -> int:
    least = MAX_REMEMBERED_ROWS // MAX_REMEMBERED_LISTS
    return min(max(len(known[1].ids), least), MAX_REMEMBERED_ROWS)


_cache: LRUCache[Hashable, tuple[Hashable, _Order]] = LRUCache(MAX_REMEMBERED_ROWS, _weight)
_cache_lock = threading.Lock()


def forget_lists() -> None:
    with _cache_lock:
        _cache.clear()
    forget_statements()


def _order_of(
    rows: QuerySet[Row], start: int, stop: int | None, version: Hashable, searches: bool
) -> _Order:
    try:
        key = blake2b(repr(rows.query.sql_with_params()).encode()).digest()
    except EmptyResultSet:
        return _Order(0, ())
    head, jump = _recall(key, version), _recall((key, "jump"), version)
    order = next((known for known in (head, jump) if known and known.holds(start, stop)), None)
    order = order or _read_order(rows, start, stop, jump or head, searches)
    if searches or order.total >= LONG_LIST:
        _remember((key, "jump") if order.skipped else key, version, order)
    return order


def _read_order(
    rows: QuerySet[Row], start: int, stop: int | None, known: _Order | None, searches: bool
) -> _Order:
    ids = rows.values_list("pk", flat=True)
    lengths = (SEARCHED_AT_ONCE,) if searches else (LONG_LIST, LONG_LIST * FURTHER)
    length = next((length for length in lengths if stop is not None and stop <= length), None)
    if length is not None:
        head = array("q", ids[:length])
        total = len(head) if len(head) < length else known.total if known else rows.count()
        return _Order(total, head)
    if stop is None or searches or (known and known.skipped):
        whole = array("q", ids.iterator(10_000))
        return _Order(len(whole), whole)
    # A first jump, mostly to the last page, reads only what is around it, from the nearer end.
    total = known.total if known else rows.count()
    first, last = max(start - LONG_LIST, 1), min(stop + LONG_LIST, total)
    if start >= total:
        return _Order(total, ())
    if first > total - last and not rows.query.is_sliced:
        return _Order(total, array("q", ids.reverse()[total - last : total - first])[::-1], first)
    return _Order(total, array("q", ids[first:last]), first)


def _recall(key: Hashable, version: Hashable) -> _Order | None:
    with _cache_lock:
        known_version, order = _cache.get(key, (None, None))
    return order if known_version == version else None


def _remember(key: Hashable, version: Hashable, order: _Order) -> None:
    with _cache_lock:
        _cache[key] = version, order
