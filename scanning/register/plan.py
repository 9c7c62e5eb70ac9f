"""The items that some files call for."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from ister.catalog.identity import normalize, stated
from ister.catalog.kinds import CreditType, ItemKind, Origin
from ister.media.facts import Description, Facts

MeaningT = TypeVar("MeaningT")
Statements = tuple[tuple[str, str], ...]
MAX_NAME_LENGTH = 1000


class KnownFile(NamedTuple, Generic[MeaningT]):
    id: int
    path: str
    meaning: MeaningT
    facts: Facts
    group_folder: str
    directory_id: int = 0


@dataclass(slots=True, eq=False)
class PlannedItem:
    """What some files of one group folder say about a work. Several may become one item."""

    kind: ItemKind
    key: tuple[Hashable, ...]
    name: str
    parent: "PlannedItem | None" = None
    person: "PlannedItem | None" = None
    year: int | None = None
    season: int | None = None
    disc: int = 0
    number: float | None = None
    details: dict[str, Any] | None = None
    keyed_by_parent: bool = True  # Its key and ids count only within its parent.
    file: KnownFile[Any] | None = None  # The first that called for it. A person has none.
    ids: Statements = ()
    traits: Statements = ()
    pin: int = 0
    id: int = 0  # Set once it has a row.


class Link(NamedTuple):
    item: PlannedItem
    file_id: int
    start_ms: int = 0
    duration_ms: int | None = None
    part: int = 0
    edition: str | None = None


class Cover(NamedTuple):
    """Embedded in the file, unless `path` names a picture in the same directory."""

    item: PlannedItem
    file_id: int
    path: str | None = None


@dataclass(slots=True)
class Plan:
    items: dict[Hashable, PlannedItem] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    covers: list[Cover] = field(default_factory=list)
    descriptions: list[tuple[PlannedItem, int, Origin, Description]] = field(default_factory=list)
    artists: dict[PlannedItem, list[PlannedItem]] = field(default_factory=dict)  # Primary first.
    credits: dict[PlannedItem, list[tuple[PlannedItem, CreditType]]] = field(default_factory=dict)
    # What is known beforehand of a file, by its id: from an NFO of its own, and from an admin.
    nfo_ids: Mapping[int, Callable[[ItemKind, float | None], Mapping[str, str]]] = field(
        default_factory=dict
    )
    pins: Mapping[int, Mapping[tuple[str, int | None], int]] = field(default_factory=dict)
    # A cause and a reason for files that the planner judged, by id; empty if the file is used.
    notes: dict[int, tuple[str, str]] = field(default_factory=dict)
    _asked: Counter[tuple[int, str]] = field(default_factory=Counter)

    def item(
        self,
        kind: ItemKind,
        key: tuple[Hashable, ...],
        name: str,
        *,
        file: KnownFile[Any],
        ids: Mapping[str, object] | None = None,
        traits: Mapping[str, object] | None = None,
        **attributes: Any,
    ) -> PlannedItem:
        """Return the work that `file` belongs to, planning it if no earlier file said the same.

        `key` holds what every file of the work has: title, year, numbers.
        `ids`, by scheme, name this very level: a show's go to the show, not to its episodes. Equal
        ones join whatever the key, and different ones split. Those of NFOs are added here.
        `traits` are what only some files state: a date, a segment, a volume, a narrator. They
        split a key when two files disagree. Case is ignored; pass titles through `title_key`.
        In both, a value of None or "" says nothing.

        Files that say different things, or lie in different group folders, get different objects.
        Which of those are one item is decided when the plan is written.
        """
        if file.id in self.nfo_ids:
            in_nfo = self.nfo_ids[file.id](kind, attributes.get("number"))
            ids = {**in_nfo, **dict(stated(ids or {}))}
        said = stated(ids) if ids else (), stated(traits) if traits else ()
        pin = self._pin(file.id, kind) if file.id in self.pins else 0
        owner = attributes.get("parent") if attributes.get("keyed_by_parent", True) else None
        place = (kind, owner, key, said, pin, file.directory_id, file.group_folder)
        item = self.items.get(place)
        if item is None:
            item = PlannedItem(kind, key, name[:MAX_NAME_LENGTH], file=file, pin=pin, **attributes)
            item.ids, item.traits = said
            self.items[place] = item
        return item

    def _pin(self, file_id: int, kind: ItemKind) -> int:
        pins, position = self.pins[file_id], self._asked[file_id, kind]
        self._asked[file_id, kind] += 1
        return pins.get((kind, position)) or pins.get((kind, None), 0)

    def person(self, name: str, ids: Mapping[str, object] | None = None) -> PlannedItem:
        """Return a person. Namesakes with different ids of one scheme are different people."""
        place = (normalize(name), stated(ids) if ids else ())
        if (person := self.items.get(place)) is None:
            person = PlannedItem(ItemKind.PERSON, place[:1], name[:MAX_NAME_LENGTH], ids=place[1])
            self.items[place] = person
        return person

    def credit(self, item: PlannedItem, person: PlannedItem, role: CreditType) -> None:
        """Credit a person on any item, after those who already are."""
        self.credits.setdefault(item, []).append((person, role))

    def link(self, item: PlannedItem, file: KnownFile[Any], **attributes: Any) -> None:
        attributes.setdefault("duration_ms", file.facts.duration_ms)
        self.links.append(Link(item, file.id, **attributes))

    def describe(
        self,
        item: PlannedItem,
        file: KnownFile[Any],
        description: Description,
        origin: Origin = Origin.CONTENT,
    ) -> None:
        self.descriptions.append((item, file.id, origin, description))

    def take_cover(self, item: PlannedItem, files: list[KnownFile[Any]]) -> None:
        """Use the first embedded cover among the files."""
        if holder := next((file for file in files if file.facts.has_cover), None):
            self.covers.append(Cover(item, holder.id))
