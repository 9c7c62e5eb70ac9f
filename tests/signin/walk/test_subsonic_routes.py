"""Every endpoint of OpenSubsonic, which all share one route and take an app password."""

import re

from django.test import Client

from ister.accounts.app_passwords import create_app_password
from ister.catalog.models import Folder
from ister.subsonic.calls import ENDPOINTS
from tests.signin.walk.inspector import Inspector
from tests.signin.walk.test_routes import fetch
from tests.signin.walk.world import SECRET, WORD

ID_NAMES = ("id", "playlistId", "songId", "songIdToAdd", "albumId", "artistId", "current")
OTHERS = {"name": "New", "rating": 3, "position": 1000, "genre": SECRET, "artist": WORD}
KINDS = ("person", "album", "track", "movie", "podcast", "podcastepisode", "playlist")


def cases(world, name):
    yield from ({"query": query, "type": "newest", "title": query} for query in ("", WORD))
    if name.startswith("getAlbumList"):
        yield from ({"type": order} for order in ("highest", "frequent", "recent", "starred"))
    yield {"musicFolderId": world.ids["library"][1], "type": "newest"}
    named = [pk for kind in KINDS for pk in world.ids[kind] if pk in world.secret_ids]
    named += [f"im-{pk}" for pk in world.ids["image"] if pk in world.secret_ids]
    named += [f"dir-{Folder.objects.get(directory__library=world.ids['library'][1]).pk}"]
    own_playlist = world.ids["playlist"][-1]
    if name in ("createPlaylist", "updatePlaylist"):
        yield from (dict.fromkeys(ID_NAMES, pk) | {"playlistId": own_playlist} for pk in named)
    yield from (dict.fromkeys(ID_NAMES, pk) for pk in named)


def test_every_endpoint(world):
    signed_in = {"apiKey": create_app_password(world.caller)}
    client, inspector, answered = Client(raise_request_exception=False), Inspector(world), set()

    def ask(name, fields):
        with inspector.watching(name, fields):
            return fetch(client, "GET", f"/rest/{name}", OTHERS | fields | signed_in)

    for name in ENDPOINTS:
        is_refused = b'code="10"' in client.get(f"/rest/{name}").content
        assert is_refused != (name == "getOpenSubsonicExtensions"), name
        plain = ask(name, {})
        for fields in cases(world, name):
            reply = ask(name, fields)
            answered |= {name} if WORD in reply else set()
            if leaked := world.secrets_in(reply, re.findall(r"\d+", str(fields))):
                inspector.fault(name, "leaks", (fields, leaked))
            if reply.startswith("500"):
                inspector.fault(name, "fails", fields)
            unknown = {key: inspector.disguised(value) for key, value in fields.items()}
            if unknown != fields:
                inspector.compare(name, fields, reply, ask(name, unknown))
            if "id" in fields and reply == plain:  # It takes no id.
                break
    inspector.finish()
    assert {"search3", "getArtists", "getPlayQueue", "getPlaylists", "getPodcasts"} <= answered
