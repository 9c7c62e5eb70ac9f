"""The whole tree as it stood at one moment. Never changed, so a rescan disturbs no reader."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, compress
from typing import NamedTuple

from dlna.content.library_index import RANKS, LibraryIndex
from dlna.content.properties import sort_positions
from dlna.upnp import objects
from dlna.upnp.criteria import Comparison, Criteria, SortKey
from dlna.upnp.objects import CONTAINER, FOLDER, ROOT_ID, ChildRange, DidlEntry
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


class _Found(NamedTuple):
    start: int  # The position of its library's first entry.
    library: LibraryIndex
    entry: DidlEntry


def is_search(object_id: str) -> bool:
    return object_id in _CLASSES_BY_FIXED_ID


class Tree:
    """Positions run on from each index to the next."""

    def __init__(self, indexes: Sequence[LibraryIndex]) -> None:
        self._starts = [0, *accumulate(map(len, indexes))]
        self._indexes = list(zip(self._starts, indexes, strict=False))
        self._find_indexed = lru_cache(_KEPT_FINDS)(partial(_find, self._indexes))
        self._tops = [start + index.stored - 1 for start, index in self._indexes]
        self._fixed: dict[str, Sequence[int]] = {ROOT_ID: self._tops}  # Their children.
        # Players page through a listing, so each is searched and sorted once.
        self._listings: dict[object, Sequence[int]] = {}

    def find(self, object_id: str) -> DidlEntry | None:
        if object_id == ROOT_ID:
            return DidlEntry(ROOT_ID, "Root", FOLDER, children=ChildRange(0, 0, len(self._tops)))
        if fixed := _LIBRARIES_BY_FIXED_ID.get(object_id) or _CLASSES_BY_FIXED_ID.get(object_id):
            span = ChildRange(0, 0, len(self._children(object_id)))
            return DidlEntry(object_id, fixed[0], CONTAINER, children=span, parent_id=ROOT_ID)
        found = self._find_indexed(object_id)
        return found.entry if found else None

    def entry_at(self, position: int) -> DidlEntry:
        start, index = self._index_at(position)
        return index[position - start]

    def entries_at(self, positions: Sequence[int]) -> Iterator[DidlEntry]:
        if isinstance(positions, range) and positions:  # Children, which are in one index.
            start, index = self._index_at(positions.start)
            return index.entries(positions.start - start, positions.stop - start)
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

    def _index_at(self, position: int) -> tuple[int, LibraryIndex]:
        return self._indexes[bisect_right(self._starts, position) - 1]

    def _children(self, container_id: str) -> Sequence[int]:
        if container_id in self._fixed:
            return self._fixed[container_id]
        if container_id in _LIBRARIES_BY_FIXED_ID:
            medium = _LIBRARIES_BY_FIXED_ID[container_id][1]
            return list(compress(self._tops, [medium in each.media for _, each in self._indexes]))
        if container_id in _CLASSES_BY_FIXED_ID:
            criteria = Comparison("upnp:class", "=", _CLASSES_BY_FIXED_ID[container_id][1])
            return self._fixed.setdefault(container_id, self.select(ROOT_ID, criteria, ()))
        if (found := self._find_indexed(container_id)) and (span := found.entry.children):
            children = found.library.children(span)
            return range(found.start + children.start, found.start + children.stop)
        return ()

    def _below(self, container_id: str) -> bytearray:
        """Return a byte for each entry of the tree: 1 for the container's descendants."""
        below = bytearray(self._starts[-1])

        def mark(start: int, index: LibraryIndex, entry: DidlEntry) -> None:
            for part in index.descendants(entry.children) if entry.children else ():
                below[start + part.start : start + part.stop] = b"\1" * len(part)

        if found := self._find_indexed(container_id):
            mark(*found)
        for position in () if found else self._children(container_id):
            below[position] = 1
            start, index = self._index_at(position)
            if index.is_container(position - start):
                mark(start, index, index[position - start])
        return below

    def _search(self, container_id: str, criteria: Criteria) -> Sequence[int]:
        """Return each match once, as its original where that matches too."""
        below = self._below(container_id)
        ranked = [(array("I"), array("Q")) for _ in RANKS]
        for start, index in self._indexes:
            for position in index.matches(below[start : start + len(index)], criteria):
                positions, originals = ranked[index.ranks[position]]
                positions.append(start + position)
                originals.append(index.originals[position])
        found: dict[int, int] = {}
        for positions, originals in ranked:
            for position, original in zip(positions, originals, strict=True):
                found.setdefault(original, position)
        return array("I", found.values())


def _find(indexes: Sequence[tuple[int, LibraryIndex]], object_id: str) -> _Found | None:
    for start, index in indexes:
        if entry := index.find(object_id):
            return _Found(start, index, entry)
    return None
