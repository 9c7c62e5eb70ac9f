"""The caller's playlists and saved views."""

from typing import Any

from django.db.models import F, Q
from graphene import ID, Argument, Boolean, InputField, InputObjectType, Int, ObjectType, String

from ister.api.engine.batching import batched, grouped, sliced
from ister.api.engine.context import Context
from ister.api.engine.declare import enum_of, field, list_of, mutation, query, required, value
from ister.api.schema.filters import FilterGroup, FilterKind, MediaFilterInput
from ister.api.schema.libraries import LibraryType
from ister.api.schema.objects import Identified, Image, Library, SortingEnum, SortingOrder
from ister.api.schema.user_objects import PlaylistItem
from ister.catalog import models
from ister.catalog.queries.items import parse_id
from ister.instants import instant
from ister.playback import playlists, saved_views
from ister.playback.saved_views import Definition, by_name

PlaylistType = enum_of("PlaylistType", "Picked by hand, or by a filter.", ("manual", "smart"))
_ID = ID(required=True)


class _Sorted(Identified):
    name = String(required=True)
    sorting = value(SortingEnum, "sorting")
    sorting_order = value(SortingOrder, "sorting_order")


class SavedView(_Sorted, ObjectType):
    kind = value(required(FilterKind), "filter_kind")
    library_id = ID()
    filter = value(required(FilterGroup), "filter")


class Playlist(_Sorted, ObjectType):
    type = value(required(PlaylistType), lambda row: "manual" if row.filter is None else "smart")
    library_id = value(required(ID), "home_id", "Its entries may come from other libraries too.")
    comment = String()
    created_at = value(required(String), lambda row: instant(row.created_at))
    updated_at = value(required(String), lambda row: instant(row.updated_at))
    filter_kind = value(FilterKind, "filter_kind")
    filter = value(FilterGroup, "filter")
    read_only = value(
        required(Boolean),
        lambda row: row.file_id is not None,
        "It follows a playlist file in a music library.",
    )


class _SortedInput:
    name = String(required=True)
    sorting = InputField(SortingEnum)
    sorting_order = InputField(SortingOrder)


class SavedViewInput(_SortedInput, InputObjectType):
    kind = InputField(required(FilterKind))
    library_id = ID()
    filter = InputField(required(MediaFilterInput))


class PlaylistInput(_SortedInput, InputObjectType):
    library_id = ID(required=True)
    type = InputField(required(PlaylistType))
    filter = InputField(MediaFilterInput)
    filter_kind = InputField(FilterKind)
    comment = String(description="Left out, it stays as it is.")


def _definition(given: dict[str, Any]) -> Definition:
    values = {name: value for name, value in given.items() if name not in ("kind", "type")}
    values.setdefault("filter_kind", given.get("kind"))
    return Definition(**values)


@query(
    required(list_of(SavedView)), library_id=ID(), kind=Argument(FilterKind), named="saved_views"
)
def list_views(
    context: Context, library_id: str | None = None, kind: str | None = None
) -> list[models.SavedView]:
    views = saved_views.views_of(context.user)
    if library_id is not None:
        views = views.filter(library=parse_id(library_id))
    return by_name(views if kind is None else views.filter(filter_kind=kind))


@mutation(required(SavedView), input=Argument(required(SavedViewInput)))
def create_saved_view(context: Context, input: dict[str, Any]) -> models.SavedView:
    return saved_views.save_view(context.user, _definition(input))


@mutation(required(SavedView), id=_ID, input=Argument(required(SavedViewInput)))
def update_saved_view(context: Context, id: str, input: dict[str, Any]) -> models.SavedView:
    return saved_views.save_view(context.user, _definition(input), id)


@mutation(required(Boolean), id=_ID)
def delete_saved_view(context: Context, id: str) -> bool:
    saved_views.find_view(context.user, id).delete()
    return True


@query(required(list_of(Playlist)), library_id=ID(), named="playlists")
def list_playlists(context: Context, library_id: str | None = None) -> list[models.Playlist]:
    rows = playlists.playlists_of(context.user)
    return by_name(rows if library_id is None else rows.filter(Q(home_id=parse_id(library_id))))


@query(Playlist, id=_ID)
def playlist_by_id(context: Context, id: str) -> models.Playlist | None:
    return playlists.playlists_of(context.user).filter(pk=parse_id(id)).first()


@field(Library, required(list_of(Playlist)), named="playlists")
@batched
def playlists_of_library(
    libraries: list[models.Library], context: Context
) -> dict[int, list[models.Playlist]]:
    groups = grouped(playlists.playlists_of(context.user), "home_id", libraries)
    return {library_id: by_name(group) for library_id, group in groups.items()}


@field(Playlist, required(LibraryType))
def library_type(playlist: Any, context: Context) -> str:
    return context.libraries[playlist.home_id].type


@field(Playlist, required(list_of(PlaylistItem)))
@batched
def items(rows: list[models.Playlist], context: Context) -> dict[int, list[Any]]:
    """Empty for a smart one: give its filter to `tracks`, `movies` or `episodes`."""
    entries = playlists.shown_entries(context.scope).annotate(media_type=F("item__kind"))
    return grouped(entries, "playlist_id", rows)


@field(Playlist, Int)
@batched
def item_count(rows: list[models.Playlist], context: Context) -> dict[int, int]:
    """Null for a smart one."""
    return playlists.sizes_of(context.scope, rows)


@field(Playlist, required(list_of(Image)))
@batched
def cover_images(rows: list[models.Playlist], context: Context) -> dict[int, list[models.Image]]:
    """Up to four, all different, from its first items."""
    first = sliced(
        playlists.shown_entries(context.scope), "playlist_id", rows, 0, playlists.COVERED_ENTRIES
    )
    openings = {key: [entry.item_id for entry in entries] for key, entries in first.items()}
    for smart in (playlist for playlist in rows if playlist.filter is not None):
        openings[smart.pk] = playlists.opening_of_smart(context.user, context.scope, smart)
    return playlists.covers(context.scope, openings)


@mutation(required(Playlist), input=Argument(required(PlaylistInput)))
def create_playlist(context: Context, input: dict[str, Any]) -> models.Playlist:
    smart = input["type"] == "smart"
    return playlists.create_playlist(context.user, _definition(input), smart=smart)


@mutation(required(Playlist), id=_ID, input=Argument(required(PlaylistInput)))
def update_playlist(context: Context, id: str, input: dict[str, Any]) -> models.Playlist:
    """Its library and type cannot change."""
    smart = input["type"] == "smart"
    return playlists.update_playlist(context.user, id, _definition(input), smart=smart)


@mutation(required(Boolean), id=_ID)
def delete_playlist(context: Context, id: str) -> bool:
    playlists.find_own_playlist(context.user, id).delete()
    return True


@mutation(required(Playlist), playlist_id=_ID, media_id=_ID, after_playlist_item_id=ID())
def add_playlist_item(
    context: Context, playlist_id: str, media_id: str, after_playlist_item_id: str | None = None
) -> models.Playlist:
    """Behind the given entry, or else at the end."""
    return playlists.add_item(context.user, playlist_id, media_id, after_playlist_item_id)


@mutation(required(Playlist), playlist_id=_ID, playlist_item_id=_ID, after_playlist_item_id=ID())
def move_playlist_item(
    context: Context,
    playlist_id: str,
    playlist_item_id: str,
    after_playlist_item_id: str | None = None,
) -> models.Playlist:
    """Behind the given entry, or else to the front."""
    return playlists.move_entry(context.user, playlist_id, playlist_item_id, after_playlist_item_id)


@mutation(required(Playlist), playlist_id=_ID, playlist_item_id=_ID)
def remove_playlist_item(
    context: Context, playlist_id: str, playlist_item_id: str
) -> models.Playlist:
    return playlists.remove_entry(context.user, playlist_id, playlist_item_id)


@mutation(required(Playlist), playlist_id=_ID, media_ids=Argument(required(list_of(ID))))
def replace_playlist_items(
    context: Context, playlist_id: str, media_ids: list[str]
) -> models.Playlist:
    """Entries that are hidden from you stay."""
    return playlists.replace_entries(context.user, playlist_id, media_ids)
