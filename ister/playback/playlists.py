"""Playlists: a user's own, picked by hand or filled by a filter, and a music library's files."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import BigIntegerField, Case, Count, OuterRef, Q, QuerySet, Subquery, When
from django.utils import timezone

from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_library
from ister.catalog.kinds import LIBRARIES, FileState, ItemKind
from ister.catalog.models import Image, Item, Playlist, PlaylistEntry
from ister.catalog.queries.items import get_row, items_by_id, parse_id
from ister.catalog.queries.parts import playable_ids
from ister.catalog.queries.pictures import artwork_of, images_by_id
from ister.catalog.queries.scope import Scope
from ister.db import bulk
from ister.errors import IsterError, NotFoundError
from ister.playback import entries
from ister.playback.media import VIDEO_KINDS
from ister.playback.saved_views import Definition, checked_comment, checked_name
from ister.playback.selections import Selection

MAX_PLAYLISTS = 1000
COVER_COUNT = 4
COVERED_ENTRIES = 50  # Covers come from this many entries at the start.


def playlists_of(user: User) -> QuerySet[Playlist]:
    """Return a user's own playlists, and those that everyone in their library sees.

    Each has a `home_id`: its library or, while that is closed, the one of its first shown entry.
    """
    scope = scope_of(user)
    shown = Q(user=user) | Q(file__state__in=(FileState.OK, FileState.FAILED))
    first = shown_entries(scope).filter(playlist=OuterRef("pk")).values("item__library")[:1]
    own = When(library__among=scope.library_ids, then="library")
    home = Case(own, default=Subquery(first), output_field=BigIntegerField())
    return Playlist.objects.filter(shown).annotate(home_id=home).filter(home_id__isnull=False)


def shown_entries(scope: Scope) -> QuerySet[PlaylistEntry]:
    """Return entries in order. One whose file is gone is left out until it returns."""
    return PlaylistEntry.objects.filter(scope.shows_item("item__")).order_by("position", "pk")


def kinds_in(library_type: str) -> tuple[ItemKind, ...]:
    """Return what a playlist of such a library holds. Films and episodes may share one."""
    kind = LIBRARIES[library_type].playlist_kind
    return VIDEO_KINDS if kind in VIDEO_KINDS else (kind,) if kind else ()


def can_be_listed(item: Item) -> bool:
    """Say whether a playlist can hold the item, or else its tracks or episodes."""
    is_whole = item.kind in (ItemKind.ALBUM, ItemKind.SEASON, ItemKind.SHOW)
    return item.library is not None and (is_whole or item.kind in kinds_in(item.library.type))


def listed_as(scope: Scope, item: Item) -> list[int]:
    """Return the ids of the entries that an item which `can_be_listed` becomes."""
    if item.kind == ItemKind.BOOK:
        return [item.pk]
    return playable_ids(scope, [item.pk], item.kind)[item.pk]


def able_to_hold(user: User, item: Item) -> QuerySet[Playlist]:
    """Return the user's manual playlists to which this item can be added."""
    held = kinds_in(item.library.type) if item.library else None
    types = [library_type for library_type in LIBRARIES if kinds_in(library_type) == held]
    return playlists_of(user).filter(user=user, filter__isnull=True, library__type__in=types)


def find_playlist(user: User, playlist_id: object) -> Playlist:
    return get_row(playlists_of(user), playlist_id, "No such playlist.")


def find_own_playlist(user: User, playlist_id: object) -> Playlist:
    """Return a playlist that the user may change."""
    playlist = find_playlist(user, playlist_id)
    if playlist.file_id is not None:
        raise IsterError("This playlist follows a file in the library. Change that file instead.")
    return playlist


def create_playlist(user: User, definition: Definition, *, smart: bool) -> Playlist:
    library = visible_library(user, definition.library_id)
    if LIBRARIES[library.type].playlist_kind is None:
        raise IsterError(f"A {library.type} library has no playlists.")
    if playlists_of(user).filter(user=user).count() >= MAX_PLAYLISTS:
        raise IsterError(f"You can have at most {MAX_PLAYLISTS:,} playlists. Delete one first.")
    return find_playlist(user, _define(Playlist(user=user, library=library), definition, smart).pk)


def update_playlist(
    user: User, playlist_id: object, definition: Definition, *, smart: bool
) -> Playlist:
    playlist = find_own_playlist(user, playlist_id)
    is_smart = playlist.filter is not None
    if (parse_id(definition.library_id), smart) != (getattr(playlist, "home_id", None), is_smart):
        raise IsterError("A playlist's library and type cannot change. Make a new one.")
    return _define(playlist, definition, smart)


def describe(
    user: User, playlist_id: object, *, name: str | None = None, comment: str | None = None
) -> Playlist:
    """Change a playlist's name or its comment. An empty comment removes it."""
    playlist = find_own_playlist(user, playlist_id)
    if name is not None:
        playlist.name = checked_name(name)
    if comment is not None:
        playlist.comment = checked_comment(comment)
    playlist.updated_at = timezone.now()
    playlist.save(update_fields=["name", "comment", "updated_at"])
    return playlist


def add_item(user: User, playlist_id: object, item_id: object, after_id: object = None) -> Playlist:
    with _editing(user, playlist_id) as playlist:
        [pk] = _fitting(user, playlist, [item_id])
        position = entries.new_position(playlist.entries.all(), after_id)
        playlist.entries.create(item_id=pk, position=position)
    return playlist


def add_items(user: User, playlist_id: object, item_ids: Sequence[object]) -> Playlist:
    """Add the items at the end: all of them, or none."""
    with _editing(user, playlist_id) as playlist:
        _append(playlist, _fitting(user, playlist, item_ids))
    return playlist


def replace_entries(user: User, playlist_id: object, item_ids: Sequence[object]) -> Playlist:
    """Make these items the entries. Hidden entries stay, behind the entry that they followed."""
    with _editing(user, playlist_id) as playlist:
        wanted = _fitting(user, playlist, item_ids)
        order = _with_hidden(scope_of(user), playlist, wanted)
        # Entries keep their rows where they can: a loan to a stand-in refers to those.
        rows = bulk.grouped(playlist.entries.order_by("-position"), "item", set(order), "pk")
        moved, added = [], []
        for position, item_id in enumerate(order, 1):
            if rows[item_id]:
                moved.append((position, rows[item_id].pop()))
            else:
                added.append((item_id, position))
        playlist.entries.exclude(pk__among=[pk for _, pk in moved]).delete()
        entries.check_room(playlist.entries.all(), len(added))
        bulk.update(PlaylistEntry, ("position",), moved)
        bulk.insert(PlaylistEntry, ("item_id", "position"), added, playlist_id=playlist.pk)
    return playlist


def move_entry(user: User, playlist_id: object, entry_id: object, after_id: object) -> Playlist:
    with _editing(user, playlist_id) as playlist:
        entries.move(playlist.entries.all(), entry_id, after_id)
    return playlist


def shift_entry(user: User, playlist_id: object, entry_id: int, step: int) -> Playlist:
    """Move an entry by so many shown entries, no further than an end."""
    with _editing(user, playlist_id) as playlist:
        shown = shown_entries(scope_of(user)).filter(playlist=playlist)
        others = list(shown.values_list("pk", flat=True))
        place = others.index(entries.find_entry(shown, entry_id).pk)
        del others[place]
        before = others[: max(place + step, 0)]
        entries.move(playlist.entries.all(), entry_id, before[-1] if before else None)
    return playlist


def remove_entry(user: User, playlist_id: object, entry_id: object) -> Playlist:
    with _editing(user, playlist_id) as playlist:
        entries.find_entry(playlist.entries.all(), entry_id).delete()
    return playlist


def remove_places(user: User, playlist_id: object, places: Collection[int]) -> Playlist:
    """Remove entries by their places, from 0, among those that are shown."""
    with _editing(user, playlist_id) as playlist:
        shown = shown_entries(scope_of(user)).filter(playlist=playlist)
        entry_ids = list(shown.values_list("pk", flat=True))
        if any(place >= len(entry_ids) for place in places):
            raise NotFoundError("The list has no such entry.")
        playlist.entries.filter(pk__among=[entry_ids[place] for place in places]).delete()
    return playlist


def contents_of(user: User, scope: Scope, rows: Sequence[Playlist]) -> dict[int, list[int]]:
    """Return the ids of each playlist's items. A smart one gives as many as a manual one holds."""
    found = bulk.grouped(shown_entries(scope), "playlist", [row.pk for row in rows], "item")
    for row in rows:
        if row.filter is not None:
            found[row.pk] = list(Selection.stored_in(row).ids(user, scope, entries.MAX_ENTRIES))
    return found


def sizes_of(scope: Scope, rows: Sequence[Playlist]) -> dict[int, int]:
    """Count the shown entries of each manual playlist. A smart one is left out."""
    manual = [playlist.pk for playlist in rows if playlist.filter is None]
    shown = shown_entries(scope).filter(playlist__among=manual).order_by()
    return dict.fromkeys(manual, 0) | dict(shown.values_list("playlist_id").annotate(Count("pk")))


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
    if definition.comment is not None:
        playlist.comment = checked_comment(definition.comment)
    playlist.updated_at = timezone.now()
    definition.write_to(playlist)
    return playlist


def _fitting(user: User, playlist: Playlist, item_ids: Sequence[object]) -> list[int]:
    """Return the ids, if the user sees all these items and the playlist can hold them."""
    entries.check_room(playlist.entries.none(), len(item_ids))
    wanted = list(map(parse_id, item_ids))
    fitting = scope_of(user).items().filter(kind__in=kinds_in(playlist.library.type))
    if len(bulk.select(fitting, "pk", set(wanted), "pk")) < len(set(wanted)):
        raise NotFoundError("There is no such item that this playlist can hold.")
    return wanted


def _with_hidden(scope: Scope, playlist: Playlist, item_ids: list[int]) -> list[int]:
    """Return the ids, with that of each hidden entry behind the one that it follows now."""
    shown = set(shown_entries(scope).filter(playlist=playlist).values_list("item", flat=True))
    hidden_after: dict[int | None, list[int]] = defaultdict(list)
    kept, last = set(item_ids), None
    for pk in playlist.entries.order_by("position", "pk").values_list("item", flat=True):
        if pk not in shown:
            hidden_after[last].append(pk)
        elif pk in kept:
            last = pk
    first = hidden_after.pop(None, [])
    return first + [each for pk in item_ids for each in (pk, *hidden_after.pop(pk, ()))]


def _append(playlist: Playlist, item_ids: Sequence[int]) -> None:
    entries.check_room(playlist.entries.all(), len(item_ids))
    end = entries.end_position(playlist.entries.all())
    rows = [(pk, end + index) for index, pk in enumerate(item_ids)]
    bulk.insert(PlaylistEntry, ("item_id", "position"), rows, playlist_id=playlist.pk)


@contextmanager
def _editing(user: User, playlist_id: object) -> Iterator[Playlist]:
    playlist = find_own_playlist(user, playlist_id)
    if playlist.filter is not None:
        raise IsterError("A smart playlist has no entries to edit. Change its filter.")
    with transaction.atomic():
        playlist.updated_at = timezone.now()
        # The update also locks it.
        if not Playlist.objects.filter(pk=playlist.pk).update(updated_at=playlist.updated_at):
            raise NotFoundError("No such playlist.")
        yield playlist
