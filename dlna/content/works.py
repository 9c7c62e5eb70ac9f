"""Items as entries: films, shows, albums, audiobooks and podcasts, down to what plays."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from django.db.models import Count
from msgspec import Struct
from msgspec.structs import replace

from dlna.content import addresses
from dlna.content.files import Files, full_date
from dlna.upnp import objects
from dlna.upnp.objects import NO_DETAILS, Details, DidlEntry
from ister.catalog.kinds import PERFORMING, PLAYABLE_KINDS, ItemKind
from ister.catalog.models import Item
from ister.catalog.queries.metadata import best_texts, genres_of
from ister.catalog.queries.parts import part_order
from ister.catalog.queries.people import credited_ids, people_by_id
from ister.catalog.queries.pictures import ImageRef, Pictured, artwork_of
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import Stretch, stretches_of
from ister.db import bulk
from ister.playback.media import stretches_to_play

MAX_DESCRIPTION_CHARACTERS = 1000

_ALBUM_KINDS = (ItemKind.ALBUM, ItemKind.BOOK, ItemKind.PODCAST)
_VIDEO_WORKS = (ItemKind.MOVIE, ItemKind.SHOW)
_TRACK_KINDS = (ItemKind.TRACK, ItemKind.CHAPTER)


class ItemRow(Struct, frozen=True, gc=False):
    pk: int
    kind: str
    parent_id: int | None
    person_id: int | None
    title: str
    sort_name: str
    year: int
    disc: int
    number: float | None


class Person(NamedTuple):
    title: str
    sort_name: str
    art_path: str | None


class Node(Struct, gc=False):
    """An item's original entry."""

    entry: DidlEntry
    artist_ids: tuple[int, ...]
    parts: Sequence["Node"] = ()


def load_people(scope: Scope, person_ids: Iterable[int | None]) -> dict[int, Person]:
    people = [*people_by_id(scope, person_ids).values()]
    art_paths = _art_paths(scope, people)
    return {one.pk: Person(one.title, one.sort_name, art_paths.get(one.pk)) for one in people}


def namesakes(scope: Scope, kind: str) -> set[int]:
    """Return the films or shows that need their year to be told from another."""
    if kind not in _VIDEO_WORKS:
        return set()
    works = scope.items().filter(kind=kind)
    titles = works.values("title").annotate(count=Count("pk")).filter(count__gt=1).values("title")
    return set(works.filter(title__in=titles).exclude(year=0).values_list("pk", flat=True))


def works_holding(item_ids: Collection[int], kind: str) -> set[int]:
    """Return the works that are, hold or are held by these items, whether visible or not."""
    held = bulk.select(Item.objects.all(), "parent", item_ids, "pk", "kind")
    found = {pk for pk, own_kind in held if own_kind == kind}
    while rows := bulk.select(Item.objects.all(), "pk", item_ids, "pk", "kind", "parent"):
        found |= {pk for pk, own_kind, _ in rows if own_kind == kind}
        item_ids = {parent for _, own_kind, parent in rows if parent and own_kind != kind}
    return found


class Works:
    """Some works of one kind, with all that is below them."""

    def __init__(self, scope: Scope, kind: str, work_ids: Iterable[int], playable: Files) -> None:
        self._playable = playable
        self._children: dict[int | None, list[ItemRow]] = defaultdict(list)
        self.work_of_part: dict[int, int] = {}
        items, columns = scope.items().order_by(*part_order(kind)), ItemRow.__struct_fields__
        found = [ItemRow(*row) for row in bulk.select(items, "pk", work_ids, *columns)]
        self.tops = level = [item for item in found if item.kind == kind]
        rows = [*level]
        while wholes := [item.pk for item in level if item.kind not in PLAYABLE_KINDS]:
            level = [ItemRow(*row) for row in bulk.select(items, "parent", wholes, *columns)]
            rows += level
            for item in level:
                assert item.parent_id
                self._children[item.parent_id].append(item)
                self.work_of_part[item.pk] = self.work_of_part.get(item.parent_id, item.parent_id)

        item_ids = [item.pk for item in rows]
        read = stretches_to_play if kind in _VIDEO_WORKS else stretches_of
        self._stretches = read(scope, item_ids)
        playable.load(each.file_id for own in self._stretches.values() for each in own)
        made = rows if kind in (ItemKind.ALBUM, ItemKind.BOOK) else []
        self._credited = credited_ids(scope, [item.pk for item in made], PERFORMING)
        named = chain([item.person_id for item in made], *self._credited.values())
        self.people = load_people(scope, named)
        self._art_paths = _art_paths(scope, rows)
        self._descriptions, self._released = best_texts(scope, item_ids, "description", "released")
        self._genres = genres_of(item_ids)

    def nodes(self, work: ItemRow, *, with_year: bool) -> list[Node]:
        """Return a work's entries: none if nothing plays, and several for a film's versions."""
        titled = replace(work, title=f"{work.title} ({work.year})") if with_year else work
        return self._nodes([titled], NO_DETAILS, ())

    def _nodes(
        self, siblings: Sequence[ItemRow], inherited: Details, artist_ids: tuple[int, ...]
    ) -> list[Node]:
        nodes = []
        # A player can only be given whole files, so items that share one become one entry.
        sharers: dict[int, list[tuple[ItemRow, Stretch]]] = defaultdict(list)
        for item in siblings:
            if item.kind in PLAYABLE_KINDS:
                for stretch in self._stretches_of(item):
                    sharers[stretch.file_id].append((item, stretch))
            elif container := self._container(item, inherited, artist_ids):
                nodes.append(container)
        for group in sharers.values():
            item, stretch = group[0]
            title = self._title(group, inherited if len(sharers) == 1 else NO_DETAILS)
            own_ids = self._artist_ids(item)
            entry = self._leaf(item, stretch, title, own_ids, inherited)
            nodes.append(Node(entry, own_ids or artist_ids))
        return nodes

    def _stretches_of(self, item: ItemRow) -> list[Stretch]:
        own = [each for each in self._stretches.get(item.pk, ()) if each.file_id in self._playable]
        # An album that is there in two formats must not play each song twice.
        return own[:1] if len(own) > 1 and item.kind == ItemKind.TRACK else own

    def _artist_ids(self, item: ItemRow) -> tuple[int, ...]:
        named = self._credited.get(item.pk) or [item.person_id or 0]
        return tuple([pk for pk in named if pk in self.people])

    def _container(
        self, item: ItemRow, inherited: Details, artist_ids: tuple[int, ...]
    ) -> Node | None:
        own_ids = self._artist_ids(item)
        details = self._details(item, own_ids, inherited)
        children = self._children.get(item.pk, [])
        if not (parts := self._nodes(children, details, own_ids or artist_ids)):
            return None
        upnp_class = objects.ALBUM if item.kind in _ALBUM_KINDS else objects.CONTAINER
        object_id = f"{addresses.ITEM}{item.pk}"
        entry = DidlEntry(object_id, item.title, upnp_class, details, child_count=len(parts))
        return Node(entry, own_ids or artist_ids, parts)

    def _leaf(
        self,
        item: ItemRow,
        stretch: Stretch,
        title: str,
        artist_ids: tuple[int, ...],
        inherited: Details,
    ) -> DidlEntry:
        file = self._playable[stretch.file_id].entry
        entry_id = f"{addresses.ITEM}{item.pk}"
        has_others = len(self._stretches[item.pk]) > 1
        if has_others and any(each.id < stretch.id for each in self._stretches_of(item)):
            entry_id += file.id  # The oldest file keeps the plain id when versions are added.
        upnp_class = objects.FILM if item.kind == ItemKind.MOVIE else file.upnp_class
        details = self._details(item, artist_ids, inherited, file.details.art_path)
        return DidlEntry(entry_id, title, upnp_class, details, file.resource)

    def _title(self, group: Sequence[tuple[ItemRow, Stretch]], whole: Details) -> str:
        item, stretch = group[0]
        if len(group) > 1 and item.kind in _TRACK_KINDS:
            return whole.album or f"{item.title} – {group[-1][0].title}"
        title = " / ".join([each.title for each, _ in group]) if len(group) > 1 else item.title
        if len(self._stretches[item.pk]) == 1 or len(own := self._stretches_of(item)) == 1:
            return title
        alike = sum((each.edition, each.part) == (stretch.edition, stretch.part) for each in own)
        name = self._playable[stretch.file_id].entry.title if alike > 1 else None
        marks = ", ".join(
            filter(None, (stretch.edition, f"part {stretch.part}" if stretch.part else None, name))
        )
        return f"{title} ({marks})" if marks else title

    def _details(
        self,
        item: ItemRow,
        artist_ids: tuple[int, ...],
        inherited: Details,
        file_art: str | None = None,
    ) -> Details:
        pk, kind = item.pk, item.kind
        artists = tuple([self.people[each].title for each in artist_ids])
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
            art_path=self._art_paths.get(pk) or file_art,
        )


def _art_paths(scope: Scope, items: Sequence[Pictured]) -> dict[int, str]:
    artwork, path_of = artwork_of(scope, items).items(), cache(_art_path)
    return {pk: path_of(art.picture) for pk, art in artwork if art.picture}


def _art_path(image: ImageRef) -> str:
    return addresses.art_path(addresses.IMAGE, image.id, image.revision or 0)
