"""The items that some files call for."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from ister.catalog.identity import normalize
from ister.catalog.kinds import ItemKind, Origin
from ister.media.facts import Description, Facts

MeaningT = TypeVar("MeaningT")
MAX_NAME_LENGTH = 1000


class KnownFile(NamedTuple, Generic[MeaningT]):
    id: int
    path: str
    meaning: MeaningT
    facts: Facts
    group_folder: str


@dataclass(slots=True, eq=False)
class PlannedItem:
    """Identified by its kind, its `key` and, unless it is a book of a series, its parent."""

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
    keyed_by_parent: bool = True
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

    def item(
        self, kind: ItemKind, key: tuple[Hashable, ...], name: str, **attributes: Any
    ) -> PlannedItem:
        """Return the item, planning it if no earlier file did."""
        owner = attributes.get("parent") if attributes.get("keyed_by_parent", True) else None
        item = self.items.get((kind, owner, key))
        if item is None:
            item = PlannedItem(kind, key, name[:MAX_NAME_LENGTH], **attributes)
            self.items[kind, owner, key] = item
        return item

    def person(self, name: str) -> PlannedItem:
        return self.item(ItemKind.PERSON, (normalize(name),), name)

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
