"""A library as Picard leaves it, through GraphQL and on the pages."""

import pytest

from ister.catalog.models import ExternalId, Item
from ister.catalog.queries.scope import Scope
from ister.catalog.search.query import search
from ister.catalog.user_data import has_user_data
from ister.errors import IsterError
from ister.playback.playlists import remove_entry
from tests.support.catalog import files, scan
from tests.support.media import write_audio, write_bytes


@pytest.fixture
def ask(server, user):
    return server.as_user(user).graphql


def listed(ask, name, fields, arguments="size: 50"):
    return ask(f"{{ {name}({arguments}) {{ content {{ {fields} }} }} }}")[name]["content"]


def page_of(client, user, name):
    client.force_login(user)
    return client.get(f"/items/{Item.objects.get(name=name).pk}").content.decode()


SHARED = {
    "repeated": ({"album_artist": ["Ann", "Bo"]}, "Ann, Bo"),
    "ALBUMARTISTS": ({"album_artist": "Ann & Bo", "albumartists": ["Ann", "Bo"]}, "Ann & Bo"),
    "semicolons": ({"album_artist": "Ann; Bo"}, "Ann; Bo"),
    "no album artist": ({"artist": "Ann; Bo"}, "Ann; Bo"),
}


@pytest.mark.parametrize(("tags", "credit"), SHARED.values(), ids=SHARED)
def test_an_album_is_under_each_of_its_artists(ask, client, user, tmp_path, tags, credit):
    write_audio(tmp_path / "m/a.flac", title="T", album="Sand", **tags)
    scan(tmp_path / "m", "music")
    people = listed(ask, "persons", "id name albums { name }")
    assert [(p["name"], p["albums"]) for p in people] == [
        (n, [{"name": "Sand"}]) for n in ("Ann", "Bo")
    ]
    assert listed(
        ask, "albums", "artistCredit artists { name }", f"artistId: {people[1]['id']}"
    ) == [{"artistCredit": credit, "artists": [{"name": "Ann"}, {"name": "Bo"}]}]
    assert listed(ask, "albums", "name", f"appearsOnArtistId: {people[1]['id']}") == []
    assert ">Bo</a>" in page_of(client, user, "Sand")


def test_a_reissued_record(ask, client, user, tmp_path):
    tags = {"album": "The Wall", "artist": "The Owls", "artistsort": "Owls, The"}
    tags |= {"released": "2011-09-26", "originaldate": "1979-11-30", "discsubtitle": "Bricks"}
    for place, name in (("A1", "Z"), ("A2", "Y"), ("B1", "X")):
        write_audio(tmp_path / f"m/W/{place} - {name}.flac", title=name, number=place, **tags)
    more = {"composer": "Ludwig Roe", "replaygain_track_gain": "-6.5 dB", "lyrics": "Plain words"}
    write_audio(tmp_path / "m/W/last.flac", title="W", number="B2", **tags | more)
    write_bytes(tmp_path / "m/W/a1 - z.LRC", b"[00:01.00]Timed words")
    write_audio(tmp_path / "m/P/1.flac", title="P", album="Pier", artist="Pam")
    library = scan(tmp_path / "m", "music").library
    assert {row["state"] for row in files().values()} == {"ok"}
    assert files()["W/last.flac"]["artists"] == ["The Owls"]
    assert listed(ask, "persons", "name sortName")[:2] == [
        {"name": "The Owls", "sortName": "Owls, The"},
        {"name": "Pam", "sortName": None},
    ]
    fields = """releaseYear originalReleaseDate tracks { name number discNumber sidePosition
        discSubtitle composers { id name } replayGain { trackGain albumGain }
        lyrics { synced text lines { startInMilliseconds } } }"""
    album = listed(ask, "albums", fields)[1]
    assert (album["releaseYear"], album["originalReleaseDate"]) == (1979, "1979-11-30")
    first, second, _, last = album["tracks"]
    assert [
        (t["name"], t["discNumber"], t["number"], t["sidePosition"]) for t in album["tracks"]
    ] == [
        ("Z", 1, 1, "A1"),
        ("Y", 1, 2, "A2"),
        ("X", 1, 3, "B1"),
        ("W", 1, 4, "B2"),
    ]
    assert first["lyrics"] == {
        "synced": True,
        "text": "Timed words",
        "lines": [{"startInMilliseconds": 1000}],
    }
    assert (second["lyrics"], last["lyrics"]["synced"]) == (None, False)
    assert last["replayGain"] == {"trackGain": -6.5, "albumGain": None}
    composer_id = last["composers"][0]["id"]
    assert listed(ask, "tracks", "name", f"composerId: {composer_id}") == [{"name": "W"}]
    found = search("ludwig", Scope.of([library]), 10, ["person", "track"])
    assert {item.name for item in found} == {"Ludwig Roe", "W"}
    page = page_of(client, user, "W")
    assert all(text in page for text in ("Ludwig Roe", "Plain words", "-6.50 dB", "2011-09-26"))
    assert all(text in page_of(client, user, "The Wall") for text in ("Disc 1: Bricks", ">B2<"))


@pytest.mark.parametrize("folders", [("Teal", "Black"), ("Both", "Both")])
def test_ids_tell_namesakes_apart_and_a_recordings_joins_no_tracks(db, tmp_path, folders):
    for n, folder in enumerate(folders):
        write_audio(
            tmp_path / f"m/{folder}/{n}.flac",
            title="T",
            artist="W",
            album="W",
            released=2019,
            number=1,
            musicbrainz_albumid=f"release-{n}",
            musicbrainz_artistid=f"artist-{n}",
            musicbrainz_trackid="recording",
        )
    scan(tmp_path / "m", "music")
    kinds = Item.objects.filter(visible=True).values_list("kind", flat=True)
    assert sorted(kinds) == ["album", "album", "person", "person", "track", "track"]
    assert ExternalId.objects.filter(scheme="musicbrainz_recording").count() == 2


def test_a_playlist_file_is_a_playlist_that_follows_it(ask, client, user, tmp_path):
    root = tmp_path / "m"
    for name in "ABC":
        write_audio(root / f"{name}/1.mp3", title=name, artist="Ann", album=f"On {name}")
    write_bytes(root / "radio.pls", b"[playlist]\nFile1=http://127.0.0.1:9/fm")
    mix = write_bytes(root / "Lists/Mix.m3u", b"../C/1.mp3\n../A/1.mp3\n../gone.mp3")

    def playlists():
        scan(root, "music")
        found = ask("{ playlists { id name readOnly items { track { name } } } }")["playlists"]
        assert all(one["readOnly"] for one in found)
        return [(p["id"], p["name"], [e["track"]["name"] for e in p["items"]]) for p in found]

    [(pk, *shown)] = playlists()
    assert shown == ["Mix", ["C", "A"]]
    with pytest.raises(IsterError, match="follows a file"):
        remove_entry(user, pk, 1)
    track = Item.objects.get(name="C")
    assert not has_user_data([track.pk])
    client.force_login(user)
    assert f"/playlists/{pk}" in client.get(f"/libraries/{track.library_id}/playlists").text
    assert f"/items/{track.pk}/play?playlist={pk}" in client.get(f"/playlists/{pk}").text
    queue = client.get(f"/items/{track.pk}/play?playlist={pk}&as=queue").json()
    assert [entry["title"] for entry in queue["entries"]] == ["C", "A"]
    mix.write_bytes(b"../B/1.mp3\n../C/1.mp3")
    assert playlists() == [(pk, "Mix", ["B", "C"])]
    mix = mix.rename(root / "Lists/Party.m3u")
    assert playlists() == [(pk, "Party", ["B", "C"])]
    mix.unlink()
    assert playlists() == []
