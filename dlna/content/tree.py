"""The whole tree as it stood at one moment. Never changed, so a rescan disturbs no reader."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from dlna.content.properties import Scope, sort_entries
from dlna.upnp import objects
from dlna.upnp.criteria import Comparison, Criteria, SortKey
from dlna.upnp.objects import CONTAINER, FOLDER, ROOT_ID, Entry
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
_KEPT_LISTINGS = 32
_KEPT_SCOPES = 8


@dataclass(frozen=True, slots=True)
class Shelf:
    """One library's part of the tree."""

    top: Entry
    entries: Mapping[str, Entry]
    media: frozenset[Medium]
    borrows: bool  # Its playlists name files of other libraries.


def shelve(top: Entry, *, borrows: bool) -> Shelf:
    """Index everything below `top` and tell each entry its parent."""
    top.parent_id = ROOT_ID
    entries, media, pending = {top.id: top}, set(), [top]
    while pending:
        container = pending.pop()
        for child in container.children or ():
            child.parent_id = container.id
            entries[child.id] = child
            if child.resource:
                media.add(child.resource.medium)
            else:
                pending.append(child)
    return Shelf(top, entries, frozenset(media), borrows)


class Tree:
    def __init__(self, shelves: Sequence[Shelf]) -> None:
        self._shelves = shelves
        self.root = Entry(ROOT_ID, "Root", FOLDER, children=[shelf.top for shelf in shelves])
        self._listing = _cached_listings()
        self._fixed: dict[str, Entry] = {ROOT_ID: self.root}

    def find(self, object_id: str) -> Entry | None:
        for shelf in self._shelves:
            if entry := shelf.entries.get(object_id):
                return entry
        if object_id not in self._fixed and (container := self._make_fixed(object_id)):
            self._fixed[object_id] = container
        return self._fixed.get(object_id)

    def select(
        self, container: Entry, criteria: Criteria | None, order: tuple[SortKey, ...]
    ) -> Sequence[Entry]:
        """Return the container's children or, given criteria, the matches anywhere below it."""
        if criteria is None and not order:
            return container.children or ()
        return self._listing(container, criteria, order)

    def _make_fixed(self, object_id: str) -> Entry | None:
        if object_id in _LIBRARIES_BY_FIXED_ID:
            title, medium = _LIBRARIES_BY_FIXED_ID[object_id]
            children = [shelf.top for shelf in self._shelves if medium in shelf.media]
        elif object_id in _CLASSES_BY_FIXED_ID:
            title, upnp_class = _CLASSES_BY_FIXED_ID[object_id]
            children = [*self.select(self.root, Comparison("upnp:class", "=", upnp_class), ())]
        else:
            return None
        return Entry(object_id, title, CONTAINER, children=children, parent_id=ROOT_ID)


def _cached_listings() -> Callable[[Entry, Criteria | None, tuple[SortKey, ...]], list[Entry]]:
    """Players page through a listing, so each is searched and sorted once."""
    scope_of = lru_cache(_KEPT_SCOPES)(Scope)

    @lru_cache(_KEPT_LISTINGS)
    def listing(
        container: Entry, criteria: Criteria | None, order: tuple[SortKey, ...]
    ) -> list[Entry]:
        found = container.children if criteria is None else scope_of(container).search(criteria)
        return sort_entries(found or (), order)

    return listing
