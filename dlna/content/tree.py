"""All shared libraries as one tree. It keeps listings, so each change needs a new one."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import attrgetter

from cachetools import LRUCache

from dlna.content.index import POSITION_BITS, Batch, Index, Match, runs_of
from dlna.content.properties import sort_positions
from dlna.upnp import objects
from dlna.upnp.criteria import Comparison, Criteria, SortKey
from dlna.upnp.objects import CONTAINER, FOLDER, ROOT_ID, DidlEntry
from ister.db import work_limit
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
# Of about 40 bytes each. A longer listing is kept alone.
_KEPT_POSITIONS = 400_000
_LEAST_WEIGHT = _KEPT_POSITIONS // 16
_WITHIN_INDEX = (1 << POSITION_BITS) - 1


def is_search(object_id: str) -> bool:
    return object_id in _CLASSES_BY_FIXED_ID


class Tree:
    """A position is one in an index, with the number of that index above it."""

    def __init__(self, indexes: Sequence[Index]) -> None:
        self._indexes = indexes
        self._lock = threading.Lock()
        self.forget_listings()

    def forget_listings(self) -> None:
        # Players page through a listing, so each is searched and sorted once.
        self._listings: LRUCache[object, Sequence[int]] = LRUCache(
            _KEPT_POSITIONS, lambda listing: min(max(len(listing), _LEAST_WEIGHT), _KEPT_POSITIONS)
        )

    def find(self, object_id: str) -> DidlEntry | None:
        if object_id == ROOT_ID:
            return DidlEntry(ROOT_ID, "Root", FOLDER, child_count=len(self._indexes))
        if fixed := _LIBRARIES_BY_FIXED_ID.get(object_id) or _CLASSES_BY_FIXED_ID.get(object_id):
            count = len(self.select(object_id, None, ()))
            return DidlEntry(object_id, fixed[0], CONTAINER, child_count=count, parent_id=ROOT_ID)
        found = self._locate(object_id)
        return found[1] if found else None

    def entries_at(self, positions: Sequence[int]) -> Iterator[DidlEntry]:
        return chain.from_iterable(batch.entries for _, batch in self._batches(positions))

    def select(
        self, container_id: str, criteria: Criteria | None, order: tuple[SortKey, ...]
    ) -> Sequence[int]:
        """Return where the children are or, given criteria, the matches anywhere below."""
        key, listings = (container_id, criteria, order), self._listings
        with self._lock:
            listing = listings.get(key)
        if listing is None:
            if order:
                unsorted = self.select(container_id, criteria, ())
                listing = sort_positions(self._located(unsorted), order)
            elif criteria:
                listing = self._search(container_id, criteria)
            else:
                listing = self._children(container_id)
            with self._lock:
                listings[key] = listing
        return listing

    def _locate(self, object_id: str) -> tuple[int, DidlEntry] | None:
        for number, index in enumerate(self._indexes):
            if found := index.find(object_id):
                return number << POSITION_BITS | found[0], found[1]
        return None

    def _located(self, positions: Sequence[int]) -> Iterator[tuple[int, DidlEntry]]:
        for start, batch in self._batches(positions):
            yield from zip(_shifted(batch.positions, start), batch.entries, strict=True)

    def _batches(self, positions: Sequence[int]) -> Iterator[tuple[int, Batch]]:
        """Yield entries as their indexes give them, each batch after its index's first position."""
        for number, run in runs_of(positions, POSITION_BITS):
            start = number << POSITION_BITS
            for batch in self._indexes[number].entries(_shifted(run, -start)):
                yield start, batch

    def _children(self, container_id: str) -> Sequence[int]:
        if container_id == ROOT_ID or container_id in _LIBRARIES_BY_FIXED_ID:
            fixed = _LIBRARIES_BY_FIXED_ID.get(container_id)
            return [
                number << POSITION_BITS | index.top()
                for number, index in enumerate(self._indexes)
                if not fixed or index.has(fixed[1])
            ]
        if container_id in _CLASSES_BY_FIXED_ID:
            criteria = Comparison("upnp:class", "=", _CLASSES_BY_FIXED_ID[container_id][1])
            return self._search(ROOT_ID, criteria)
        if (found := self._locate(container_id)) is None:
            return ()
        number, position = found[0] >> POSITION_BITS, found[0] & _WITHIN_INDEX
        return _shifted(self._indexes[number].children(position), number << POSITION_BITS)

    def _search(self, container_id: str, criteria: Criteria) -> Sequence[int]:
        """Return each match once, as its original where that matches too."""
        deadline_s = time.thread_time() + work_limit.MAX_WORK_S
        container = self._locate(container_id)
        within = defaultdict(list)
        for position in [container[0]] if container else self.select(container_id, None, ()):
            within[position >> POSITION_BITS].append(position & _WITHIN_INDEX)
        matches: list[Match] = []
        for number, positions in sorted(within.items()):
            start = number << POSITION_BITS
            own = self._indexes[number].search(criteria, positions, deadline_s)
            matches += [Match(*x[:2], start + x.position) for x in own] if start else own
        found: dict[str, int] = {}
        for _, original_id, position in sorted(matches, key=attrgetter("rank")):
            if not container or position != container[0]:
                found.setdefault(original_id, position)
        return [*found.values()]


def _shifted(positions: Sequence[int], by: int) -> Sequence[int]:
    return [position + by for position in positions] if by else positions
