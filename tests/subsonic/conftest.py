"""A small music library with what tags can hold."""

import pytest

from ister.accounts.throttle import failed_app_logins
from tests.subsonic.app import App
from tests.support.catalog import run_jobs, scan
from tests.support.media import write_audio, write_picture

SHEET = """PERFORMER "Cy"
TITLE "Live"
FILE "Live.wav" WAVE
TRACK 01 AUDIO
TITLE "Opening"
INDEX 01 00:00:00
TRACK 02 AUDIO
TITLE "Encore"
INDEX 01 00:02:00
"""


@pytest.fixture(scope="session")
def music_folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("Music")
    tides = {"album": "Tides", "album_artist": "Ann", "released": 2001, "seconds": 3}
    write_audio(
        root / "Ann/Tides/CD1/01.flac",
        **tides,
        title="Ebb & <Flow>",
        artist="Ann feat. Bo",
        artists=["Ann", "Bo"],
        number=1,
        disc=1,
        discsubtitle="Low",
        genre=["Jazz", "Soul"],
        composer="Di",
        originaldate="1999-05",
        replaygain_track_gain="-6.5 dB",
        replaygain_album_peak="0.9",
        musicbrainz_trackid="0b5e6f3c-1111-4222-8333-444455556666",
    )
    (root / "Ann/Tides/CD1/01.lrc").write_text("[00:01.50]Out\n[00:02.00]and in\n")
    flood = {"title": "Flood", "artist": "Ann", "number": 1, "disc": 2, "genre": "Jazz"}
    write_audio(root / "Ann/Tides/CD2/01.mp3", **tides, **flood)
    write_picture(root / "Ann/Tides/cover.jpg", size=(600, 400))
    dunes = {"album": "Dunes", "artist": "Ann", "released": 2010, "genre": "Rock"}
    write_audio(root / "Ann/Dunes/01.mp3", **dunes, title="Sand", cover=True)
    write_audio(root / "Cy/Live/Live.wav", seconds=5)
    (root / "Cy/Live/Live.cue").write_text(SHEET)
    (root / "Mix.m3u").write_text("Ann/Dunes/01.mp3\nAnn/Tides/CD2/01.mp3\n")
    return root


@pytest.fixture
def library(db, music_folder):
    directory = scan(music_folder, "music")
    run_jobs("playlists", "search")
    return directory.library


@pytest.fixture
def app(user):
    failed_app_logins.reset()
    return App(user)


@pytest.fixture
def ids(library, app):
    return app.ids()
