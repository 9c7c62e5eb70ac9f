"""An item's stretch of a file, and what a position in it means."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import F
from django.db.models.functions import Coalesce

from ister.catalog.kinds import FileState, ItemKind
from ister.catalog.models import ItemFile
from ister.db import bulk

WATCHED_WITHIN_MS = 60_000
_STORED_AFTER_MS: dict[str, int] = {ItemKind.CHAPTER: 5_000, ItemKind.TRACK: 30_000}
_USUALLY_STORED_AFTER_MS = 60_000
LINK_ORDER = (F("edition").asc(nulls_first=True), "part", "file__sort_name", "file")
LINK_LENGTH_MS = Coalesce("duration_ms", F("file__duration_ms") - F("start_ms"))


@dataclass(frozen=True, slots=True)
class Span:
    file_id: int | None = None
    start_ms: int = 0
    length_ms: int | None = None
    is_last_part: bool = True

    @property
    def end_ms(self) -> int:
        return self.start_ms + (self.length_ms or 0)

    def offset_ms(self, position_ms: int) -> int:
        """Return how far into the span a position in the file is."""
        offset = max(position_ms - self.start_ms, 0)
        return min(offset, self.length_ms or offset)


def is_worth_storing(kind: str, span: Span, position_ms: int) -> bool:
    """Skipping through a queue leaves no history."""
    needed_ms = _STORED_AFTER_MS.get(kind, _USUALLY_STORED_AFTER_MS)
    # What is no longer than its threshold could otherwise never be played.
    if span.length_ms and (kind == ItemKind.TRACK or span.length_ms <= needed_ms):
        needed_ms = min(needed_ms, span.length_ms // 2)
    return position_ms - span.start_ms >= needed_ms


def is_watched(span: Span, position_ms: int) -> bool:
    ends_here = bool(span.length_ms) and span.is_last_part
    return ends_here and span.end_ms - position_ms < WATCHED_WITHIN_MS


def spans_of(item_ids: Iterable[int]) -> dict[int, list[Span]]:
    """Return each item's spans in the order of its `mediaFile` list."""
    links = ItemFile.objects.filter(is_extra=False, file__state=FileState.OK)
    ordered = links.annotate(length_ms=LINK_LENGTH_MS).order_by(*LINK_ORDER)
    columns = ("item_id", "edition", "part", "file_id", "start_ms", "length_ms")
    rows = bulk.select(ordered, "item", item_ids, *columns)
    last_parts = {(item_id, edition): part for item_id, edition, part, *_ in rows}
    spans: dict[int, list[Span]] = defaultdict(list)
    for item_id, edition, part, file_id, start_ms, length_ms in rows:
        is_last = part in (0, last_parts[item_id, edition])
        length_ms = length_ms if length_ms and length_ms > 0 else None
        spans[item_id].append(Span(file_id, start_ms, length_ms, is_last))
    return spans


def span_in(spans: Sequence[Span], file_id: int | None = None) -> Span:
    """A player that names no file of the item plays the first."""
    return next((span for span in spans if span.file_id == file_id), spans[0] if spans else Span())
