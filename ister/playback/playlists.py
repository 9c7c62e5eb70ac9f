"""Playlists: a user's own, picked by hand or filled by a filter, and a music library's files."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Q, QuerySet

from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_libraries
from ister.catalog.kinds import LIBRARIES, FileState
from ister.catalog.models import Image, Playlist, PlaylistEntry
from ister.catalog.queries.items import get_item, get_row, items_by_id, parse_id
from ister.catalog.queries.pictures import artwork_of, images_by_id
from ister.catalog.queries.scope import Scope
from ister.errors import IsterError, NotFoundError
from ister.playback import entries
from ister.playback.profiles import find_library
from ister.playback.saved_views import Definition
from ister.playback.selections import Selection

MAX_PLAYLISTS = 1000
COVER_COUNT = 4
COVERED_ENTRIES = 50  # Covers come from this many entries at the start.


def playlists_of(user: User) -> QuerySet[Playlist]:
    """Return a user's own playlists, and those that everyone in their library sees."""
    shown = Q(user=user) | Q(file__state__in=(FileState.OK, FileState.FAILED))
    return Playlist.objects.filter(shown, library__in=visible_libraries(user))


def shown_entries() -> QuerySet[PlaylistEntry]:
    """Return entries in order. One whose file is gone is left out until it returns."""
    return PlaylistEntry.objects.filter(item__visible=True).order_by("position", "pk")


def find_playlist(user: User, playlist_id: object) -> Playlist:
    return get_row(playlists_of(user), playlist_id, "No such playlist.")


def find_own_playlist(user: User, playlist_id: object) -> Playlist:
    """Return a playlist that the user may change."""
    playlist = find_playlist(user, playlist_id)
    if playlist.file_id is not None:
        raise IsterError("This playlist follows a file in the library. Change that file instead.")
    return playlist


def create_playlist(user: User, definition: Definition, *, smart: bool) -> Playlist:
    library = find_library(user, definition.library_id)
    if LIBRARIES[library.type].playlist_kind is None:
        raise IsterError(f"A {library.type} library has no playlists.")
    if playlists_of(user).filter(user=user).count() >= MAX_PLAYLISTS:
        raise IsterError(f"You can have at most {MAX_PLAYLISTS:,} playlists. Delete one first.")
    return _define(Playlist(user=user, library=library), definition, smart)


def update_playlist(
    user: User, playlist_id: object, definition: Definition, *, smart: bool
) -> Playlist:
    playlist = find_own_playlist(user, playlist_id)
    is_smart = playlist.filter is not None
    if (parse_id(definition.library_id), smart) != (playlist.library_id, is_smart):
        raise IsterError("A playlist's library and type cannot change. Make a new one.")
    return _define(playlist, definition, smart)


def add_item(user: User, playlist_id: object, item_id: object, after_id: object = None) -> Playlist:
    with _editing(user, playlist_id) as playlist:
        item = get_item(scope_of(user), item_id, LIBRARIES[playlist.library.type].playlist_kind)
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


def opening_of_smart(user: User, scope: Scope, playlist: Playlist) -> list[int]:
    return list(Selection.stored_in(playlist).ids(user, scope, COVERED_ENTRIES))


def covers(scope: Scope, openings: Mapping[int, Sequence[int]]) -> dict[int, list[Image]]:
    """Return a few different pictures for each list of item ids."""
    items = items_by_id(scope, {pk for opening in openings.values() for pk in opening})
    artwork = artwork_of(scope, list(items.values()))
    pictures = {pk: art.picture.id for pk, art in artwork.items() if art.picture}
    chosen = {
        key: list(dict.fromkeys(filter(None, map(pictures.get, opening))))[:COVER_COUNT]
        for key, opening in openings.items()
    }
    images = images_by_id(pk for image_ids in chosen.values() for pk in image_ids)
    return {key: [images[pk] for pk in ids if pk in images] for key, ids in chosen.items()}


def _define(playlist: Playlist, definition: Definition, smart: bool) -> Playlist:
    if smart != (definition.filter is not None):
        raise IsterError("A smart playlist needs a filter, and a manual one takes none.")
    if smart and definition.filter_kind != (kind := LIBRARIES[playlist.library.type].playlist_kind):
        raise IsterError(f"A playlist of this library holds only items of the kind {kind}.")
    definition.write_to(playlist)
    return playlist


@contextmanager
def _editing(user: User, playlist_id: object) -> Iterator[Playlist]:
    playlist = find_own_playlist(user, playlist_id)
    if playlist.filter is not None:
        raise IsterError("A smart playlist has no entries to edit. Change its filter.")
    with transaction.atomic():
        if not Playlist.objects.select_for_update().filter(pk=playlist.pk).values_list("pk"):
            raise NotFoundError("No such playlist.")
        yield playlist
