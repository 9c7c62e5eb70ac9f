"""Playlists, saved views, rankings and preferences."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from ister.catalog.models import Item
from tests.playback.conftest import QUEUE, names, new_audiobook, new_show, playable

PLAYLIST = """{ id name type itemCount libraryType filterKind coverImages { id }
    items { id type track { name } book { name } } }"""
FILTER = {
    "match": "ANY",
    "conditions": [{"field": "TITLE", "operator": "CONTAINS", "value": "blue"}],
    "groups": [],
    "limit": 5,
}


def test_a_manual_playlist(ann, catalog):
    given = {"name": " Mix ", "libraryId": catalog.music.library, "type": "MANUAL"}
    playlist = ann.do("createPlaylist", PLAYLIST, input=given)
    assert (playlist["name"], playlist["itemCount"], playlist["coverImages"]) == ("Mix", 0, [])

    def edit(mutation, **arguments):
        return ann.do(mutation, PLAYLIST, playlistId=playlist["id"], **arguments)

    for track in Item.objects.filter(kind="track").order_by("number"):
        filled = edit("addPlaylistItem", mediaId=track)
    assert filled["coverImages"] == [{"id": str(catalog.album.images.get().pk)}]
    edit("movePlaylistItem", playlistItemId=filled["items"][1]["id"])
    assert names(ann.queue("PLAYLIST", playlist["id"])) == ["Blue 2", "Blue 1"]
    assert edit("removePlaylistItem", playlistItemId=filled["items"][0]["id"])["itemCount"] == 1
    wrong = {"playlistId": playlist["id"], "mediaId": catalog.film}
    assert ann.refusal("addPlaylistItem", "{ id }", **wrong) == "NOT_FOUND"
    for change in ({"name": " "}, {"libraryId": catalog.films.library}, {"type": "SMART"}):
        changed = {"id": playlist["id"], "input": given | change}
        assert ann.refusal("updatePlaylist", "{ id }", **changed) == "BAD_REQUEST"
    ann.do("updatePlaylist", "{ id }", id=playlist["id"], input=given | {"name": "New"})
    assert {"playlists": [{"name": "New"}]} in ann("{ libraries { playlists { name } } }")
    ann.do("deletePlaylist", id=playlist["id"])
    assert ann("{ playlists { id } }") == []


def test_a_playlist_of_books_plays_their_chapters(ann, shelf):
    books = shelf("book")
    given = {"name": "Next", "libraryId": books.library, "type": "MANUAL"}
    playlist = ann.do("createPlaylist", PLAYLIST, input=given)["id"]
    for name in "AB":
        book, _ = new_audiobook(books, name, 2)
        shown = ann.do("addPlaylistItem", PLAYLIST, playlistId=playlist, mediaId=book)
    assert [(e["type"], e["book"]["name"]) for e in shown["items"]] == [
        ("BOOK", "A"),
        ("BOOK", "B"),
    ]
    queue = ann.queue("PLAYLIST", playlist, startId=book)
    assert names(queue) == ["A 1", "A 2", "B 1", "B 2"]
    assert queue["currentItemId"] == queue["playQueueItems"][2]["id"]


def test_smart_playlists_and_views(ann, catalog):
    given = {"name": "Blues", "libraryId": catalog.music.library, "filter": FILTER}
    given |= {"sorting": "NAME", "sortingOrder": "DESCENDING"}
    smart = given | {"type": "SMART", "filterKind": "TRACK"}
    playlist = ann.do("createPlaylist", PLAYLIST, input=smart)
    assert (playlist["itemCount"], playlist["items"], len(playlist["coverImages"])) == (None, [], 1)
    wrong = smart | {"filterKind": "MOVIE"}
    assert ann.refusal("createPlaylist", "{ id }", input=wrong) == "BAD_REQUEST"
    view = ann.do("createSavedView", "{ id }", input=given | {"kind": "TRACK"})["id"]
    for source in (("PLAYLIST", playlist["id"]), ("FILTER", view)):
        assert names(ann.queue(*source)) == ["Blue 2", "Blue 1"]
    ann.do("updateSavedView", "{ id }", id=view, input=given | {"kind": "ARTIST"})
    fields = (
        "kind sorting filter { match conditions { field operator value } groups { match } limit }"
    )
    assert ann(f"{{ savedViews(kind: ARTIST) {{ {fields} }} }}") == [
        {"kind": "ARTIST", "sorting": "NAME", "filter": FILTER}
    ]
    assert ann("{ savedViews(kind: TRACK) { id } }") == []
    ann.do("deleteSavedView", id=view)
    assert ann("{ savedViews { id } }") == []


def ranking(player, library, field):
    shown = player(f"{{ libraryById(id: {library.pk}) {{ list: {field} {{ name }} }} }}")
    return "".join(item["name"] for item in shown["list"])


def test_rankings(ann, shelf, catalog):
    shows = shelf("show")
    (a, of_a), (b, of_b), _ = (new_show(shows, name, 2) for name in "ABC")
    for episode in (*of_a, of_b[0]):
        ann.played(episode)
    ann.rate(a, 3)
    ann.rate(b, 10)
    assert ranking(ann, shows.library, "mostPlayedShows") == "AB"
    assert ranking(ann, shows.library, "recentlyPlayedShows(limit: 1)") == "B"
    assert ranking(ann, shows.library, "highestRatedShows") == "BA"
    assert ranking(ann, catalog.shows.library, "mostPlayedShows") == ""
    ann.rate(b, 1)
    assert ranking(ann, shows.library, "highestRatedShows") == "AB"
    for kind, total, name in (("MOST_PLAYED", 2, "B"), ("RECENTLY_ADDED", 3, "B")):
        asked = f"rankedShows(kind: {kind}, page: 1, size: 1) {{ totalPages content {{ name }} }}"
        page = ann(f"{{ libraryById(id: {shows.library.pk}) {{ {asked} }} }}")["rankedShows"]
        assert page == {"totalPages": total, "content": [{"name": name}]}
    track = Item.objects.get(name="Blue 2")
    for item in (catalog.chapter, catalog.film, track):
        ann.played(item)
    ann.rate(track, 5)
    assert ranking(ann, catalog.books.library, "recentlyReadBooks") == "One"
    assert ranking(ann, catalog.books.library, "recentlyReadSeries") == "Saga"
    assert ranking(ann, catalog.films.library, "mostPlayedMovies") == "Harbour"
    assert ranking(ann, catalog.music.library, "recentlyPlayedAlbums") == "Blue"
    lists = "topPlayedTracks { name } recentlyPlayedTracks { name } topRatedTracks { name }"
    shown = ann(f"{{ personById(id: {catalog.artist.pk}) {{ {lists} }} }}")
    assert list(shown.values()) == [[{"name": "Blue 2"}]] * 3


def test_preferences_are_each_users_own(ann, bob, catalog):
    query = f"""{{ userSettings {{ preferredAudioLanguages directPlay autoSkipIntro }}
        libraryById(id: {catalog.films.library.pk}) {{ sorting sortingOrder }}
        seriesById(id: {catalog.series.pk}) {{ readingDirection userReadingDirection }}
        movieById(id: {catalog.film.pk}) {{ rating }} }}"""

    def shown(player):
        return [v for part in player.reply(query)["data"].values() for v in part.values()]

    settings = {"preferredAudioLanguages": ["nld"], "preferredSubtitleLanguages": []}
    settings |= {"directPlay": False, "transcode": True}
    ann.do("updateUserSettings", "{ transcode }", input=settings)
    order = {"sorting": "RELEASE_YEAR", "sortingOrder": "DESCENDING"}
    ann.do("setLibrarySorting", libraryId=catalog.films.library, **order)
    ann.do("setSeriesReadingDirection", seriesId=catalog.series, direction="LTR")
    ann.rate(catalog.film, 7)
    assert shown(ann) == [["nld"], False, False, *order.values(), "LTR", "LTR", 7]
    assert shown(bob) == [[], True, False, "NAME", "ASCENDING", "RTL", None, None]
    ann.do("setSeriesReadingDirection", seriesId=catalog.series)
    ann.rate(catalog.film, None)
    assert shown(ann)[-3:] == ["RTL", None, None]
    too_high = {"mediaType": "MOVIE", "mediaId": catalog.film, "rating": 11}
    assert ann.refusal("setRating", **too_high) == "BAD_REQUEST"


def test_queries_do_not_grow_with_the_lists(ann, shelf):
    query = f"""{{
        recentlyWatched {{ episode {{ watchStatus {{ watched }} rating show {{ name }} }}
                           book {{ progress {{ progress }} resumeChapter {{ id }} }} }}
        libraries {{ sorting mostPlayedShows {{ id }}
                     rankedBooks(kind: RECENTLY_PLAYED) {{ size }} }}
        playlists {PLAYLIST}
        persons {{ content {{ topPlayedTracks {{ playCount }} }} }}
        getPlayQueue(id: %s) {QUEUE} }}"""

    def count_after_adding(times):
        for _ in range(times):
            ann.played(new_show(shelf("show"), "S", 2)[1][0])
            ann.played(new_audiobook(shelf("book"), "B")[1][0])
            music = shelf("music")
            track = music.album("A", music.item("person", "P")).children.first()
            ann.played(track)
            given = {"name": "Mix", "libraryId": music.library, "type": "MANUAL"}
            playlist = ann.do("createPlaylist", "{ id }", input=given)["id"]
            ann.do("addPlaylistItem", "{ id }", playlistId=playlist, mediaId=track)
            film = playable(shelf("movie"), "movie", "F")
            ann.do("addPlayQueueItem", "{ id }", playQueueId=queue, mediaType="MOVIE", mediaId=film)
        with CaptureQueriesContext(connection) as queries:
            assert "errors" not in ann.reply(query % queue)
        return len(queries)

    queue = ann.queue("MOVIE", playable(shelf("movie"), "movie", "F"))["id"]
    assert count_after_adding(1) == count_after_adding(3)


def test_a_playlist_spans_libraries_and_keeps_what_is_hidden(ann, shelf):
    home, other = shelf("music"), shelf("music")
    a, b, c = home.item("track", "A"), other.item("track", "B"), other.item("track", "C")
    given = {"name": "Mix", "libraryId": home.library, "type": "MANUAL", "comment": "For the car"}
    made = ann.do("createPlaylist", "{ id comment }", input=given)
    assert made["comment"] == "For the car"

    def replace(*tracks):
        fields = "{ libraryId items { track { name } } }"
        shown = ann.do("replacePlaylistItems", fields, playlistId=made["id"], mediaIds=[*tracks])
        return int(shown["libraryId"]), "".join(row["track"]["name"] for row in shown["items"])

    assert replace(b, a, c, b) == (home.library.pk, "BACB")
    home.library.visible_to_all = False
    home.library.save()
    assert replace(c, b) == (other.library.pk, "CB")
    home.library.visible_to_all = True
    home.library.save()
    assert names(ann.queue("PLAYLIST", made["id"])) == ["C", "B", "A"]


def test_favourites(ann, bob, catalog):
    for item in (catalog.film, catalog.artist, catalog.film):
        ann.do("setFavourite", mediaId=item)
    listed = "{ favourites { __typename ... on Movie { favourite } } }"
    assert ann(listed) == [{"__typename": "Person"}, {"__typename": "Movie", "favourite": True}]
    assert bob(listed) == []
    ann.do("setFavourite", mediaId=catalog.film, favourite=False)
    ann.rate(catalog.artist, 8)
    assert ann("{ favourites { ... on Person { rating } } }") == [{"rating": 8}]
