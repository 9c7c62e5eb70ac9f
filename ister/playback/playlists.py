"""A user's own playlists: picked by hand, or smart ones that a filter fills."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import QuerySet

from ister.accounts.models import User
from ister.accounts.related_visibility import images_of_visible_items
from ister.accounts.visibility import parse_id, visible_libraries
from ister.catalog.kinds import ImageType, ItemKind
from ister.catalog.models import Image, Item, Playlist, PlaylistEntry
from ister.db import bulk
from ister.db.instances import instances
from ister.errors import IsterError, NotFoundError
from ister.playback import entries
from ister.playback.profiles import find_item, find_library
from ister.playback.saved_views import Definition
from ister.playback.selections import Selection
from ister.playback.vocabulary import LISTED_KINDS

MAX_PLAYLISTS = 1000
COVER_COUNT = 4
COVERED_ENTRIES = 50  # Covers come from this many entries at the start.
_COVERED_BY_PARENT = (ItemKind.TRACK, ItemKind.PODCAST_EPISODE)


def playlists_of(user: User) -> QuerySet[Playlist]:
    return Playlist.objects.filter(user=user, library__in=visible_libraries(user))


def shown_entries() -> QuerySet[PlaylistEntry]:
    """Return entries in order. One whose file is gone is left out until it returns."""
    return PlaylistEntry.objects.filter(item__visible=True).order_by("position", "pk")


def find_playlist(user: User, playlist_id: object) -> Playlist:
    playlist = playlists_of(user).filter(pk=parse_id(playlist_id)).first()
    if playlist is None:
        raise NotFoundError("No such playlist.")
    return playlist


def create_playlist(user: User, definition: Definition, *, smart: bool) -> Playlist:
    library = find_library(user, definition.library_id)
    if library.type not in LISTED_KINDS:
        raise IsterError(f"A {library.type} library has no playlists.")
    if playlists_of(user).count() >= MAX_PLAYLISTS:
        raise IsterError(f"You can have at most {MAX_PLAYLISTS:,} playlists. Delete one first.")
    return _define(Playlist(user=user, library=library), definition, smart)


def update_playlist(
    user: User, playlist_id: object, definition: Definition, *, smart: bool
) -> Playlist:
    playlist = find_playlist(user, playlist_id)
    is_smart = playlist.filter is not None
    if (parse_id(definition.library_id), smart) != (playlist.library_id, is_smart):
        raise IsterError("A playlist's library and type cannot change. Make a new one.")
    return _define(playlist, definition, smart)


def delete_playlist(user: User, playlist_id: object) -> None:
    find_playlist(user, playlist_id).delete()


def add_item(user: User, playlist_id: object, item_id: object, after_id: object = None) -> Playlist:
    with _editing(user, playlist_id) as playlist:
        item = find_item(user, LISTED_KINDS[playlist.library.type], item_id)
        if item.library_id != playlist.library_id:
            raise NotFoundError("The playlist's library has no such item.")
        position = entries.new_position(playlist.entries.all(), after_id)
        playlist.entries.create(item=item, position=position)
    return playlist


def move_entry(user: User, playlist_id: object, entry_id: object, after_id: object) -> Playlist:
    with _editing(user, playlist_id) as playlist:
        entries.move(playlist.entries.all(), entry_id, after_id)
    return playlist


def remove_entry(user: User, playlist_id: object, entry_id: object) -> Playlist:
    with _editing(user, playlist_id) as playlist:
        entries.find_entry(playlist.entries.all(), entry_id).delete()
    return playlist


def opening_of_smart(user: User, playlist: Playlist) -> list[int]:
    return list(Selection.stored_in(playlist).ids(user, COVERED_ENTRIES))


def covers(user: User, openings: Mapping[int, Sequence[int]]) -> dict[int, list[Image]]:
    """Return a few different pictures for each list of item ids."""
    item_ids = {pk for opening in openings.values() for pk in opening}
    columns = ("pk", "kind", "parent_id", "parent__parent_id")
    holders = {
        pk: (parent, pk) if kind in _COVERED_BY_PARENT else (pk, parent, grandparent)
        for pk, kind, parent, grandparent in bulk.select(
            Item.objects.all(), "pk", item_ids, *columns
        )
    }
    best = _best_images(user, {pk for chain in holders.values() for pk in chain if pk})
    images = {
        pk: next((best[holder] for holder in chain if holder in best), None)
        for pk, chain in holders.items()
    }
    return {
        key: list(dict.fromkeys(filter(None, map(images.get, opening))))[:COVER_COUNT]
        for key, opening in openings.items()
    }


def _best_images(user: User, item_ids: Iterable[int]) -> dict[int, Image]:
    images = instances(images_of_visible_items(user).filter(item__among=list(item_ids)))
    images.sort(key=lambda image: image.type != ImageType.COVER)
    return {image.item_id: image for image in reversed(images)}


def _define(playlist: Playlist, definition: Definition, smart: bool) -> Playlist:
    if smart != (definition.filter is not None):
        raise IsterError("A smart playlist needs a filter, and a manual one takes none.")
    if smart and definition.filter_kind != (kind := LISTED_KINDS[playlist.library.type]):
        raise IsterError(f"A playlist of this library holds only items of the kind {kind}.")
    definition.write_to(playlist)
    return playlist


@contextmanager
def _editing(user: User, playlist_id: object) -> Iterator[Playlist]:
    playlist = find_playlist(user, playlist_id)
    if playlist.filter is not None:
        raise IsterError("A smart playlist has no entries to edit. Change its filter.")
    with transaction.atomic():
        if not Playlist.objects.select_for_update().filter(pk=playlist.pk).values_list("pk"):
            raise NotFoundError("No such playlist.")
        yield playlist
