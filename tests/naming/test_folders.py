import pytest

from ister.catalog.kinds import LibraryType
from scanning.naming import home_folder, infer_type, skip_folder, type_for_folder_name


@pytest.mark.parametrize(
    ("library_type", "folder", "cause"),
    [
        ("movie", ".ister-upload/1", "hidden"),
        ("music", "Abba/@eaDir", "system"),
        ("movie", "Up (2009)/Sample", None),
        ("game", "ps3/Flower/BLUS1/PS3_GAME", None),
        ("game", "ps3/Flower/PS3_GAME/USRDIR", "game-tree"),
        ("game", "steam/Portal (2007)/Portal", "game-tree"),
        ("game", "steam/steamapps", None),
        ("game", "steam/steamapps/common", "game-tree"),
        ("game", "pc/Doom/data", "game-subfolder"),
    ],
)
def test_skip_folder(library_type, folder, cause):
    skipped = skip_folder(LibraryType(library_type), folder)
    assert (skipped and skipped.cause) == cause


@pytest.mark.parametrize(
    ("library_type", "home", "satellite"),
    [
        ("music", "Abba/Gold", "/Disc 2/Scans"),
        ("music", "Cat Power/Covers", ""),
        ("show", "Harbor/Season 1", "/Subs/Harbor.S01E02"),
        ("movie", "Up (2009)", "/Extras/Trailers"),
        ("show", "Extras/Season 1", ""),
        ("game", "ps3/Flower", "/BLUS1/PS3_GAME"),
    ],
)
def test_home_folder(library_type, home, satellite):
    assert home_folder(LibraryType(library_type), home + satellite) == home


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("4K Movies", "movie"),
        ("TV_Shows", "show"),
        ("Hörbücher", "book"),
        ("Home Videos", "folder"),
        ("Scary Movie", None),
    ],
)
def test_type_for_folder_name(name, expected):
    assert type_for_folder_name(name) == expected


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["Up (2009)/Up (2009).mkv", "Up (2009)/poster.jpg"], "movie"),
        (["Harbor/Season 1/01.mkv"], "show"),
        (["Abba/Gold/01 Song.flac", "Abba/Gold/cover.jpg"], "music"),
        (["Ann/Stone/Chapter 1.mp3", "Ann/Rule.epub"], "book"),
        (["Saga/Saga 001.cbz"], "comic"),
        (["snes/Axelay (USA).sfc"], "game"),
        (["Trip/IMG_0001.JPG", "Trip/VID_20190304_101500.mp4"], "folder"),
        ([], "folder"),
    ],
)
def test_infer_type(paths, expected):
    assert infer_type(paths) == expected
