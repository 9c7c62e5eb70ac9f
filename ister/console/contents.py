"""What an item holds: its files with their marks, and its parts."""

from collections.abc import Sequence
from dataclasses import dataclass

from ister.accounts.models import User
from ister.catalog.models import File, Item, Segment
from ister.catalog.queries import items as item_queries
from ister.catalog.queries.items import grouped_by
from ister.catalog.queries.music import Tagged
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import Stretch, items_in
from ister.console.cards import Card, cards_of
from ister.errors import NotFoundError
from ister.playback.media import stretches_to_play


@dataclass(frozen=True, slots=True)
class Timeline:
    """An item's stretch of a file, and its intro and outro, in the file's time."""

    stretch: Stretch
    file: File
    marks: list[Segment]

    @property
    def is_slice(self) -> bool:
        return self.stretch.length_ms < self.stretch.file_ms

    @property
    def own_marks(self) -> list[tuple[Segment, int, int]]:
        """Return each mark with its start and end, counted from the item's own start."""
        zero = self.stretch.start_ms
        return [(m, max(m.start_ms - zero, 0), max(m.end_ms - zero, 0)) for m in self.marks]

    @property
    def bars(self) -> list[tuple[str, str, str]]:
        """Return the type of each mark, and its start and width as percentages of the item."""
        whole = self.stretch.length_ms or 1
        return [
            (mark.type, f"{start / whole:.2%}", f"{(end - start) / whole:.2%}")
            for mark, start, end in self.own_marks
        ]


@dataclass(frozen=True, slots=True)
class Part:
    card: Card
    timeline: Timeline | None  # None while it has no file, as a podcast's episode may.
    tagged: Tagged | None = None  # Of a track.


def find_item(scope: Scope, item_id: object) -> Item:
    """Return an item with all that its page names above the title."""
    related = ("library", "parent__parent", "person")
    if item := item_queries.find_item(scope, item_id, None, *related):
        return item
    raise NotFoundError("There is no such item. It may have been removed.")


def first_item_ids(scope: Scope, files: Sequence[File]) -> dict[int, int]:
    """Return, by file id, the item that a file's name links to."""
    held = items_in(scope, [file.pk for file in files], extras=True)
    return {file_id: items[0].pk for file_id, items in held.items()}


def timelines_of(stretches: Sequence[Stretch]) -> list[Timeline]:
    files = File.objects.select_related("directory", "tree").in_bulk({s.file_id for s in stretches})
    marks = Segment.objects.filter(removed=False).order_by("start_ms")
    by_item = grouped_by(marks, "item_id", {stretch.item_id for stretch in stretches})
    return [
        Timeline(s, files[s.file_id], [m for m in by_item[s.item_id] if m.file_id == s.file_id])
        for s in stretches
        if s.file_id in files
    ]


def part_rows(user: User, scope: Scope, items: Sequence[Item]) -> list[Part]:
    item_ids = [item.pk for item in items]
    firsts = [own[0] for own in stretches_to_play(scope, item_ids, user).values()]
    timelines = {timeline.stretch.item_id: timeline for timeline in timelines_of(firsts)}
    return [Part(card, timelines.get(card.item.pk)) for card in cards_of(scope, items, user)]
