"""Three independent clients, from sign-in to a playlist, against the real HTTP front."""

import asyncio
import socket
from urllib.parse import urlencode
from urllib.request import urlopen

import knuckles
import libopensonic
import libsonic
import pytest

from tests.subsonic.app import FORM, sound_of

HOST = "http://127.0.0.1"


@pytest.fixture
def flood(server, library, music_folder):
    return (music_folder / "Ann/Tides/CD2/01.mp3").read_bytes()


def test_py_sonic_with_a_token_in_a_form(server, app, flood):
    client = libsonic.Connection(HOST, "user", app.password, server.port)
    assert client.ping()
    artist = client.getArtists()["artists"]["index"][0]["artist"][0]
    album = client.getArtist(artist["id"])["artist"]["album"][0]
    ebb, song = (one["id"] for one in client.getAlbum(album["id"])["album"]["song"])
    assert client.stream(song).read() == flood
    assert sound_of(client.stream(ebb, 48, "mp3").read())[0] == "mp3"
    client.scrobble(song)
    client.star([song])
    assert [one["playCount"] for one in client.getStarred2()["starred2"]["song"]] == [1]
    playlist = client.createPlaylist(name="Mine", songIds=[ebb])["playlist"]["id"]
    client.updatePlaylist(playlist, songIdsToAdd=[song], songIndexesToRemove=[0])
    assert [one["id"] for one in client.getPlaylist(playlist)["playlist"]["entry"]] == [song]


def test_knuckles_with_a_token_in_the_url(server, app, flood):
    client = knuckles.Subsonic(server.url, "user", app.password, "knuckles", use_https=False)
    assert client.system.ping().status == "ok"
    [album] = client.lists.get_album_list_by_genre("Soul")
    ebb, song = (one.id for one in client.browsing.get_album(album.id).songs)
    with urlopen(client.media_retrieval.stream(song)) as reply:
        assert reply.read() == flood
    client.media_annotation.star_song(song)
    assert [one.id for one in client.lists.get_starred().songs] == [song]
    playlist = client.playlists.create_playlist("Mine", song_ids=[ebb]).id
    client.playlists.update_playlist(playlist, song_ids_to_add=[song], song_indexes_to_remove=[0])
    assert [one.id for one in client.playlists.get_playlist(playlist).songs] == [song]


def test_py_opensonic_with_an_api_key(server, app, flood):
    async def use(client):
        assert await client.ping()
        song = (await client.search3("flood")).song[0].id
        ebb = (await client.get_album((await client.get_song(song)).album_id)).song[0].id
        part = await client.stream(song, byte_range="bytes=10-19")
        assert (part.status, await part.read()) == (206, flood[10:20])
        await client.star([song])
        assert [one.id for one in (await client.get_starred2()).song] == [song]
        await client.create_playlist(name="Mine", song_ids=[ebb])
        playlist = next(one.id for one in await client.get_playlists() if one.name == "Mine")
        await client.update_playlist(playlist, song_ids_to_add=[song], song_indices_to_remove=[0])
        assert [one.id for one in (await client.get_playlist(playlist)).entry] == [song]

    async def session():
        client = libopensonic.AsyncConnection(HOST, port=server.port, api_key=app.password)
        try:
            await use(client)
        finally:
            await client.cleanup()

    asyncio.run(session())


def test_a_long_url_is_read_and_a_large_form_is_refused_unread(server, app):
    query = urlencode(app.credentials | {"id": [123456] * 5000}, doseq=True)
    assert b'status="ok"' in server.get(f"/rest/savePlayQueue?{query}").body
    head = f"POST /rest/ping HTTP/1.1\r\nHost: x\r\nContent-Type: {FORM}\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=10) as connection:
        connection.sendall(f"{head}Content-Length: 2000000\r\n\r\nu=".encode())
        assert any(b"at most 1 MiB" in connection.recv(4096) for _ in range(2))
