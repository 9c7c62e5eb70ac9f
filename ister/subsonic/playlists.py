"""Playlists of music and of podcasts."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet

from ister.catalog.models import Playlist
from ister.catalog.queries.items import get_row, items_by_id
from ister.catalog.queries.pictures import artwork_of
from ister.catalog.queries.stretches import stretches_of
from ister.errors import IsterError
from ister.instants import instant
from ister.playback import playlists
from ister.playback.saved_views import Definition, by_name
from ister.subsonic import entries
from ister.subsonic.calls import LIBRARY_TYPES, Call, Fields, endpoint, whole_number
from ister.subsonic.ids import picture_id, song_named
from ister.subsonic.replies import fields


@endpoint("getPlaylists")
def get_playlists(call: Call) -> Fields:
    call.require_own_name()
    rows = by_name(_playlists(call))
    contents = playlists.contents_of(call.user, call.scope, rows)
    return {"playlists": {"playlist": _described(call, rows, contents)}}


@endpoint("getPlaylist")
def get_playlist(call: Call) -> Fields:
    return _with_songs(call, _named(call, call.required("id")))


@endpoint("createPlaylist")
def create_playlist(call: Call) -> Fields:
    """With a `playlistId`, replace that playlist's songs."""
    song_ids, name = call.all("songId"), call.text("name") or None
    with transaction.atomic():
        if named := call.text("playlistId"):
            playlist = playlists.describe(call.user, _named(call, named).pk, name=name)
        else:
            definition = Definition(call.required("name"), _home(call, song_ids))
            playlist = playlists.create_playlist(call.user, definition, smart=False)
        playlist = playlists.replace_entries(call.user, playlist.pk, song_ids)
    return _with_songs(call, playlist)


@endpoint("updatePlaylist")
def update_playlist(call: Call) -> None:
    pk, added = _named(call, call.required("playlistId")).pk, call.all("songIdToAdd")
    removed = {whole_number("songIndexToRemove", text) for text in call.all("songIndexToRemove")}
    if call.flag("public", default=False):
        raise IsterError("Ister has no public playlists.")
    with transaction.atomic():
        name, comment = call.text("name") or None, call.text("comment")
        playlists.describe(call.user, pk, name=name, comment=comment)
        if removed:
            playlists.remove_places(call.user, pk, removed)
        if added:
            playlists.add_items(call.user, pk, added)


@endpoint("deletePlaylist")
def delete_playlist(call: Call) -> None:
    playlists.find_own_playlist(call.user, _named(call, call.required("id")).pk).delete()


def _playlists(call: Call) -> QuerySet[Playlist]:
    return playlists.playlists_of(call.user).filter(library__type__in=LIBRARY_TYPES)


def _named(call: Call, named: str) -> Playlist:
    return get_row(_playlists(call), named, "No such playlist.")


def _home(call: Call, song_ids: Sequence[str]) -> int | None:
    """Return the library under which the pages list a new playlist."""
    if song_ids:
        return song_named(call, song_ids[0]).library_id
    if not call.music_libraries:
        raise IsterError("A playlist needs a music library, and you have none.")
    return call.music_libraries[0].pk


def _with_songs(call: Call, playlist: Playlist) -> Fields:
    contents = playlists.contents_of(call.user, call.scope, [playlist])
    [described] = _described(call, [playlist], contents)
    return {"playlist": described | {"entry": entries.songs(call, contents[playlist.pk])}}


def _described(
    call: Call, rows: Sequence[Playlist], contents: dict[int, list[int]]
) -> list[Fields]:
    stretches = stretches_of(call.scope, {pk for own in contents.values() for pk in own})
    lengths_ms = {pk: own[0].length_ms for pk, own in stretches.items()}
    openers = items_by_id(call.scope, [own[0] for own in contents.values() if own])
    artwork = artwork_of(call.scope, list(openers.values()))
    described = []
    for row in rows:
        own, is_shared = contents[row.pk], row.file_id is not None
        described.append(
            fields(
                id=str(row.pk),
                name=row.name,
                comment=row.comment,
                owner=None if is_shared else call.user.name,
                public=is_shared,
                songCount=len(own),
                duration=entries.seconds(sum(lengths_ms.get(pk, 0) for pk in own)),
                created=instant(row.created_at),
                changed=instant(row.updated_at),
                coverArt=picture_id(artwork[own[0]]) if own and own[0] in artwork else None,
            )
        )
    return described
