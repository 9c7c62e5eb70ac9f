"""The whole tree as it stood at one moment. Never changed, so a rescan disturbs no reader."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, compress

from dlna.content.packing import RANKS, SECTION_ENTRIES, Shelf
from dlna.content.properties import select, sort_positions
from dlna.upnp import objects
from dlna.upnp.criteria import Comparison, Criteria, SortKey
from dlna.upnp.objects import CONTAINER, FOLDER, ROOT_ID, Entry, Span
from ister.media.formats import Medium

# Ids that Samsung TVs and the Xbox 360 ask for without having been told them.
MEDIUM_IDS = {Medium.AUDIO: "A", Medium.VIDEO: "V", Medium.IMAGE: "I"}
_LIBRARIES_BY_FIXED_ID = {
    **dict.fromkeys(("A", "1"), ("Music", Medium.AUDIO)),
    **dict.fromkeys(("V", "2", "15"), ("Video", Medium.VIDEO)),
    **dict.fromkeys(("I", "3", "16"), ("Pictures", Medium.IMAGE)),
}
_CLASSES_BY_FIXED_ID = {
    "4": ("Tracks", objects.ITEM_CLASSES[Medium.AUDIO]),
    "5": ("Genres", objects.MUSIC_GENRE),
    "6": ("Artists", objects.ARTIST),
    "7": ("Albums", objects.ALBUM),
    "F": ("Playlists", objects.PLAYLIST),
}
_KEPT_LISTINGS = 16
_KEPT_FINDS = 64


def is_search(object_id: str) -> bool:
    return object_id in _CLASSES_BY_FIXED_ID


class Tree:
    """Positions run on from each shelf to the next."""

    def __init__(self, shelves: Sequence[Shelf]) -> None:
        self._shelves = shelves
        self._starts = [0, *accumulate(map(len, shelves))]
        self._find_shelved = lru_cache(_KEPT_FINDS)(partial(_find, shelves, self._starts))
        self._tops = [stop - 1 for stop in self._starts[1:]]
        self._fixed: dict[str, Sequence[int]] = {ROOT_ID: self._tops}  # Their children.
        # Players page through a listing, so each is searched and sorted once.
        self._listings: dict[object, Sequence[int]] = {}

    def find(self, object_id: str) -> Entry | None:
        if object_id == ROOT_ID:
            return Entry(ROOT_ID, "Root", FOLDER, children=Span(0, 0, len(self._tops)))
        if fixed := _LIBRARIES_BY_FIXED_ID.get(object_id) or _CLASSES_BY_FIXED_ID.get(object_id):
            span = Span(0, 0, len(self._children(object_id)))
            return Entry(object_id, fixed[0], CONTAINER, children=span, parent_id=ROOT_ID)
        return self._find_shelved(object_id)[1]

    def entry_at(self, position: int) -> Entry:
        index = bisect_right(self._starts, position) - 1
        return self._shelves[index][position - self._starts[index]]

    def entries_at(self, positions: Sequence[int]) -> Iterator[Entry]:
        if isinstance(positions, range) and positions:  # Children, which are on one shelf.
            index = bisect_right(self._starts, positions.start) - 1
            start = positions.start - self._starts[index]
            return self._shelves[index].entries(start, start + len(positions))
        return map(self.entry_at, positions)

    def select(
        self, container_id: str, criteria: Criteria | None, order: tuple[SortKey, ...]
    ) -> Sequence[int]:
        """Return where the children are or, given criteria, the matches anywhere below."""
        if criteria is None and not order:
            return self._children(container_id)
        key = container_id, criteria, order
        if (listing := self._listings.get(key)) is None:
            found = (
                self._search(container_id, criteria) if criteria else self._children(container_id)
            )
            listing = array("I", sort_positions(found, order, self.entries_at))
            # Replaced, not changed, as several threads answer players.
            self._listings = dict([*self._listings.items(), (key, listing)][-_KEPT_LISTINGS:])
        return listing

    def _children(self, container_id: str) -> Sequence[int]:
        if container_id in self._fixed:
            return self._fixed[container_id]
        if container_id in _LIBRARIES_BY_FIXED_ID:
            medium = _LIBRARIES_BY_FIXED_ID[container_id][1]
            return list(compress(self._tops, [medium in shelf.media for shelf in self._shelves]))
        if container_id in _CLASSES_BY_FIXED_ID:
            criteria = Comparison("upnp:class", "=", _CLASSES_BY_FIXED_ID[container_id][1])
            return self._fixed.setdefault(container_id, self.select(ROOT_ID, criteria, ()))
        start, entry = self._find_shelved(container_id)
        span = entry.children if entry else None
        return range(start + span.start, start + span.stop) if span else ()

    def _below(self, container_id: str) -> bytearray:
        """Return a byte for each entry of the tree: 1 for the container's descendants."""
        below = bytearray(self._starts[-1])

        def mark(start: int, entry: Entry | None) -> None:
            if entry and (span := entry.children):
                first, stop = start + span.first_descendant, start + span.stop
                below[first:stop] = b"\1" * (stop - first)

        start, container = self._find_shelved(container_id)
        mark(start, container)
        for position in () if container else self._children(container_id):
            below[position] = 1
            index = bisect_right(self._starts, position) - 1
            if self._shelves[index].is_container(position - self._starts[index]):
                mark(self._starts[index], self.entry_at(position))
        return below

    def _search(self, container_id: str, criteria: Criteria) -> Sequence[int]:
        """Return each match once, as its original where that matches too."""
        below = self._below(container_id)
        ranked = [(array("I"), array("Q")) for _ in RANKS]
        for start, shelf in zip(self._starts, self._shelves, strict=False):
            for position in _matches(shelf, below[start : start + len(shelf)], criteria):
                positions, originals = ranked[shelf.ranks[position]]
                positions.append(start + position)
                originals.append(shelf.originals[position])
        found: dict[int, int] = {}
        for positions, originals in ranked:
            for position, original in zip(positions, originals, strict=True):
                found.setdefault(original, position)
        return array("I", found.values())


def _find(shelves: Sequence[Shelf], starts: list[int], object_id: str) -> tuple[int, Entry | None]:
    """Return where its shelf starts, and the entry."""
    for start, shelf in zip(starts, shelves, strict=False):
        if entry := shelf.find(object_id):
            return start, entry
    return 0, None


def _matches(shelf: Shelf, candidates: bytearray, criteria: Criteria) -> Iterator[int]:
    for section, start in enumerate(range(0, len(shelf), SECTION_ENTRIES)):
        stop = start + SECTION_ENTRIES
        mask = int.from_bytes(candidates[start:stop], "little")
        if mask := select(criteria, partial(shelf.column, section=section), mask):
            yield from compress(range(start, stop), mask.to_bytes(SECTION_ENTRIES, "little"))
