"""Signing in, the two formats, and the protocol's errors."""

import io
import logging
from hashlib import md5
from xml.etree import ElementTree

from django.test import Client

from ister.accounts import app_passwords
from ister.catalog.models import Item
from ister.logs import without_secrets
from ister.server import shares
from ister.subsonic.calls import ENDPOINTS
from tests.subsonic.app import App

NAMESPACE = "{http://subsonic.org/restapi}"


def code_of(name="ping.view", **query):
    reply = Client().get(f"/rest/{name}", query | {"f": "json"}).json()["subsonic-response"]
    return reply.get("error", {}).get("code")


def test_the_ways_to_sign_in(app, user, caplog):
    caplog.set_level(logging.DEBUG)
    secret = app.password
    token = md5(f"{secret}sält".encode()).hexdigest()
    assert code_of(u="USER", p=secret) is None
    assert code_of("ping", u="user", p=f"enc:{secret.encode().hex()}") is None
    assert code_of(u="user", t=token, s="sält") is None
    assert code_of(apiKey=secret) is None
    assert code_of("getOpenSubsonicExtensions") is None
    assert code_of(u="user", p="user's password") == 40
    assert code_of(u="user", p="enc:zz") == code_of(u="a\0", p=secret) == 40
    assert code_of(u="user", t=token, s="other") == 40
    assert code_of(apiKey="wrong") == 44
    assert code_of(apiKey=secret, u="user") == 43
    assert code_of() == code_of(u="user") == code_of(u="user", t=token) == 10
    app_passwords.revoke(app_passwords.in_use())
    assert code_of(u="user", p=secret) == 40
    assert secret not in caplog.text and token not in caplog.text
    assert "tick" not in without_secrets("Service Unavailable: /rest/radio/1.2:tick")


def test_a_session_opens_nothing(client, user):
    client.force_login(user)
    assert b'code="10"' in client.get("/rest/getArtists").content


def test_guessing_is_throttled_and_a_working_app_goes_on(app):
    app("ping")
    assert [code_of(u="user", p=f"guess {n}") for n in range(11)] == [40] * 10 + [0]
    app("ping")


def test_every_endpoint_of_the_specification_is_answered(samples):
    described = {path.stem for path in (samples / "opensubsonic/openapi/endpoints").glob("*.json")}
    assert described == set(ENDPOINTS)


def test_what_ister_lacks_is_an_error(app):
    for name in ("createShare", "getShares", "jukeboxControl", "createInternetRadioStation"):
        assert app.error(name, id=1) == 0
    assert app.post("nonsense").status_code == 404
    assert app.error("getUser", username="admin") == app.error("startScan") == 50
    assert app.error("deletePodcastEpisode", id=1) == 50
    assert app.error("getAlbum") == 10
    assert app.error("getAlbum", id="x") == app.error("stream", id=2**70) == 70
    assert app.error("getArtists", musicFolderId=99) == 70
    assert app.error("getAlbumList2", type="odd") == 0
    for size in ("-1", "many", "٣", "9" * 5000):
        assert app.error("getAlbumList2", type="newest", size=size) == 0


def assert_same(element, content):
    """Hold an XML element against the same reply in JSON."""

    def text(value):
        return str(value).lower() if isinstance(value, bool) else str(value)

    if not isinstance(content, dict):
        assert element.text == text(content)
        return
    assert set(element.attrib) | {child.tag.removeprefix(NAMESPACE) for child in element} <= {
        *content
    }
    for key, value in content.items():
        if key == "value":
            assert (element.text or "") == value
        elif key in element.attrib:
            assert key == "lastModified" or element.get(key) == text(value)
        else:
            members = value if isinstance(value, list) else [value]
            for child, member in zip(element.findall(NAMESPACE + key), members, strict=True):
                assert_same(child, member)


def test_every_reply_is_valid_and_the_same_in_xml(app, ids, library):
    song, album, artist = ids["Ebb & <Flow>"], ids["Tides"], ids["Ann"]
    app("star", id=song, albumId=album, artistId=artist)
    for rated in (song, album, artist):
        app("setRating", id=rated, rating=4)
    app("scrobble", id=song)
    app("scrobble", id=song, submission="false")
    app("createBookmark", id=song, position=1000, comment='"Here"\n\tor ночь')
    app("savePlayQueue", id=[song], current=song)
    playlist = app("createPlaylist", name="Mine", songId=song)["id"]
    asked = {"query": "", "type": "newest", "genre": "jazz", "artist": "Ann", "title": "Ebb & Flow"}
    refused = set()
    for name in sorted(ENDPOINTS):
        is_media = name in ("getCoverArt", "getAvatar")
        if is_media or not name.startswith(("get", "search", "ping", "token")):
            continue
        wanted = {"getAlbum": album, "getArtist": artist, "getTopSongs": artist}
        wanted |= {"getPlaylist": playlist, "getMusicDirectory": artist, "getPodcasts": ""}
        parameters = asked | {"id": wanted.get(name, song), "count": 0 if "Similar" in name else 9}
        if name == "getRandomSongs":
            parameters["genre"] = "rock"
        reply = app.reply(name, **parameters)
        assert_same(ElementTree.fromstring(app.post(f"{name}.view", **parameters).content), reply)
        refused |= {name} if reply["status"] == "failed" else set()
    assert refused == {
        *("getCaptions", "getChatMessages", "getShares", "getSonicSimilarTracks", "getUsers"),
        *("getTranscodeDecision", "getTranscodeStream", "getVideoInfo", "getVideos", "search"),
        "getPodcastEpisode",  # Of a song.
    }


def test_xml_has_elements_where_the_protocol_does_and_survives_control_characters(app, ids):
    Item.objects.filter(pk=ids["Sand"]).update(title="Sa\x07nd")
    assert (
        ElementTree.fromstring(app.post("getSong", id=ids["Sand"]).content)[0].get("title")
        == "Sand"
    )
    extensions = ElementTree.fromstring(app.post("getOpenSubsonicExtensions").content)
    assert extensions[0].findtext(f"{NAMESPACE}versions") == "1"


def test_an_admin_starts_a_scan(library, admin):
    app = App(admin)
    assert app("getScanStatus") == {"scanning": False, "count": 5}
    assert app("startScan") == {"scanning": True, "count": 5}
    assert app("getUser", username="admin")["folder"] == [library.pk]


def test_apps_behind_one_address_that_sign_in_by_form_have_shares_of_their_own():
    def credential(form):
        request = {"PATH_INFO": "/rest/ping", "QUERY_STRING": "", "REMOTE_ADDR": "127.0.0.1"}
        return shares._credential(request | {"wsgi.input": io.BytesIO(form)})

    assert credential(b"u=ann&s=1") == credential(b"s=2&u=ann") != credential(b"u=bo&s=1")
