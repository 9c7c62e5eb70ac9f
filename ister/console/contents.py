"""What an item holds: its files with their marks, and its parts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import OuterRef, Q, QuerySet, Subquery

from ister.accounts.models import User
from ister.accounts.related_visibility import visible_people
from ister.accounts.visibility import parse_id, visible_items, visible_libraries
from ister.catalog.kinds import FileState, ItemKind
from ister.catalog.listing import IN_PARENT
from ister.catalog.models import Credit, Item, ItemFile, Segment
from ister.console.cards import Card, cards_of
from ister.console.pages import one_of
from ister.playback.history import statuses_of
from ister.playback.spans import LINK_ORDER


@dataclass(frozen=True, slots=True)
class Timeline:
    """An item's stretch of a file, and its intro and outro, in the file's time."""

    link: ItemFile
    marks: list[Segment]

    @property
    def length_ms(self) -> int:
        return self.link.duration_ms or max(self.file_ms - self.link.start_ms, 0)

    @property
    def end_ms(self) -> int:
        return self.link.start_ms + self.length_ms

    @property
    def file_ms(self) -> int:
        return self.link.file.duration_ms or 0

    @property
    def is_slice(self) -> bool:
        return self.length_ms < self.file_ms

    @property
    def bars(self) -> list[tuple[str, str, str]]:
        """Each with its name, and its start and width as percentages."""
        spans = [("slice", self.link.start_ms, self.end_ms)]
        spans += [(mark.type, mark.start_ms, mark.end_ms) for mark in self.marks]
        whole = self.file_ms or 1
        return [
            (n, f"{start / whole:.2%}", f"{(end - start) / whole:.2%}") for n, start, end in spans
        ]


@dataclass(frozen=True, slots=True)
class Part:
    card: Card
    timeline: Timeline | None  # None while it has no file, as a podcast's episode may.
    watched: bool


def find_item(user: User, item_id: object) -> Item:
    related = ("library", "parent__parent", "person")
    item = visible_items(user).select_related(*related).filter(pk=parse_id(item_id)).first()
    return item or one_of(visible_people(user), item_id, "item")


def children_of(user: User, item: Item) -> QuerySet[Item]:
    """For a person, what they made or appear in, with a track standing for its album."""
    if item.kind == ItemKind.PERSON:
        credits = Credit.objects.filter(person=item)
        of_tracks = Q(item__kind=ItemKind.TRACK)
        made = Item.objects.filter(person=item).exclude(kind__in=(ItemKind.TRACK, ItemKind.CHAPTER))
        work_ids = {
            *made.values_list("pk", flat=True),
            *credits.exclude(of_tracks).values_list("item", flat=True),
            *credits.filter(of_tracks)
            .exclude(item__parent=None)
            .values_list("item__parent", flat=True),
        }
        works = visible_items(user).filter(pk__among=sorted(work_ids))
        return works.order_by("-year", "sort_name", "pk")
    order = ("-added_at", "-pk") if item.kind == ItemKind.PODCAST else IN_PARENT
    return Item.objects.filter(parent=item, visible=True).order_by(*order)


def item_of_file() -> Subquery:
    """Return, for a query of files, the id of the first visible item that each holds."""
    links = ItemFile.objects.filter(file=OuterRef("pk"), item__visible=True).order_by("start_ms")
    return Subquery(links.values("item")[:1])


def timelines_of(user: User, items: Sequence[Item]) -> dict[int, list[Timeline]]:
    """Return each item's present files in the order of playing, its extras last."""
    item_ids = [item.pk for item in items]
    marks = defaultdict(list)
    for mark in Segment.objects.filter(item__among=item_ids, removed=False).order_by("start_ms"):
        marks[mark.item_id, mark.file_id].append(mark)
    links = ItemFile.objects.filter(item__among=item_ids, file__state=FileState.OK)
    library_ids = set(visible_libraries(user).values_list("pk", flat=True))
    found = defaultdict(list)
    for link in links.select_related("file__directory").order_by("is_extra", *LINK_ORDER):
        if link.file.directory.library_id in library_ids:
            found[link.item_id].append(Timeline(link, marks[link.item_id, link.file_id]))
    return found


def parts_of(user: User, items: Sequence[Item]) -> list[Part]:
    timelines = timelines_of(user, items)
    finished = statuses_of(user).filter(item__among=[i.pk for i in items], watched=True)
    watched = set(finished.values_list("item", flat=True))
    return [
        Part(card, next(iter(timelines[card.item.pk]), None), card.item.pk in watched)
        for card in cards_of(user, items)
    ]
