"""Scanned games, over GraphQL and through their routes."""

import pytest

from tests.support import media
from tests.support.catalog import scan

ACF = '"AppState"\n{\n"appid" "70"\n"name" "Probe"\n"installdir" "Probe"\n"buildid" "5"\n}\n'
FILES = {
    "nes/Loose.nes": "rom",
    "nes/Other.nes": "other",
    "psx/Racer (1998)/Racer.cue": 'FILE "Racer.bin" BINARY\n  TRACK 01 MODE2/2352\n',
    "psx/Racer (1998)/Racer.bin": "0123456789",
    "ps3/Diver/wrap/PS3_GAME/USRDIR/EBOOT.BIN": "boot",
    "steam/Probe/appmanifest_70.acf": ACF,
    "steam/Probe/Probe/bin/run.exe": "run",
    "steam/Probe/Private/save.dat": "not the game's",
}


@pytest.fixture
def client(server, user, tmp_path):
    for path, text in FILES.items():
        media.write_bytes(tmp_path / path, text.encode())
    media.write_sfo(tmp_path / "ps3/Diver/wrap/PS3_GAME/PARAM.SFO", title="Diver")
    media.write_picture(tmp_path / "ps3/Diver/wrap/PS3_GAME/ICON0.PNG")
    scan(tmp_path, "game")
    return server.as_user(user)


@pytest.fixture
def games(client):
    page = client.graphql("""{ games { content { id name platform form entryPath titleId steamAppId
      sizeBytes fileCount updatedAt launcher { kind retroArchCore } images { id } } } }""")
    return {game["name"]: game for game in page["games"]["content"]}


def test_manifests_agree_with_the_catalog(client, games):
    wrapped = ("ICON0.PNG", "PARAM.SFO", "USRDIR/EBOOT.BIN")
    expected = {
        "Loose": ("NES", "Loose.nes", ["Loose.nes"]),
        "Racer": ("PSX", "Racer.cue", ["Racer.bin", "Racer.cue"]),
        "Diver": ("PS3", f"wrap/PS3_GAME/{wrapped[2]}", [f"wrap/PS3_GAME/{n}" for n in wrapped]),
        "Probe": ("STEAM", None, ["Probe/bin/run.exe", "appmanifest_70.acf"]),
    }
    for name, (platform, entry, paths) in expected.items():
        game, url = games[name], f"/game/{games[name]['id']}"
        reply = client.get(f"{url}/manifest")
        manifest = reply.json()
        assert (game["platform"], game["entryPath"]) == (platform, entry)
        for same in ("platform", "form", "entryPath", "titleId", "steamAppId", "fileCount"):
            assert manifest[same] == game[same], (name, same)
        assert manifest["totalBytes"] == game["sizeBytes"]
        assert [(f["path"], f["entry"]) for f in manifest["files"]] == [
            (p, p == entry) for p in paths
        ]
        for file in manifest["files"]:
            assert len(client.get(f"{url}/file/{file['path']}").body) == file["size"]
        assert client.get(f"{url}/manifest", {"If-None-Match": reply.headers["ETag"]}).status == 304
    assert games["Racer"]["launcher"] == {"kind": "RETROARCH", "retroArchCore": "swanstation"}
    icon = client.get(f"/images/{games['Diver']['images'][0]['id']}/download")
    assert icon.headers["Content-Type"] == "image/png"
    by_platform = client.graphql("{ games(platform: PSX) { content { name } } }")
    assert by_platform["games"]["content"] == [{"name": "Racer"}]


def test_only_a_games_own_files_are_served(client, games):
    def status(name, path):
        return client.get(f"/game/{games[name]['id']}/file/{path}").status

    part = client.get(f"/game/{games['Racer']['id']}/file/Racer.bin", {"Range": "bytes=2-3"})
    assert (part.status, part.body) == (206, b"23")
    assert status("Loose", "Other.nes") == 404
    for path in ("Private/save.dat", "Probe/bin", "Probe/bin/run.exe/x", "Probe/" + "x" * 300):
        assert status("Probe", path) == 404, path
    assert status("Probe", "Probe/../Private/save.dat") == 400
    assert client.get("/game/junk/manifest").status == 404
