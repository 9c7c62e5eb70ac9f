"""Items as entries: films, shows, albums, audiobooks and podcasts, down to what plays."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from operator import attrgetter
from sys import intern
from typing import NamedTuple

from django.db.models import Case, Q, When
from msgspec import Struct
from msgspec.structs import replace

from dlna.content import addresses
from dlna.content.files import Files, full_date
from dlna.content.packing import Packer
from dlna.upnp import objects
from dlna.upnp.objects import NO_DETAILS, Details, DidlEntry
from ister.catalog.kinds import PERFORMING, PLAYABLE_KINDS, ItemKind
from ister.catalog.queries.metadata import best_texts, genres_of
from ister.catalog.queries.parts import part_order
from ister.catalog.queries.people import credited_ids
from ister.catalog.queries.pictures import ImageRef, artwork_of
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import Stretch, stretches_of
from ister.playback.media import stretches_to_play

MAX_DESCRIPTION_CHARACTERS = 1000
ITEMS_AT_A_TIME = 4000
RECENT_ITEMS = 50

_ALBUM_KINDS = (ItemKind.ALBUM, ItemKind.BOOK, ItemKind.PODCAST)
_VIDEO_WORKS = (ItemKind.MOVIE, ItemKind.SHOW)
_TRACK_KINDS = (ItemKind.TRACK, ItemKind.CHAPTER)


class ItemRow(Struct, frozen=True, gc=False):
    pk: int
    kind: str
    parent_id: int | None
    person_id: int | None
    title: str
    year: int
    disc: int
    number: float | None


class TrackRun(NamedTuple):
    """Neighbours on an album that have the same artists and genres."""

    album: DidlEntry
    artists: tuple[str, ...]
    genres: tuple[str, ...]
    positions: range


class Works:
    """Builds each item's original entry, and points its file's folder entry at it."""

    def __init__(self, scope: Scope, kind: ItemKind, playable: Files, packer: Packer) -> None:
        self.kind = kind  # Of the works at the top.
        self.runs: list[TrackRun] = []
        self._scope, self._playable, self._packer = scope, playable, packer
        items, is_top = scope.items(), Q(kind=kind)
        tops_by_name = [Case(When(is_top, then=column)) for column in ("sort_name", "year")]
        ordered = items.order_by(*tops_by_name, *part_order(kind))
        columns = ordered.values_list(*ItemRow.__struct_fields__).iterator()
        rows = [ItemRow(pk, intern(own_kind), *rest) for pk, own_kind, *rest in columns]
        makers = scope.listable(ItemKind.PERSON).filter(kind=ItemKind.PERSON)
        makers = makers if kind in (ItemKind.ALBUM, ItemKind.BOOK) else makers.none()
        named = makers.order_by("sort_name", "pk").values_list(*ItemRow.__struct_fields__)
        self.people = {row[0]: ItemRow(*row) for row in named}
        rows += self.people.values()
        self._tops = [item for item in rows if item.kind == kind]
        self._children: dict[int | None, list[ItemRow]] = defaultdict(list)
        for item in rows:
            self._children[item.parent_id].append(item)
        artwork, path_of = artwork_of(scope, rows).items(), cache(_art_path)
        self.art_paths = {pk: path_of(art.picture) for pk, art in artwork if art.picture}
        newest = items.filter(kind__in=PLAYABLE_KINDS).order_by("-added_at", "-pk")[:RECENT_ITEMS]
        self.recent: dict[int, list[DidlEntry]] = {pk: [] for (pk,) in newest.values_list("pk")}

    def entries(self) -> list[DidlEntry]:
        """Pack all the works, and return those at the top."""
        rows = self._tops
        namesakes = Counter(item.title for item in rows)
        if self.kind in _VIDEO_WORKS:
            rows = [
                replace(item, title=f"{item.title} ({item.year})")
                if namesakes[item.title] > 1 and item.year
                else item
                for item in rows
            ]
        entries = []
        for batch, item_ids in self._batches(rows):
            self._load(item_ids)
            entries += self._entries(batch, NO_DETAILS)
        return entries

    def _load(self, item_ids: list[int]) -> None:
        """Read what describes one batch. All at once, it would take too much memory."""
        scope = self._scope
        read = stretches_to_play if self.kind in _VIDEO_WORKS else stretches_of
        self._stretches = read(scope, item_ids)
        self._artist_ids = credited_ids(scope, item_ids if self.people else (), PERFORMING)
        self._descriptions, self._released = best_texts(scope, item_ids, "description", "released")
        self._genres = genres_of(item_ids)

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

    def _family(self, item: ItemRow) -> list[int]:
        """Return the ids of an item and of all below it."""
        item_ids = [item.pk]
        for child in self._children.get(item.pk, ()):
            item_ids += self._family(child) if child.pk in self._children else (child.pk,)
        return item_ids

    def _entries(self, siblings: Sequence[ItemRow], inherited: Details) -> list[DidlEntry]:
        entries = []
        # A player can only be given whole files, so items that share one become one entry.
        sharers: dict[int, list[tuple[ItemRow, Stretch]]] = defaultdict(list)
        for item in siblings:
            if item.kind in PLAYABLE_KINDS:
                for stretch in self._stretches_of(item):
                    sharers[stretch.file_id].append((item, stretch))
            elif container := self._container(item, inherited):
                entries.append(container)
        for group in sharers.values():
            item, stretch = group[0]
            title = self._title(group, inherited if len(sharers) == 1 else NO_DETAILS)
            entries.append(self._leaf(item, stretch, title, inherited))
        return entries

    def _stretches_of(self, item: ItemRow) -> list[Stretch]:
        own = [each for each in self._stretches.get(item.pk, ()) if each.file_id in self._playable]
        # An album that is there in two formats must not play each song twice.
        return own[:1] if len(own) > 1 and item.kind == ItemKind.TRACK else own

    def _container(self, item: ItemRow, inherited: Details) -> DidlEntry | None:
        details = self._details(item, inherited)
        children = self._children.get(item.pk, [])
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

    def _leaf(self, item: ItemRow, stretch: Stretch, title: str, inherited: Details) -> DidlEntry:
        file = self._playable[stretch.file_id]
        entry_id = f"{addresses.ITEM}{item.pk}"
        has_others = len(self._stretches[item.pk]) > 1
        if has_others and any(each.id < stretch.id for each in self._stretches_of(item)):
            entry_id += file.id  # The oldest file keeps the plain id when versions are added.
        upnp_class = objects.FILM if item.kind == ItemKind.MOVIE else file.upnp_class
        details = self._details(item, inherited, file.details.art_path)
        entry = DidlEntry(entry_id, title, upnp_class, details, file.resource)
        file.ref_id, file.details = entry_id, details
        self._playable[stretch.file_id] = file
        if item.pk in self.recent:
            self.recent[item.pk].append(entry)
        return entry

    def _title(self, group: Sequence[tuple[ItemRow, Stretch]], whole: Details) -> str:
        item, stretch = group[0]
        if len(group) > 1 and item.kind in _TRACK_KINDS:
            return whole.album or f"{item.title} – {group[-1][0].title}"
        title = " / ".join([each.title for each, _ in group]) if len(group) > 1 else item.title
        if len(self._stretches[item.pk]) == 1 or len(own := self._stretches_of(item)) == 1:
            return title
        alike = sum((each.edition, each.part) == (stretch.edition, stretch.part) for each in own)
        name = self._playable[stretch.file_id].title if alike > 1 else None
        marks = ", ".join(
            filter(None, (stretch.edition, f"part {stretch.part}" if stretch.part else None, name))
        )
        return f"{title} ({marks})" if marks else title

    def _details(self, item: ItemRow, inherited: Details, file_art: str | None = None) -> Details:
        pk, kind, people = item.pk, item.kind, self.people
        artist_ids = self._artist_ids.get(pk) or (item.person_id,)
        artists = tuple([people[each].title for each in artist_ids if each in people])
        description = self._descriptions.get(pk)
        number = None if item.number is None else int(item.number)
        is_album = kind in _ALBUM_KINDS
        return Details(
            artists=artists or inherited.artists,
            album_artist=artists[0] if is_album and artists else inherited.album_artist,
            album=item.title if is_album else inherited.album,
            genres=self._genres.get(pk, inherited.genres),
            date=full_date(self._released.get(pk) or item.year),
            disc_number=None if item.kind == ItemKind.EPISODE else item.disc or None,
            track_number=number if kind in _TRACK_KINDS else None,
            series=item.title if kind == ItemKind.SHOW else inherited.series,
            season_number=number if kind == ItemKind.SEASON else inherited.season_number,
            episode_number=number if kind == ItemKind.EPISODE else None,
            description=description and description[:MAX_DESCRIPTION_CHARACTERS],
            art_path=self.art_paths.get(pk) or file_art,
        )


def _art_path(image: ImageRef) -> str:
    return addresses.art_path(addresses.IMAGE, image.id, image.revision or 0)
