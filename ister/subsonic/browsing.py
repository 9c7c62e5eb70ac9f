"""Browsing by tags: artists, albums, songs and genres."""

from ister.catalog.kinds import ItemKind
from ister.catalog.queries import music, music_lists
from ister.catalog.queries.items import get_item
from ister.catalog.queries.metadata import best_texts
from ister.catalog.queries.paging import ids_of
from ister.catalog.queries.parts import whole_and_parts
from ister.catalog.queries.people import people_by_id
from ister.subsonic import entries
from ister.subsonic.calls import Call, Fields, endpoint
from ister.subsonic.entries import Entries
from ister.subsonic.folders import indexed
from ister.subsonic.ids import item_named, song_named
from ister.subsonic.replies import fields


@endpoint("getArtists")
def get_artists(call: Call) -> Fields:
    person_ids = ids_of(music_lists.album_artists(call.music), call.music, searches=True)
    found = people_by_id(call.music, person_ids)
    people = [found[pk] for pk in person_ids if pk in found]
    described = Entries(call, people)
    return {"artists": indexed((one.sort_name, described.artist(one)) for one in people)}


@endpoint("getArtist")
def get_artist(call: Call) -> Fields:
    person = get_item(call.music, call.required("id"), ItemKind.PERSON)
    described = Entries(call, [person])
    albums = entries.albums(call, described.album_ids.get(person.pk, []))
    return {"artist": described.artist(person) | {"album": albums}}


@endpoint("getAlbum")
def get_album(call: Call) -> Fields:
    album, tracks = whole_and_parts(call.scope, call.required("id"), ItemKind.ALBUM)
    return {"album": Entries(call, [album, *tracks]).album_with_songs(album, tracks)}


@endpoint("getSong")
def get_song(call: Call) -> Fields:
    song = song_named(call, call.required("id"))
    return {"song": Entries(call, [song]).song(song)}


@endpoint("getGenres")
def get_genres(call: Call) -> Fields:
    genres = [
        {"value": genre.name, "songCount": genre.tracks, "albumCount": genre.albums}
        for genre in music_lists.genre_counts(call.music)
    ]
    return {"genres": {"genre": genres}}


@endpoint("getArtistInfo")
def get_artist_info(call: Call) -> Fields:
    return {"artistInfo": _about(call, "biography", ItemKind.PERSON) | {"similarArtist": []}}


@endpoint("getArtistInfo2")
def get_artist_info2(call: Call) -> Fields:
    return {"artistInfo2": _about(call, "biography", ItemKind.PERSON) | {"similarArtist": []}}


@endpoint("getAlbumInfo", "getAlbumInfo2")
def get_album_info(call: Call) -> Fields:
    return {"albumInfo": _about(call, "notes", ItemKind.ALBUM)}


def _about(call: Call, name: str, kind: ItemKind) -> Fields:
    """Describe the artist or the album of whatever `id` names."""
    item = item_named(call, call.required("id"))
    if item.kind != kind:
        owner_id = item.person_id if kind == ItemKind.PERSON else item.parent_id
        item = get_item(call.scope, owner_id, kind)
    [descriptions] = best_texts(call.scope, [item.pk], "description")
    known_as = music.described(call.scope, [item])[item.pk].musicbrainz_id
    return fields(**{name: descriptions.get(item.pk)}, musicBrainzId=known_as)
