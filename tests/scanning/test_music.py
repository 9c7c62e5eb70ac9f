"""Albums, tracks and artists, from tags first and paths second."""

import shutil

import pytest

from ister.catalog.models import Image, Item
from scanning.register import groups
from tests.support.catalog import files, scan
from tests.support.media import write_audio, write_bytes, write_picture


def albums():
    found = Item.objects.filter(kind="album", visible=True)
    return sorted((album.person.name, album.name, album.children.count()) for album in found)


def people():
    return sorted(Item.objects.filter(kind="person", visible=True).values_list("name", flat=True))


def test_tags_win_and_the_path_fills_in(root):
    write_audio(root / "Ann/Tide (1999)/02 - Ebb.mp3")
    write_audio(
        root / "x/y/1.flac", title="T", artist="Bob", album="Pier", number=7, released="2001-02-03"
    )
    scan(root, "music")
    keys = ("artist", "album", "year", "number", "title")
    assert [tuple(row[key] for key in keys) for row in files().values()] == [
        ("Ann", "Tide", 1999, 2, "Ebb"),
        ("Bob", "Pier", 2001, 7, "T"),
    ]


def test_discs_and_formats_stay_one_album_in_order(root):
    write_audio(
        root / "Ann/Tide/CD2/1.m4a", title="C", artist="Ann", album="Tide (Disc 2)", number=1
    )
    write_audio(root / "Ann/Tide/CD1/2.mp3", title="B", artist="ANN", album="Tide", number=2)
    write_audio(root / "Ann/Tide/CD1/1.flac", title="A", artist="Ann", album="tide", number=1)
    scan(root, "music")
    tracks = Item.objects.get(kind="album").children.order_by("disc", "number")
    assert [(t.disc, t.name) for t in tracks] == [(1, "A"), (1, "B"), (2, "C")]
    assert people() == ["Ann"]


GROUPINGS = {
    "shared folder": (["Mix", "Mix"], {}, [("Various Artists", "Hits", 2)]),
    "album artist": (["Ann/Hits", "Bob/Hits"], {"album_artist": "DJ"}, [("DJ", "Hits", 2)]),
    "flag": (["Ann/Hits", "Bob/Hits"], {"compilation": True}, [("Various Artists", "Hits", 2)]),
    "namesakes": (["Ann/Hits", "Bob/Hits"], {}, [("Ann", "Hits", 1), ("Bob", "Hits", 1)]),
    "namesakes in a heap": ([".", "."], {"number": 1}, [("Ann", "Hits", 1), ("Bob", "Hits", 1)]),
}


@pytest.mark.parametrize(("folders", "tags", "expected"), GROUPINGS.values(), ids=GROUPINGS)
def test_compilations(root, folders, tags, expected):
    for number, (folder, artist) in enumerate(zip(folders, ["Ann", "Bob"], strict=True), 1):
        all_tags = {"title": f"By {artist}", "artist": artist, "album": "Hits", "number": number}
        write_audio(root / folder / f"{artist}.mp3", **all_tags | tags)
    scan(root, "music")
    assert albums() == expected
    assert [row["artists"] for row in files().values()] == [["Ann"], ["Bob"]]


def test_an_artists_namesake_albums_are_told_apart_by_year(root):
    for year in (1994, 2001):
        write_audio(root / f"W/{year}/1.mp3", title=str(year), artist="W", album="W", released=year)
    scan(root, "music")
    assert albums() == [("W", "W", 1)] * 2


def test_files_with_the_same_tags_are_one_track_only_in_different_formats(root):
    for name in ("caves.ogg", "desert.ogg", "desert.flac"):
        write_audio(root / "Ann/Tide" / name, title="Ebb", artist="Ann", album="Tide", number=2)
    for name in ("x.mp3", "y.flac"):
        write_audio(root / "Ann/Tide" / name, title="Flow", artist="Ann", album="Tide", number=3)
    scan(root, "music")
    assert sorted(track.links.count() for track in Item.objects.filter(kind="track")) == [1, 2, 2]


CREDITS = {
    "guest": ({"artist": "Ann feat. Bob"}, ["Ann", "Bob"]),
    "guests in brackets": ({"artist": "Ann (ft. Bob & Cy)"}, ["Ann", "Bob", "Cy"]),
    "no guest inside a word": ({"artist": "Daft Defeat Band"}, ["Daft Defeat Band"]),
    "slash": ({"artist": "AC/DC"}, ["AC/DC"]),
    "repeated tag": ({"artist": ["Ann", "Bob"]}, ["Ann", "Bob"]),
    "artists tag": ({"artist": "Ann with Bob", "artists": "Ann; Bob"}, ["Ann", "Bob"]),
    "band": ({"artist": "Mumford & Sons"}, ["Mumford & Sons"]),
}


@pytest.mark.parametrize(("tags", "expected"), CREDITS.values(), ids=CREDITS)
def test_credits(root, tags, expected):
    write_audio(root / "a.flac", title="T", album="A", **tags)
    scan(root, "music")
    assert files()["a.flac"]["artists"] == expected


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_a_collaboration_splits_once_both_are_known_in_any_order(root, order):
    songs = [("Ann", "Ann"), ("Bob", "Bob"), ("Ann & Bob", "Ann")]
    for n in order:
        artist, album_artist = songs[n]
        write_audio(
            root / f"{n}/a.mp3",
            title=f"T{n}",
            artist=artist,
            album_artist=album_artist,
            album=f"A{n}",
        )
        scan(root, "music")
    assert (files()["2/a.mp3"]["artists"], people()) == (["Ann", "Bob"], ["Ann", "Bob"])
    write_audio(root / "3/a.mp3", title="T3", artist="Ann & Bob", album="Their own")
    scan(root, "music")
    assert files()["2/a.mp3"]["artists"] == ["Ann & Bob"]
    shutil.rmtree(root / "3")
    shutil.rmtree(root / "1")
    scan(root, "music")
    assert (files()["2/a.mp3"]["artists"], people()) == (["Ann & Bob"], ["Ann", "Ann & Bob"])


def test_a_cue_sheet_makes_tracks_of_one_file_whichever_came_first(root):
    write_audio(root / "Ann/Live/Live.flac", seconds=3)
    scan(root, "music")
    sheet = (
        'PERFORMER "Ann"\r\nTITLE "Live"\r\nFILE "Live.wav" WAVE\r\n'
        ' TRACK 01 AUDIO\r\n  TITLE "Ebb"\r\n  INDEX 01 00:00:00\r\n'
        ' TRACK 02 AUDIO\r\n  TITLE "Flow"\r\n  INDEX 01 00:01:00\r\n'
    )
    write_bytes(root / "Ann/Live/Live.cue", sheet.encode())
    scan(root, "music")
    tracks = Item.objects.filter(kind="track").order_by("number")
    assert list(tracks.values_list("name", "links__start_ms", "links__duration_ms")) == [
        ("Ebb", 0, 1000),
        ("Flow", 1000, 2000),
    ]


def test_covers_come_from_tags_and_from_folders(root):
    for n in (1, 2):
        write_audio(root / f"Ann/Tide/CD{n}/1.mp3", artist="Ann", album="Tide", cover=True)
    write_picture(root / "Ann/Tide/Folder.JPG")
    write_picture(root / "Ann/folder.jpg")
    scan(root, "music")
    assert set(Image.objects.values_list("item__name", "file__path", "embedded")) == {
        ("Tide", "Ann/Tide/CD1/1.mp3", True),
        ("Tide", "Ann/Tide/Folder.JPG", False),
        ("Ann", "Ann/folder.jpg", False),
    }


def test_a_huge_folder_is_registered_in_parts_with_the_same_albums(root, monkeypatch):
    monkeypatch.setattr(groups, "FILES_AT_ONCE", 4)
    for n in range(18):
        write_audio(
            root / f"{n}.mp3", title=f"T{n}", artist=f"A{n}", album=f"Mix {n % 3}", number=n + 1
        )
    scan(root, "music")
    assert albums() == [("Various Artists", f"Mix {n}", 6) for n in range(3)]


def test_a_change_in_a_huge_folder_gives_the_albums_of_a_fresh_scan(root, monkeypatch):
    monkeypatch.setattr(groups, "FILES_AT_ONCE", 4)

    def write(n, artist, album):
        write_audio(root / f"{n}.mp3", title=f"T{n}", artist=artist, album=album, number=n + 1)

    for n in range(18):
        write(n, f"A{n}", f"Mix {n}")
    scan(root, "music")
    before = albums()
    write(18, "Guest", "Mix 0")
    scan(root, "music")
    assert albums() == [*before[1:], ("Various Artists", "Mix 0", 2)]
    write(18, "Guest", "A record of her own")
    scan(root, "music")
    assert albums() == [*before, ("Guest", "A record of her own", 1)]


def test_the_public_samples_are_all_tracks(root, samples):
    shutil.copytree(samples / "audio", root / "audio")
    scan(root, "music")
    rows = files()
    assert {row["state"] for row in rows.values()} == {"ok"}
    for path, row in rows.items():
        assert row["item_id"] and row["streams"], path
        if "full" in path:
            assert (row["title"], row["artists"]) == ("full", ["the artist"]), path
