import pytest
from hypothesis import given
from hypothesis import strategies as st

from ister.catalog.kinds import FileRole
from ister.media.facts import CueTrack, GameMarker, Tags, UnreadableError
from ister.media.text import clean_text
from tests.support.media import sfo_bytes
from tests.support.reading import facts_from, facts_of

SHEET = """REM GENRE "Art Rock"
REM DATE 1997
PERFORMER "Björk"
TITLE "Début"
FILE "CD\\one.flac" WAVE
  TRACK 01 AUDIO
    TITLE "The "Big" One"
    INDEX 01 00:00:00
  TRACK 02 AUDIO
    PERFORMER Guest
    INDEX 00 101:58:00
FILE two words.flac WAVE
    INDEX 01 00:01:15
  TRACK 03 MODE1/2352
    INDEX 01 10:00:00
"""
ALBUM = {"album": "Début", "album_artist": "Björk", "released": "1997", "genres": ("Art Rock",)}


def cue_tracks(data):
    return facts_from(data, "a.cue", FileRole.CUE).cue_tracks


def game(data, name):
    return facts_from(data, name, FileRole.GAME)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\0\n"])
def test_cue_sheet(encoding, line_end):
    assert cue_tracks(SHEET.replace("\n", line_end).encode(encoding)) == (
        CueTrack("CD/one.flac", 0, Tags('The "Big" One', "Björk", number=1, **ALBUM)),
        CueTrack("two words.flac", 1200, Tags(None, "Guest", number=2, **ALBUM)),
    )


FAULTS = {
    "no tracks": ("hello", "no audio track"),
    "no start": ("FILE a WAVE\nTRACK 01 AUDIO", "line 2"),
    "bad time": ("TRACK 01 AUDIO\nINDEX 01 soon", "'soon'"),
    "backwards": ("TRACK 1 AUDIO\nINDEX 1 2:0:0\nTRACK 2 AUDIO\nINDEX 1 1:0:0", "line 3"),
}


@pytest.mark.parametrize(("text", "words"), FAULTS.values(), ids=FAULTS)
def test_cue_faults_are_named(text, words):
    with pytest.raises(UnreadableError, match=words):
        cue_tracks(text)


titles = st.text(st.characters(categories=["L", "N", "P"]), min_size=1, max_size=20)


@given(st.dictionaries(st.integers(0, 900_000), titles, min_size=1, max_size=8))
def test_any_written_cue_sheet_reads_back(titles_by_frame):
    tracks = sorted(titles_by_frame.items())
    text = 'FILE "a.flac" WAVE\n' + "".join(
        f'TRACK {n} AUDIO\nTITLE "{title}"\nINDEX 01 {at // 4500}:{at // 75 % 60}:{at % 75}\n'
        for n, (at, title) in enumerate(tracks, 1)
    )
    assert [(track.start_ms, track.tags.title) for track in cue_tracks(text)] == [
        (round(at * 1000 / 75), clean_text(title)) for at, title in tracks
    ]


@given(titles, titles, st.integers(0, 2**32 - 1))
def test_any_written_sfo_reads_back(title, title_id, number):
    data = sfo_bytes({"ATTRIBUTE": number, "TITLE": title, "TITLE_00": "x", "TITLE_ID": title_id})
    assert game(data, "PARAM.SFO").game == GameMarker(clean_text(title), clean_text(title_id))


@given(st.integers(0, 60), st.binary(max_size=4))
def test_a_damaged_sfo_reads_or_is_named(position, noise):
    data = sfo_bytes({"TITLE": "Kart", "TITLE_ID": "BLES00001"})
    try:
        outcome = game(data[:position] + noise + data[position + 4 :], "PARAM.SFO").format
    except UnreadableError as error:
        outcome = str(error)
    assert "sfo" in outcome.lower()


REFERENCES = {
    "a.m3u": ("#EXTM3U\r\ndiscs\\One.cue|Disc 1\r\n\r\nTwo.chd\r\n", ("discs/One.cue", "Two.chd")),
    "a.cue": ('FILE "A (Track 1).bin" BINARY\n TRACK 01 MODE2/2352\n', ("A (Track 1).bin",)),
    "a.gdi": ('2\n1 0 4 2352 t1.bin 0\n2 756 0 2352 "t 2.raw" 0\n', ("t1.bin", "t 2.raw")),
}


@pytest.mark.parametrize("name", REFERENCES)
def test_references(name):
    text, expected = REFERENCES[name]
    assert game(text, name).references == expected


def test_steam_manifest():
    text = '"appstate"\n{\n"AppID" "7"\n"Name" "Kart"\n"InstallDir" "kart"\n}\n'
    expected = GameMarker(title="Kart", steam_app_id="7", steam_install_dir="kart")
    assert game(text, "appmanifest_7.acf").game == expected
    with pytest.raises(UnreadableError, match="Steam"):
        game(text[:-4], "appmanifest_7.acf")


def test_public_samples(samples):
    found = {p.name: facts_of(p, FileRole.GAME).game for p in (samples / "games").iterdir()}
    assert found["PARAM.SFO"] == GameMarker("The Homebrew", "HWCHANNEL", "01.00")
    assert found["appmanifest_4000.acf"].steam_install_dir == "GarrysMod"
