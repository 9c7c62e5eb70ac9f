"""Lists of albums and songs, and the search."""

import random
from collections.abc import Sequence

from django.db.models import QuerySet

from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item
from ister.catalog.queries import music_lists
from ister.catalog.queries.items import get_item
from ister.catalog.queries.paging import ids_of, last_added, listed
from ister.catalog.search.query import search
from ister.errors import IsterError
from ister.playback.favourites import favourites_of
from ister.playback.rankings import ranked_ids, ranked_tracks
from ister.playback.vocabulary import RankKind
from ister.subsonic import entries
from ister.subsonic.calls import MAX_ENTRIES, Call, Fields, endpoint
from ister.subsonic.ids import item_named

MAX_SIZE = 500  # The protocol's own.
MAX_MATCHES = 500  # Of each kind. Always as many are ranked, so that pages never overlap.
_EVERYTHING = ("", '""', "''", "*")
_LAST_YEAR = 9999
_RANKS = {
    "highest": RankKind.HIGHEST_RATED,
    "frequent": RankKind.MOST_PLAYED,
    "recent": RankKind.RECENTLY_PLAYED,
}


@endpoint("getAlbumList")
def get_album_list(call: Call) -> Fields:
    return {"albumList": {"album": entries.albums(call, _album_page(call), as_folders=True)}}


@endpoint("getAlbumList2")
def get_album_list2(call: Call) -> Fields:
    return {"albumList2": {"album": entries.albums(call, _album_page(call))}}


@endpoint("getRandomSongs")
def get_random_songs(call: Call) -> Fields:
    tracks = _all(call, ItemKind.TRACK)
    if genre := call.text("genre"):
        tracks = tracks.filter(music_lists.has_genre(genre, ItemKind.TRACK))
    if call.text("fromYear") or call.text("toYear"):
        tracks = _in_years(tracks, call.number("fromYear", 1), call.number("toYear", _LAST_YEAR))
    chosen = _sample(_ids(call, tracks), _size(call, "size", 10))
    return {"randomSongs": {"song": entries.songs(call, chosen)}}


@endpoint("getSongsByGenre")
def get_songs_by_genre(call: Call) -> Fields:
    wanted = music_lists.has_genre(call.required("genre"), ItemKind.TRACK)
    tracks = _all(call, ItemKind.TRACK).filter(wanted).order_by("parent", "disc", "number", "pk")
    page = _ids(call, tracks)[call.number("offset", 0) :][: _size(call, "count", 10)]
    return {"songsByGenre": {"song": entries.songs(call, page)}}


@endpoint("getSimilarSongs")
def get_similar_songs(call: Call) -> Fields:
    return {"similarSongs": _similar(call)}


@endpoint("getSimilarSongs2")
def get_similar_songs2(call: Call) -> Fields:
    return {"similarSongs2": _similar(call)}


@endpoint("getTopSongs")
def get_top_songs(call: Call) -> Fields:
    """The user's most played, then their best rated, then the newest."""
    if named := call.text("id"):
        artist_ids = [get_item(call.music, named, ItemKind.PERSON).pk]
    else:
        artist_ids = music_lists.artists_called(call.music, call.required("artist"))
    ranks = (RankKind.MOST_PLAYED, RankKind.HIGHEST_RATED, RankKind.RECENTLY_ADDED)
    rankings = (ranked_tracks(call.user, call.music, rank, artist_ids) for rank in ranks)
    best = dict.fromkeys(pk for ranking in rankings for own in ranking.values() for pk in own)
    return {"topSongs": {"song": entries.songs(call, [*best][: _size(call, "count", 50)])}}


@endpoint("getStarred")
def get_starred(call: Call) -> Fields:
    return {"starred": _starred(call, as_folders=True)}


@endpoint("getStarred2")
def get_starred2(call: Call) -> Fields:
    return {"starred2": _starred(call, as_folders=False)}


@endpoint("search2")
def search2(call: Call) -> Fields:
    return {"searchResult2": _found(call, as_folders=True)}


@endpoint("search3")
def search3(call: Call) -> Fields:
    return {"searchResult3": _found(call, as_folders=False)}


def _album_page(call: Call) -> Sequence[int]:
    order, size = call.required("type"), _size(call, "size", 10)
    if order == "random":
        return _sample(_ids(call, _all(call, ItemKind.ALBUM)), size)
    if order in _RANKS:
        album_ids: Sequence[int] = ranked_ids(call.user, call.music, ItemKind.ALBUM, _RANKS[order])
    elif order == "starred":
        album_ids = _starred_ids(call, ItemKind.ALBUM)
    else:
        album_ids = _ids(call, _sorted_albums(call, order))
    return album_ids[call.number("offset", 0) :][:size]


def _sorted_albums(call: Call, order: str) -> QuerySet[Item]:
    albums = listed(call.music.items(), ItemKind.ALBUM)
    match order:
        case "alphabeticalByName":
            return albums
        case "alphabeticalByArtist":
            return albums.order_by("person__sort_name", "person", "sort_name", "pk")
        case "newest":
            return last_added(albums, ItemKind.ALBUM)
        case "byGenre":
            return albums.filter(music_lists.has_genre(call.required("genre"), ItemKind.ALBUM))
        case "byYear":
            first, last = call.number("fromYear"), call.number("toYear")
            by_year = "year" if first <= last else "-year"
            return _in_years(albums, first, last).order_by(by_year, "sort_name", "pk")
    raise IsterError("There is no list of albums of that type.")


def _similar(call: Call) -> Fields:
    like = item_named(call, call.required("id"))
    track_ids = _ids(call, music_lists.tracks_like(call.music, like).order_by("pk"))
    return {"song": entries.songs(call, _sample(track_ids, _size(call, "count", 50)))}


def _starred(call: Call, *, as_folders: bool) -> Fields:
    return {
        "artist": entries.artists(call, _starred_ids(call, ItemKind.PERSON)),
        "album": entries.albums(call, _starred_ids(call, ItemKind.ALBUM), as_folders=as_folders),
        "song": entries.songs(call, _starred_ids(call, ItemKind.TRACK)),
    }


def _starred_ids(call: Call, kind: ItemKind) -> list[int]:
    return list(favourites_of(call.user, call.music, kind).values_list("pk", flat=True))


def _found(call: Call, *, as_folders: bool) -> Fields:
    return {
        "artist": entries.artists(call, _matches(call, ItemKind.PERSON, "artist")),
        "album": entries.albums(
            call, _matches(call, ItemKind.ALBUM, "album"), as_folders=as_folders
        ),
        "song": entries.songs(call, _matches(call, ItemKind.TRACK, "song")),
    }


def _matches(call: Call, kind: ItemKind, noun: str) -> Sequence[int]:
    """Return a page of one kind. An empty query lists all, by which apps copy the library."""
    term, scope = (call.text("query") or "").strip(), call.music
    count, offset = call.number(f"{noun}Count", 20), call.number(f"{noun}Offset", 0)
    if count == 0:
        return ()
    if term in _EVERYTHING:
        # By id, so that what a scan adds meanwhile moves nothing to another page.
        found = _ids(call, _all(call, kind))
    else:
        found = [item.pk for item in search(term, scope, MAX_MATCHES, [kind])]
    if len(page := found[offset : offset + count]) > MAX_ENTRIES:
        raise IsterError(f"{noun}Count can be at most {MAX_ENTRIES:,}. Ask for pages.")
    return page


def _all(call: Call, kind: ItemKind) -> QuerySet[Item]:
    return call.music.listable(kind).filter(kind=kind).order_by("pk")


def _ids(call: Call, items: QuerySet[Item]) -> Sequence[int]:
    return ids_of(items, call.music, searches=True)


def _in_years(items: QuerySet[Item], *years: int) -> QuerySet[Item]:
    return items.filter(year__range=sorted(min(year, _LAST_YEAR) for year in years))


def _size(call: Call, name: str, default: int) -> int:
    return min(call.number(name, default), MAX_SIZE)


def _sample(item_ids: Sequence[int], size: int) -> list[int]:
    return random.sample(item_ids, min(size, len(item_ids)))
