"""Finds the later files that replace a missing album's: another format, edition or set of tags.

A new date or release id makes another key, so `register` has given those files new items.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from datetime import datetime
from typing import NamedTuple

from ister.catalog import stand_ins
from ister.catalog.changes import changing
from ister.catalog.identity import title_key
from ister.catalog.kinds import FileState, ItemKind
from ister.catalog.models import Directory, Item, ItemFile
from ister.db import bulk
from scanning.walk.copies import PAIRS_A_STEP, relink

_LINKS = ItemFile.objects.filter(is_extra=False, item__kind=ItemKind.TRACK).order_by("pk")
_COLUMNS = (
    *("pk", "item_id", "item__name", "item__disc", "item__number", "item__person__name"),
    *("item__parent_id", "item__parent__name", "item__parent__visible", "duration_ms"),
    *("file_id", "file__directory_id", "file__folder__group_folder", "file__inode"),
    "file__added_at",
)


class _Track(NamedTuple):
    link_id: int
    item_id: int
    title: str
    disc: int
    number: float | None
    artist: str | None
    album_id: int
    album: str
    album_is_present: bool
    duration_ms: int | None
    file_id: int
    directory_id: int
    folder: str
    inode: int
    added_at: datetime

    @property
    def marks(self) -> list[Hashable]:
        """What tells the track again: its names, or after a retag its file and its sound."""
        album = title_key(self.album)
        named = (album, title_key(self.artist or ""), title_key(self.title))
        stored = (album, self.directory_id, self.inode, self.disc, self.number, self.duration_ms)
        return [named, stored] if self.inode and self.number else [named]

    def follows(self, old: "_Track") -> bool:
        came_later = self.file_id > old.file_id and self.added_at != old.added_at
        return came_later and (self.album_id == old.album_id or not old.album_is_present)

    def is_in_place_of(self, old: "_Track") -> bool:
        is_same_file = bool(self.inode) and self.inode == old.inode
        return self.directory_id == old.directory_id and (self.folder == old.folder or is_same_file)


def pair_replaced_tracks(directory: Directory) -> Iterator[None]:
    """Give missing tracks to the files that took their place. Yield after each transaction.

    An edition in another folder only stands in for the album, which may return beside it.
    """
    links = _LINKS.filter(item__library=directory.library_id)
    pairs = _pairs(directory)
    in_place = [(old, new) for old, new in pairs if new.is_in_place_of(old)]
    for some in bulk.chunked(in_place, PAIRS_A_STEP):
        with changing(directory.library_id) as change:
            hidden = links.filter(item__visible=False, pk__among=[old.link_id for old, _ in some])
            still_hidden = set(hidden.values_list("item", flat=True))
            former = {new.item_id: old.item_id for old, new in some if old.item_id in still_hidden}
            rows = bulk.select(links, "item", former, "pk", "item_id")
            relink(change, {pk: (former[item_id], item_id) for pk, item_id in rows})
        yield
    kept = {old.album_id for old, _ in in_place}
    shared = Counter((a.album_id, b.album_id) for a, b in pairs if not a.album_is_present)
    albums = {old for old, _ in shared} - kept
    held = bulk.grouped(links, "item__parent", albums, "item_id", "file__state")
    stand_ins.lend(
        {
            old: new
            for (old, new), count in shared.items()
            if old in albums and all(state == FileState.MISSING for _, state in held[old])
            if 2 * count > len(set(held[old]))
        }
    )


def _pairs(directory: Directory) -> list[tuple[_Track, _Track]]:
    """Pair the directory's missing tracks with later ones, one to one."""
    links = _LINKS.filter(item__library=directory.library_id)
    missing = directory.files.filter(missing_since__isnull=False).values_list("pk", flat=True)
    lost = links.filter(item__visible=False, file__state=FileState.MISSING)
    gone = [*map(_Track._make, bulk.select(lost, "file", list(missing), *_COLUMNS))]
    if not gone:
        return []
    titles = {title_key(track.album) for track in gone}
    albums = Item.objects.filter(library=directory.library_id, kind=ItemKind.ALBUM, visible=True)
    album_ids = [pk for pk, name in albums.values_list("pk", "name") if title_key(name) in titles]
    present = links.filter(file__state=FileState.OK, file__registered=True)
    by_mark = defaultdict(list)
    for track in map(_Track._make, bulk.select(present, "item__parent", album_ids, *_COLUMNS)):
        for mark in track.marks:
            by_mark[mark].append(track)
    pairs, taken = [], set[int]()
    for old in gone:
        alike = (track for mark in old.marks for track in by_mark[mark])
        fitting = [track for track in alike if track.item_id not in taken and track.follows(old)]
        if fitting and old.item_id not in taken:
            new = max(fitting, key=lambda t: (t.is_in_place_of(old), t.number == old.number))
            pairs.append((old, new))
            taken |= {old.item_id, new.item_id}
    return pairs
