"""What apps list, find and play."""

import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image

from ister.catalog import models
from ister.catalog.queries import paging
from tests.api.conftest import Shelf
from tests.subsonic.app import names, sound_of
from tests.support.catalog import mark_changed

EBB = "Ebb & <Flow>"


def test_by_tags(app, ids):
    index = app("getArtists")["index"]
    assert {one["name"]: names(one["artist"]) for one in index} == {"A": ["Ann"], "C": ["Cy"]}
    ann = app("getArtist", id=ids["Ann"])
    assert (ann["albumCount"], names(ann["album"])) == (2, ["Tides", "Dunes"])
    [composer] = app("getSong", id=ids[EBB])["contributors"]
    for guest in (ids["Bo"], composer["artist"]["id"]):
        assert names(app("getArtist", id=guest)["album"]) == ["Tides"]
    tides = app("getAlbum", id=ids["Tides"])
    ebb, flood = tides.pop("song")
    assert tides.pop("discTitles") == [{"disc": 1, "title": "Low"}]
    assert tides == ann["album"][0]
    assert (tides["songCount"], tides["duration"], tides["artist"]) == (2, 6, "Ann")
    assert ebb == app("getSong", id=ids[EBB])
    assert (ebb["artist"], names(ebb["artists"])) == ("Ann feat. Bo", ["Ann", "Bo"])
    assert (names(ebb["albumArtists"]), names(ebb["genres"])) == (["Ann"], ["Jazz", "Soul"])
    assert ebb["replayGain"] == {"trackGain": -6.5, "albumPeak": 0.9}
    assert ebb["musicBrainzId"].startswith("0b5e6f3c")
    assert (flood["discNumber"], flood["track"], flood["path"]) == (2, 1, "Ann/Tides/CD2/01.mp3")
    assert (flood["contentType"], flood["samplingRate"]) == ("audio/mpeg", 48000)
    assert ebb["coverArt"] == flood["coverArt"] == tides["coverArt"]
    assert app.error("getAlbum", id=ids[EBB]) == app.error("getSong", id=ids["Tides"]) == 70


def test_by_folders(app, ids):
    index = app("getIndexes")["index"]
    ann, cy = (one["artist"][0] for one in index)
    dunes, tides = app("getMusicDirectory", id=ann["id"])["child"]
    assert names([ann, cy, dunes, tides]) == ["Ann", "Cy", "Dunes", "Tides"]
    assert tides["coverArt"] == app("getAlbum", id=ids["Tides"])["coverArt"]
    first, _ = app("getMusicDirectory", id=tides["id"])["child"]
    [song] = app("getMusicDirectory", id=first["id"])["child"]
    assert (song["id"], song["parent"]) == (ids[EBB], first["id"])
    [live] = app("getMusicDirectory", id=cy["id"])["child"]
    assert names(app("getMusicDirectory", id=live["id"])["child"]) == ["Opening", "Encore"]
    app("star", id=[tides["id"], ann["id"]])
    starred = app("getStarred")
    assert (names(starred["album"]), names(starred["artist"])) == (["Tides"], ["Ann"])
    assert "starred" in app("getMusicDirectory", id=tides["id"])
    opened = app("getMusicDirectory", id=starred["album"][0]["id"])
    assert names(opened["child"]) == [EBB, "Flood"]


def test_lists_and_search(app, ids):
    def albums(order, **more):
        return names(app("getAlbumList2", type=order, **more)["album"])

    assert albums("alphabeticalByName") == ["Dunes", "Live", "Tides"]
    assert albums("alphabeticalByArtist", offset=1, size=2) == ["Tides", "Live"]
    assert albums("byYear", fromYear=10**12, toYear=1990) == ["Dunes", "Tides"]
    assert albums("byGenre", genre="SOUL") == ["Tides"]
    assert sorted(albums("random")) == sorted(albums("newest")) == ["Dunes", "Live", "Tides"]
    app("scrobble", id=[ids["Flood"], ids[EBB], ids["Sand"]], time=[1000, 2000, 3000])
    app("setRating", id=ids["Live"], rating=5)
    assert albums("frequent") == albums("recent")[::-1] == ["Tides", "Dunes"]
    assert (albums("highest"), albums("starred")) == (["Live"], [])
    counts = [tuple(genre.values()) for genre in app("getGenres")["genre"]]
    assert counts == [("Jazz", 2, 1), ("Rock", 1, 1), ("Soul", 1, 1)]
    assert names(app("getSongsByGenre", genre="Jazz", offset=1)["song"]) == ["Flood"]
    assert names(app("getRandomSongs", fromYear=2005)["song"]) == ["Sand"]
    assert sorted(names(app("getSimilarSongs2", id=ids["Flood"])["song"])) == [EBB, "Sand"]
    app("scrobble", id=ids["Flood"])
    assert names(app("getTopSongs", artist="ann", count=1)["song"]) == ["Flood"]
    assert app("getTopSongs", artist="Nobody")["song"] == []
    assert names(app("search3", query="floo*")["song"])[0] == "Flood"
    pages = [app("search3", query='""', songCount=2, songOffset=n)["song"] for n in (0, 2, 4, 6)]
    assert [len(page) for page in pages] == [2, 2, 1, 0]
    assert len({song["id"] for page in pages for song in page}) == 5


def test_sound(app, ids, music_folder):
    def heard(title, **wishes):
        codec, seconds = sound_of(app.media("stream", id=ids[title], **wishes)[1])
        return codec, pytest.approx(seconds, abs=0.1)

    flood = (music_folder / "Ann/Tides/CD2/01.mp3").read_bytes()
    its_own = app("getSong", id=ids["Flood"])["bitRate"]
    for wishes in (
        {},
        {"format": "mp3", "maxBitRate": its_own},
        {"format": "raw", "maxBitRate": 32},
    ):
        assert app.media("stream", id=ids["Flood"], **wishes) == ("audio/mpeg", flood)
    assert app.media("download", id=ids["Flood"])[1] == flood
    assert len(app.media("stream", id=ids["Flood"], maxBitRate=32)[1]) < 3.3 * 32_000 / 8
    assert heard(EBB, format="opus", timeOffset=1) == ("opus", 2)
    assert app.error("stream", id=ids[EBB], timeOffset=9) == 0
    opening, encore = app("getAlbum", id=ids["Live"])["song"]
    assert (encore["duration"], encore["suffix"]) == (3, "flac")
    assert opening["path"] != encore["path"]
    assert heard("Encore") == ("flac", 3)
    assert heard("Opening", format="mp3", timeOffset=1) == ("mp3", 1)


def test_covers_and_lyrics(app, ids):
    def size_of(named, **wishes):
        return Image.open(io.BytesIO(app.media("getCoverArt", id=named, **wishes)[1])).size

    cover = app("getAlbum", id=ids["Tides"])["coverArt"]
    assert size_of(cover) == size_of(ids["Flood"], size=5000) == (600, 400)
    assert size_of(cover, size=300) == (300, 200)
    assert size_of(ids["Dunes"], size=24) == (16, 24)
    assert app.error("getCoverArt", id=ids["Live"]) == 70
    [lyrics] = app("getLyricsBySongId", id=ids[EBB])["structuredLyrics"]
    assert lyrics["synced"] and lyrics["line"][0] == {"start": 1500, "value": "Out"}
    assert app("getLyrics", artist="Ann", title=EBB)["value"] == "Out\nand in"
    assert app("getLyrics", artist="Cy", title=EBB)["value"] == ""
    assert app("getLyricsBySongId", id=ids["Sand"])["structuredLyrics"] == []


def test_no_query_count_grows_with_the_library(app, user):
    shelf = Shelf("music")
    playlist = app("createPlaylist", name="All")["id"]

    def grow(count):
        for n in range(count):
            artist = shelf.item("person", f"Artist {count} {n}", library=None)
            album = shelf.item("album", "Album", person=artist)
            place = {"directory": shelf.directory, "parent": shelf.root}
            folder = models.Folder.objects.create(**place, path=f"{count} {n}", name="Folder")
            track = shelf.item("track", "Song", parent=album, person=artist)
            shelf.file(f"{count} {n}.mp3", track, folder=folder)
            models.Genre.objects.create(item=track, name="Jazz", key="jazz")
            models.PlaylistEntry.objects.create(playlist_id=playlist, item=track, position=n)
            for item in (artist, album, track):
                models.Favourite.objects.create(user=user, item=item)
        # More than a list that `paging` calls long.
        models.Item.objects.bulk_create(
            models.Item(library=shelf.library, kind=kind, key=f"{kind} {count} {n}")
            for kind in ("album", "track")
            for n in range(paging.LONG_LIST if count > 2 else 0)
        )
        mark_changed(shelf.library.pk)

    def counts():
        asked = {"query": "", "type": "alphabeticalByArtist", "genre": "Jazz", "id": playlist}
        found = {}
        for name in (
            *("getArtists", "getIndexes", "getGenres", "getAlbumList2", "getSongsByGenre"),
            *("getRandomSongs", "getStarred2", "search3", "getPlaylists", "getPlaylist"),
        ):
            with CaptureQueriesContext(connection) as queries:
                assert b'status="ok"' in app.post(name, **asked, size=500).content
            found[name] = len(queries)
        return found

    grow(2)
    few = counts()
    grow(8)
    assert {name: count for name, count in counts().items() if count > few[name]} == {}


def test_a_track_cut_from_a_file_has_its_share_of_the_size_or_at_most_all(app, ids):
    whole = models.File.objects.get(path__endswith="Live.wav")
    assert app("getSong", id=ids["Opening"])["size"] == whole.size * 2 // 5
    models.File.objects.filter(pk=whole.pk).update(duration_ms=None)
    models.ItemFile.objects.filter(item=ids["Encore"]).update(duration_ms=3000)
    assert app("getSong", id=ids["Encore"])["size"] == whole.size
