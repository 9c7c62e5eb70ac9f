"""Items as entries: films, shows, albums, audiobooks and podcasts, down to what plays."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from dlna.content import addresses
from dlna.content.files import Files, full_date
from dlna.content.items import (
    PLAYABLE_KINDS,
    ItemRow,
    Items,
    LinkRow,
    Particulars,
    load_particulars,
)
from dlna.content.packing import Packer
from dlna.upnp import objects
from dlna.upnp.objects import NO_DETAILS, Details, DidlEntry
from ister.catalog.kinds import ItemKind

MAX_DESCRIPTION_CHARACTERS = 1000
ITEMS_AT_A_TIME = 4000

_ALBUM_KINDS = (ItemKind.ALBUM, ItemKind.BOOK, ItemKind.PODCAST)


class TrackRun(NamedTuple):
    """Neighbours on an album that have the same artists and genres."""

    album: DidlEntry
    artists: tuple[str, ...]
    genres: tuple[str, ...]
    positions: range


class Works:
    """Builds each item's original entry, and points its file's folder entry at it."""

    def __init__(self, items: Items, playable: Files, packer: Packer) -> None:
        self.items = items
        self.recent: dict[int, list[DidlEntry]] = {pk: [] for pk in items.recent_ids}
        self.runs: list[TrackRun] = []
        self._playable = playable
        self._packer = packer
        self._known = Particulars({}, {}, {}, {}, {})
        self._children: dict[int | None, list[ItemRow]] = defaultdict(list)
        for item in items.rows.values():
            self._children[item.parent_id].append(item)

    def of_kind(self, kind: ItemKind) -> list[DidlEntry]:
        rows = [item for item in self.items.rows.values() if item.kind == kind]
        namesakes = Counter(item.title for item in rows)
        if kind in (ItemKind.MOVIE, ItemKind.SHOW):
            rows = [
                replace(item, title=f"{item.title} ({item.year})")
                if namesakes[item.title] > 1 and item.year
                else item
                for item in rows
            ]
        entries = []
        for batch, item_ids in self._batches(rows):
            self._known = load_particulars(item_ids)
            entries += self._entries(batch, NO_DETAILS)
        return entries

    def _batches(self, rows: Sequence[ItemRow]) -> Iterator[tuple[list[ItemRow], list[int]]]:
        """Yield some of the rows at a time, with their ids and those of all below them."""
        batch: list[ItemRow] = []
        item_ids: list[int] = []
        for row in rows:
            batch.append(row)
            item_ids += self._family(row)
            if len(item_ids) >= ITEMS_AT_A_TIME or row is rows[-1]:
                yield batch, item_ids
                batch, item_ids = [], []

    def _family(self, item: ItemRow) -> Iterator[int]:
        yield item.pk
        for child in self._children.get(item.pk, ()):
            yield from self._family(child)

    def _entries(self, siblings: Sequence[ItemRow], inherited: Details) -> list[DidlEntry]:
        entries = []
        # A player can only be given whole files, so items that share one become one entry.
        sharers: dict[int, list[tuple[ItemRow, LinkRow]]] = defaultdict(list)
        for item in siblings:
            if item.kind in PLAYABLE_KINDS:
                for link in self._links(item):
                    sharers[link.file_id].append((item, link))
            elif container := self._container(item, inherited):
                entries.append(container)
        for group in sharers.values():
            item, link = group[0]
            title = self._title(group, inherited if len(sharers) == 1 else NO_DETAILS)
            entries.append(self._leaf(item, link, title, inherited))
        return entries

    def _links(self, item: ItemRow) -> list[LinkRow]:
        links = [
            each for each in self._known.links.get(item.pk, ()) if each.file_id in self._playable
        ]
        if item.kind == ItemKind.TRACK:
            return links[:1]  # An album that is there in two formats must not play each song twice.
        if len(links) > 1:
            links.sort(key=lambda link: (link.edition or "", link.part))
        return links

    def _container(self, item: ItemRow, inherited: Details) -> DidlEntry | None:
        details = self._details(item, inherited)
        children = self._children.get(item.pk, [])
        if item.kind == ItemKind.PODCAST:
            released = self._known.released
            children.sort(key=lambda child: (released.get(child.pk, ""), child.pk), reverse=True)
        else:
            children.sort(key=lambda child: (child.disc, child.number is None, child.number))
        if not (entries := self._entries(children, details)):
            return None
        upnp_class = objects.ALBUM if item.kind in _ALBUM_KINDS else objects.CONTAINER
        object_id = f"{addresses.ITEM}{item.pk}"
        container = self._packer.container(object_id, item.title, upnp_class, entries, details)
        if item.kind == ItemKind.ALBUM and container.children:
            stop = container.children.start
            for alike, run in groupby(entries, attrgetter("details.artists", "details.genres")):
                start, stop = stop, stop + len(list(run))
                self.runs.append(TrackRun(container, alike[0], alike[1], range(start, stop)))
        return container

    def _leaf(self, item: ItemRow, link: LinkRow, title: str, inherited: Details) -> DidlEntry:
        file = self._playable[link.file_id]
        entry_id = f"{addresses.ITEM}{item.pk}"
        links = self._known.links[item.pk]
        if len(links) > 1 and link is not next(x for x in links if x.file_id in self._playable):
            entry_id += file.id  # The oldest file keeps the plain id when versions are added.
        upnp_class = objects.FILM if item.kind == ItemKind.MOVIE else file.upnp_class
        details = self._details(item, inherited, file.details.art_path)
        entry = DidlEntry(entry_id, title, upnp_class, details, file.resource)
        file.ref_id, file.details = entry_id, details
        self._playable[link.file_id] = file
        if item.pk in self.recent:
            self.recent[item.pk].append(entry)
        return entry

    def _title(self, group: Sequence[tuple[ItemRow, LinkRow]], whole: Details) -> str:
        item, link = group[0]
        if len(group) > 1 and item.kind in (ItemKind.TRACK, ItemKind.CHAPTER):
            return whole.album or f"{item.title} – {group[-1][0].title}"
        title = " / ".join([each.title for each, _ in group])
        if len(self._known.links[item.pk]) == 1 or len(links := self._links(item)) == 1:
            return title
        alike = sum((each.edition, each.part) == (link.edition, link.part) for each in links)
        name = self._playable[link.file_id].title if alike > 1 else None
        marks = ", ".join(
            filter(None, (link.edition, f"part {link.part}" if link.part else None, name))
        )
        return f"{title} ({marks})" if marks else title

    def _details(self, item: ItemRow, inherited: Details, file_art: str | None = None) -> Details:
        items, known, kind = self.items, self._known, item.kind
        artist_ids = known.artist_ids.get(item.pk) or (item.person_id,)
        artists = tuple([items.rows[pk].title for pk in artist_ids if pk in items.rows])
        genres, description = known.genres.get(item.pk), known.descriptions.get(item.pk)
        number = None if item.number is None else int(item.number)
        is_album = kind in _ALBUM_KINDS
        return Details(
            artists=artists or inherited.artists,
            album_artist=artists[0] if is_album and artists else inherited.album_artist,
            album=item.title if is_album else inherited.album,
            genres=tuple(genres.split(", ")) if genres else inherited.genres,
            date=full_date(known.released.get(item.pk) or item.year),
            disc_number=item.disc or None if kind == ItemKind.TRACK else None,
            track_number=number if kind in (ItemKind.TRACK, ItemKind.CHAPTER) else None,
            series=item.title if kind == ItemKind.SHOW else inherited.series,
            season_number=number if kind == ItemKind.SEASON else inherited.season_number,
            episode_number=number if kind == ItemKind.EPISODE else None,
            description=description and description[:MAX_DESCRIPTION_CHARACTERS],
            art_path=items.art_paths.get(item.pk) or inherited.art_path or file_art,
        )
