"""Lists that music apps browse: artists and their albums, genres, folders and radio stations."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from django.db.models import Count, Min, Q, QuerySet
from django.db.models.functions import Coalesce

from ister.catalog.identity import fold, normalize
from ister.catalog.kinds import PERFORMING, ItemKind
from ister.catalog.models import Credit, Genre, Item, Line
from ister.catalog.queries import paging
from ister.catalog.queries.people import works_of
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import present_links
from ister.db import bulk
from ister.media.formats import Medium

_MANY_FOLDERS = 100


class GenreCount(NamedTuple):
    name: str
    tracks: int
    albums: int


def album_artists(scope: Scope) -> QuerySet[Item]:
    """Return the people who have an album, alone or with others, by name."""
    albums = scope.items().filter(kind=ItemKind.ALBUM)
    shared = Credit.objects.filter(item__in=albums.values("pk"), type__in=PERFORMING)
    makers = albums.values("person").union(shared.values("person"))
    return Item.objects.filter(pk__in=makers).order_by("sort_name", "pk")


def artists_called(scope: Scope, name: str) -> list[int]:
    def load() -> list[dict[str, list[int]]]:
        by_name = defaultdict(list)
        for pk, title in scope.people().order_by("pk").values_list("pk", "title"):
            by_name[normalize(title)].append(pk)
        return [by_name]

    return paging.remembered(("artists by name", scope.key), scope, load)[0].get(
        normalize(name), []
    )


def albums_by_artist(scope: Scope, person_ids: Collection[int]) -> dict[int, list[int]]:
    """Return each artist's albums, the oldest first; for one with none, those they appear on."""
    albums, order = scope.items().filter(kind=ItemKind.ALBUM), ("year", "sort_name", "pk")
    own = bulk.grouped(albums, "person", person_ids, *order)
    credits = Credit.objects.filter(scope.shows_item("item__"))
    shared = credits.filter(item__kind=ItemKind.ALBUM, type__in=PERFORMING)
    columns = [f"item__{name}" for name in order]
    for pk, more in bulk.grouped(shared, "person", person_ids, *columns).items():
        own[pk] += more
    on_tracks = credits.filter(item__kind=ItemKind.TRACK).distinct()
    columns = [f"item__parent__{name}" for name in order]
    own |= bulk.grouped(on_tracks, "person", set(person_ids) - own.keys(), *columns)
    return {pk: [album[-1] for album in sorted(set(found))] for pk, found in own.items()}


def has_genre(name: str, kind: ItemKind) -> Q:
    """Match the tracks or albums of a genre. An album also has those of its tracks."""
    rows = Genre.objects.filter(key=fold(name.strip()))
    own = Q(pk__in=rows.values("item"))
    of_tracks = rows.filter(item__visible=True).values("item__parent")
    return own | Q(pk__in=of_tracks) if kind == ItemKind.ALBUM else own


def genre_counts(scope: Scope) -> Sequence[GenreCount]:
    """Return the genres by name, each with how many tracks and albums `has_genre` matches."""

    def load() -> list[GenreCount]:
        kinds = (ItemKind.TRACK, ItemKind.ALBUM)
        rows = Genre.objects.filter(scope.shows_item("item__"), item__kind__in=kinds)
        albums = Count(Coalesce("item__parent_id", "item_id"), distinct=True)
        counted = rows.values_list("key").annotate(Min("name"), Count("item__parent"), n=albums)
        return [GenreCount(*counts) for _, *counts in counted.order_by("key")]

    return paging.remembered(("music genres", scope.key), scope, load)


def tracks_like(scope: Scope, item: Item) -> QuerySet[Item]:
    """Return the other tracks that share the artist or a genre with a track, album or artist."""
    is_artist = item.kind == ItemKind.PERSON
    by_artist = works_of(scope, item.pk if is_artist else item.person_id or 0, PERFORMING)
    described = Q(item__in=by_artist.values("pk")) if is_artist else Q(item=item)
    of_genre = Genre.objects.filter(key__in=Genre.objects.filter(described).values("key"))
    alike = Q(pk__in=by_artist.values("pk")) | Q(pk__in=of_genre.values("item"))
    return scope.items().filter(alike, kind=ItemKind.TRACK).exclude(pk=item.pk)


def tracks_in_folders(scope: Scope, folder_ids: Collection[int]) -> dict[int, int]:
    """Return the folder of each track that has a file in one of these, in the order of files."""
    links = _track_links(scope).order_by("file__sort_name", "file", "start_ms")
    return dict(bulk.select(links, "file__folder", folder_ids, "item", "file__folder"))


def held_by_folders(scope: Scope, folder_ids: Collection[int]) -> dict[int, int]:
    """Return the id of the one album, or else the one artist, that each folder stands for.

    An album's tracks are in the folder or in its disc folders; an artist's may be in any inside it.
    """
    if len(folder_ids) < _MANY_FOLDERS:
        return dict(_held_by(scope, folder_ids))
    key = ("held", scope.key, tuple(folder_ids))
    return dict(paging.remembered(key, scope, lambda: _held_by(scope, folder_ids)))


def _held_by(scope: Scope, folder_ids: Collection[int]) -> list[tuple[int, int]]:
    inner = scope.folders().filter(parent__among=folder_ids)
    outer = {
        pk: (up, group != path)
        for pk, up, group, path in inner.values_list("pk", "parent", "group_folder", "path")
    }
    links = _track_links(scope).distinct()
    columns = ("file__folder", "item__parent", "item__parent__person")
    albums: dict[int, set[int | None]] = defaultdict(set)
    artists: dict[int, set[int | None]] = defaultdict(set)
    for pk, album_id, artist_id in bulk.select(links, columns[0], {*folder_ids, *outer}, *columns):
        albums[pk].add(album_id)
        artists[pk].add(artist_id)
        if pk in outer:
            parent_id, is_disc = outer[pk]
            albums[parent_id].add(album_id if is_disc else None)
            artists[parent_id].add(artist_id)
    found = {pk: _only(albums[pk]) or _only(artists[pk]) for pk in folder_ids}
    return [(pk, item_id) for pk, item_id in found.items() if item_id]


def radio_stations(scope: Scope) -> QuerySet[Line]:
    """Return the lines of playlists that name sound on the web and have no known end."""
    endless = scope.lines().filter(file=None, medium=Medium.AUDIO, size=None, duration_ms=None)
    return endless.order_by("folder", "position", "pk")


def _track_links(scope: Scope) -> QuerySet[Any]:
    return present_links(scope).filter(scope.shows_item("item__"), item__kind=ItemKind.TRACK)


def _only(ids: set[int | None]) -> int | None:
    return next(iter(ids)) if len(ids) == 1 else None
