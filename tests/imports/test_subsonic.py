import json
from hashlib import md5
from urllib.parse import parse_qsl, urlencode

import pytest

from ister.accounts.visibility import scope_of
from ister.errors import IsterError
from ister.net.client import fetch
from ister.playback.positions import saved_positions
from tests.imports.conftest import (
    SONGS,
    everything,
    favourites,
    item_at,
    playlists,
    plays,
    ratings,
    write_songs,
)
from tests.support.catalog import scan
from tests.support.stand_ins import WebStandIn
from tests.support.supysonic import supysonic

WEIR, SLUICE, OTHER_WEIR = SONGS
PASSWORD = "größer & secret"


def test_a_real_supysonic(bring, user, admin, tmp_path, monkeypatch):
    monkeypatch.setattr("metadata.imports.subsonic.PAGE_SIZE", 2)
    scan(write_songs(tmp_path / "here"), "music")
    only_there = {"Di/Gone/01.mp3": {"title": "Lost", "artist": "Di", "album": "Gone"}}
    there = write_songs(tmp_path / "there", SONGS | only_there)
    with supysonic(there, tmp_path / "data", {"boss": "x", "ann": PASSWORD}) as url:

        def call(endpoint, u="ann", p=PASSWORD, **asked):
            query = urlencode({"u": u, "p": p, "c": "test", "f": "json", **asked}, doseq=True)
            reply = json.loads(fetch(f"{url}/rest/{endpoint}?{query}").body)["subsonic-response"]
            assert reply["status"] == "ok"
            return reply

        songs = {one["path"]: one for one in call("search3", query="")["searchResult3"]["song"]}
        weir, sluice, other, lost = (songs[path] for path in SONGS | only_there)
        call("star", id=[sluice["id"], lost["id"], other["parent"]])
        call("star", albumId=weir["albumId"], artistId=other["artistId"])
        call("setRating", id=weir["id"], rating=4)
        call("createPlaylist", name="Río", songId=[sluice["id"], lost["id"], weir["id"]])
        call("createPlaylist", "boss", "x", name="Not hers", songId=weir["id"])
        [shared] = call("getPlaylists", "boss", "x")["playlists"]["playlist"]
        call("updatePlaylist", "boss", "x", playlistId=shared["id"], public="true")

        arguments = ("--user", "ann", "--map", "ann=user")
        before = everything()
        with pytest.raises(IsterError, match="refused the name or the password"):
            bring("subsonic", url, "wrong", *arguments)
        summary = "for ann as user: 4 favourites, 1 rating, 1 playlist; 2 left out."
        assert summary in bring("subsonic", url, PASSWORD, *arguments, "--dry-run")
        assert everything() == before
        assert summary in bring("subsonic", url, PASSWORD, *arguments)
        albums = [("album", "Locks")] * 2
        assert favourites(user) == [*albums, ("person", "Bo"), ("track", "Sluice")]
        assert item_at(WEIR).ratings.get().value == 8
        assert (playlists(user), playlists(admin)) == ({"Río": ["Sluice", "Weir"]}, {})
        before = everything()
        assert "nothing new" in bring("subsonic", url, PASSWORD, *arguments)
        assert everything() == before
    with pytest.raises(IsterError, match=r"could not be read.*Nothing was changed"):
        bring("subsonic", url, PASSWORD, *arguments)


def navidrome(**replies):
    """Answer as Navidrome's source says: with play counts, and paths that it makes from tags."""

    def reply(seen):
        asked = dict(parse_qsl(seen.body.decode()))
        body = {"status": "ok", "version": "1.16.1", "type": "navidrome", "openSubsonic": True}
        if asked.get("t") != md5(f"{PASSWORD}{asked.get('s')}".encode()).hexdigest():
            body |= {"status": "failed", "error": {"code": 40 if asked else 10}}
        elif int(asked.get("offset", asked.get("songOffset", 0))):
            body |= {"albumList2": {}, "searchResult3": {}}
        else:
            body |= {"artists": {}, "playlists": {}} | replies
        return {"subsonic-response": body}

    return WebStandIn({"*": reply})


def test_navidrome_with_a_search_that_fails_silently(bring, user, tmp_path):
    # The copy whose real path looks like Navidrome's made-up one is another song.
    decoy = {"Ann/Locks/01 - Weir.mp3": {"title": "Decoy", "artist": "Ann", "album": "Locks"}}
    scan(write_songs(tmp_path, SONGS | decoy), "music")
    weir = {"id": "s1", "title": "Weir", "artist": "Ann feat. Cy", "album": "Locks", "albumId": "a"}
    weir |= {"path": "Ann/Locks/01 - Weir.mp3", "track": 1, "duration": 1, "playCount": 3}
    weir |= {"played": "2024-03-05T23:30:00.123456789-02:00", "musicBrainzId": ""}
    real = {"id": "s2", "title": "?", "path": f"/music/{SLUICE}", "albumId": "a", "playCount": 1}
    real |= {"created": "2020-01-09T10:00:00Z"}
    album = {"id": "a", "name": "Locks", "artist": "Ann", "songCount": 2, "userRating": 5}
    mark = {"entry": weir, "position": 500, "changed": "2024-03-01T10:00:00Z", "comment": "Solo"}
    with navidrome(
        albumList2={"album": [album | {"playCount": 4}]},
        searchResult3={},
        album=album | {"song": [weir, real]},
        bookmarks={"bookmark": [mark]},
    ) as server:
        said = bring("subsonic", server.url("/app/#/album"), PASSWORD, "--user", "user")
        before = everything()
        bring("subsonic", server.url(), PASSWORD, "--user", "user")
    assert said == "Imported for user: 4 plays, 1 position, 1 rating.\n"
    assert everything() == before
    assert (plays(user, WEIR), plays(user, SLUICE)) == ([(1, 0), *[(6, True)] * 3], [(9, True)])
    assert saved_positions(user, scope_of(user)).get().comment == "Solo"
    assert ratings(user) == {"Locks": 10}
    assert not any(b"p=" in seen.body or "t=" in seen.target for seen in server.seen)


def test_a_reply_without_its_list_is_no_empty_list(bring, user):
    with navidrome() as server, pytest.raises(IsterError, match="the list is missing"):
        bring("subsonic", server.url(), PASSWORD, "--user", "user")
