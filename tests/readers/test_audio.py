import io
import random

import msgspec
import pytest
from mutagen import apev2, id3

from ister.media.covers import read_cover
from ister.media.facts import ChapterMark, Facts, Tags, UnreadableError
from ister.media.formats import FORMATS, Medium
from tests.support.media import picture_bytes, write_audio
from tests.support.reading import facts_from, facts_of

TAGGED = ("mp3", "flac", "m4a", "ogg", "opus", "oga")
CHAPTERS = [(0, "One"), (0.5, "Twö")]


@pytest.mark.parametrize("extension", TAGGED)
def test_tags_and_cover(tmp_path, extension):
    path = write_audio(
        tmp_path / f"a.{extension}",
        cover=True,
        title=" Cafe\u0301 ",
        artist="AC/DC",
        album="Live",
        album_artist="Various",
        number="03/12",
        disc=2,
        released="1992-10-27T00:00:00Z",
        genre="Rock; Blues",
        compilation=True,
    )
    facts = facts_of(path)
    assert facts.tags == Tags(
        "Café", "AC/DC", (), "Live", "Various", True, 3, 2, "1992-10-27", ("Rock", "Blues")
    )
    assert facts.duration_ms == pytest.approx(1000, abs=60)
    assert facts.has_cover
    assert read_cover(path.name, io.BytesIO(path.read_bytes())) == picture_bytes()


ARTISTS = {
    "a slash is no separator": ({"artist": "AC/DC"}, "AC/DC", ()),
    "repeated tag": ({"artist": ["Ann", "Bo"]}, "Ann, Bo", ("Ann", "Bo")),
    "one name twice": ({"artist": ["Ann", "Ann"]}, "Ann", ()),
    "semicolons in ARTISTS": ({"artist": "A & B", "artists": "A; B"}, "A & B", ("A", "B")),
    "repeated ARTISTS": ({"artist": "A & B", "artists": ["A", "B"]}, "A & B", ("A", "B")),
}


@pytest.mark.parametrize("extension", ["mp3", "flac", "m4a"])
@pytest.mark.parametrize(("tags", "shown", "artists"), ARTISTS.values(), ids=ARTISTS)
def test_artists(tmp_path, extension, tags, shown, artists):
    found = facts_of(write_audio(tmp_path / f"a.{extension}", **tags)).tags
    assert (found.artist, found.artists) == (shown, artists)


@pytest.mark.parametrize("version", [3, 4])
@pytest.mark.parametrize("encoding", [0, 1, 2, 3])
@pytest.mark.parametrize("is_plain", [True, False])
def test_id3_versions_and_encodings(tmp_path, version, encoding, is_plain):
    path = write_audio(tmp_path / "a.mp3")
    tag = id3.ID3()
    texts = {"TIT2": "Þ" * 5000, "TPE1": "AC/DC", "TDRC": "1980-07-25", "TCON": "(17)"}
    for name, text in texts.items():
        tag.add(id3.Frames[name](encoding=encoding, text=text))
    tag.add(id3.TXXX(encoding=encoding, desc="MusicBrainz Album Id", text="abc"))
    if not is_plain:
        tag.add(id3.CHAP(element_id="c", start_time=0, end_time=1))
    if version == 3:
        tag.update_to_v23()
    tag.save(path, v2_version=version)
    assert facts_of(path).tags == Tags(
        title="Þ" * 5000,
        artist="AC/DC",
        released="1980-07-25",
        genres=("Rock",),
        ids={"musicbrainz_release": "abc"},
    )


def test_older_tags_at_the_end_fill_in(tmp_path):
    path = write_audio(tmp_path / "a.mp3", title="New")
    ape = apev2.APEv2()
    ape["Album"] = "From APE"
    ape.save(path)
    v1 = b"TAG" + b"Old".ljust(30, b"\0") + b"Ann".ljust(60, b"\0") + b"1999" + bytes(30) + b"\xff"
    tags = facts_from(path.read_bytes() + v1, "a.mp3").tags
    assert tags == Tags(title="New", artist="Ann", album="From APE", released="1999")


@pytest.mark.parametrize("extension", ["mp3", "flac", "m4b", "opus", "mka"])
def test_chapters(tmp_path, extension):
    facts = facts_of(write_audio(tmp_path / f"a.{extension}", chapters=CHAPTERS))
    assert facts.chapters == (
        ChapterMark(0, 500, "One"),
        ChapterMark(500, facts.duration_ms, "Twö"),
    )


@pytest.mark.parametrize("removed", [b"chpl", b"tref"], ids=["text track only", "list only"])
def test_either_mp4_chapter_form_alone(tmp_path, removed):
    data = write_audio(tmp_path / "a.m4b", chapters=CHAPTERS).read_bytes()
    assert removed in data
    chapters = facts_from(data.replace(removed, b"free"), "a.m4b").chapters
    assert [(c.start_ms, c.title) for c in chapters] == [(0, "One"), (500, "Twö")]


def test_embedded_cue_sheet(tmp_path):
    sheet = 'FILE "x.wav" WAVE\r\nTRACK 01 AUDIO\r\nTITLE "A"\r\nINDEX 01 00:00:30\r\n'
    [track] = facts_of(write_audio(tmp_path / "a.flac", cuesheet=sheet)).cue_tracks
    assert (track.start_ms, track.tags.title) == (400, "A")


CODECS = {"mp3": "mp3", "flac": "flac", "m4a": "aac", "opus": "opus", "wav": "pcm_s16le"}
CODECS |= {"aac": "aac", "ac3": "ac3", "mka": "flac"}


@pytest.mark.parametrize(("extension", "codec"), CODECS.items())
def test_content_decides_when_the_extension_lies(tmp_path, extension, codec):
    data = write_audio(tmp_path / f"a.{extension}").read_bytes()
    [stream] = facts_from(data, "a.wma").streams
    assert (stream.codec, stream.channels, stream.sample_rate) == (codec, 2, 48000)


@pytest.mark.parametrize("extension", [e for e, f in FORMATS.items() if f.medium == Medium.AUDIO])
def test_garbage_fails(extension):
    for data in (random.Random(extension).randbytes(30_000), b"<html>Gone</html>", bytes(5000)):
        with pytest.raises(UnreadableError):
            facts_from(data, f"a.{extension}")


def test_a_tag_without_audio_fails(tmp_path):
    data = write_audio(tmp_path / "a.mp3", title="Cut", cover=bytes(50_000)).read_bytes()
    with pytest.raises(UnreadableError):
        facts_from(data[:20_000], "a.mp3")


def test_public_samples(samples):
    for path in sorted((samples / "audio").iterdir()):
        facts = facts_of(path)
        assert msgspec.json.decode(msgspec.json.encode(facts), type=Facts) == facts
        assert len(facts.streams) == 1, path
        if path.name.startswith(("full", "partial")):
            tags = facts.tags
            assert (tags.artist, tags.album, tags.number) == ("the artist", "the album", 2), path
        if path.name.startswith("empty"):
            assert facts.tags is None, path
        if path.name.startswith(("image", "coverart")):
            cover = read_cover(path.name, io.BytesIO(path.read_bytes()))
            assert facts.has_cover, path
            assert cover.startswith((b"\x89PNG", b"\xff\xd8")), path
