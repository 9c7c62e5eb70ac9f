"""Tags as Picard, Audiobookshelf and old programs write them."""

import io

import av
import pytest
from mutagen import apev2, id3, mp4

from ister.media.containers import open_container
from ister.media.facts import ReplayGain
from tests.support.media import write_audio
from tests.support.reading import facts_from, facts_of

CASES = {
    "two album artists": (
        {"album_artist": ["Ann", "Bo"]},
        {"album_artist": "Ann, Bo", "album_artists": ("Ann", "Bo")},
    ),
    "ALBUMARTISTS": (
        {"album_artist": "A & B", "albumartists": ["A", "B"], "musicbrainz_albumartistid": "1/2"},
        {"album_artist": "A & B", "album_artists": ("A", "B"), "artist_ids": {"A": "1", "B": "2"}},
    ),
    "ARTISTS for the same credit": (
        {"album_artist": "A & B", "artist": "A & B", "artists": ["A", "B"]},
        {"album_artists": ("A", "B")},
    ),
    "semicolons": ({"artist": "Ann; Bo"}, {"artist": "Ann; Bo", "artists": ("Ann", "Bo")}),
    "two ids for one name": (
        {"artist": "A & B", "musicbrainz_artistid": ["1", "2"]},
        {"artist_ids": {}},
    ),
    "composers": (
        {"composer": ["Roe/Fay", "Ann Lee, Bo Ray", "Bach, Johann Sebastian"]},
        {"composers": ("Roe", "Fay", "Ann Lee", "Bo Ray", "Bach, Johann Sebastian")},
    ),
    "sort names": (
        {"artist": "The Owls", "artistsort": "Owls, The", "albumsort": "Wall"},
        {"sort_names": {"The Owls": "Owls, The"}, "sort_album": "Wall"},
    ),
    "reissue": (
        {"released": "2011-09-26", "originaldate": "1979-11-30"},
        {"released": "2011-09-26", "first_released": "1979-11-30"},
    ),
    "gain": (
        {"replaygain_track_gain": "-6,50 dB", "replaygain_album_peak": "0.98"},
        {"replay_gain": ReplayGain(track_gain=-6.5, album_peak=0.98)},
    ),
    "R128": ({"r128_album_gain": "-2560"}, {"replay_gain": ReplayGain(album_gain=-5)}),
    "a gain that is no number": (
        {"title": "T", "replaygain_track_gain": "nan"},
        {"replay_gain": None},
    ),
    "audiobook": (
        {"series": "S", "series-part": "2.5", "narrator": "A; B", "description": "D"},
        {"series": "S", "series_index": 2.5, "narrators": ("A", "B"), "description": "D"},
    ),
}


@pytest.mark.parametrize("extension", ["mp3", "flac", "m4a"])
@pytest.mark.parametrize(("written", "expected"), CASES.values(), ids=CASES)
def test_tags(tmp_path, extension, written, expected):
    tags = facts_of(write_audio(tmp_path / f"a.{extension}", **written)).tags
    assert {name: getattr(tags, name) for name in expected} == expected


def with_frames(path, *frames, is_plain=True):
    tag = id3.ID3()
    for frame in frames if is_plain else (*frames, id3.CHAP(element_id="c")):
        tag.add(frame)
    tag.save(path, v2_version=4)
    return facts_of(path).tags


@pytest.mark.parametrize("is_plain", [True, False])
def test_id3_frames(tmp_path, is_plain):
    tags = with_frames(
        write_audio(tmp_path / "a.mp3"),
        id3.TRCK(text="B2"),
        id3.TSST(text="Live"),
        id3.UFID(owner="http://musicbrainz.org", data=b"abc"),
        id3.COMM(desc="iTunNORM", text="0" * 200),
        id3.COMM(text="Blurb" * 30),
        id3.USLT(text="One line, and another"),
        is_plain=is_plain,
    )
    assert (tags.side, tags.number, tags.disc_title, tags.recording_id) == ("B", 2, "Live", "abc")
    assert (tags.description, tags.has_lyrics) == ("Blurb" * 30, True)


def test_mp4_atoms(tmp_path):
    file = mp4.MP4(write_audio(tmp_path / "a.m4b"))
    file.update({"desc": "About", "©wrt": "Ann Lee", "sonm": "Sorted"})
    file.save()
    tags = facts_of(tmp_path / "a.m4b").tags
    assert (tags.description, tags.composers, tags.sort_title) == ("About", ("Ann Lee",), "Sorted")


def test_an_mp4_whose_meta_box_has_no_version(tmp_path):
    data = write_audio(tmp_path / "a.m4a", title="T", artist="Ann").read_bytes()
    at = data.rindex(b"meta") + 4
    end = at - 8 + int.from_bytes(data[at - 8 : at - 4])
    tags = facts_from(data[:at] + data[at + 4 : end] + bytes(4) + data[end:], "a.m4a").tags
    assert (tags.title, tags.artist) == ("T", "Ann")


CODE_PAGES = [
    ("cp1251", "Зимняя дорога", "Кино"),
    ("cp1251", "Ночь", "ДДТ"),
    ("gbk", "晴天", "周杰伦"),
    ("shift_jis", "さくら", "森山直太朗"),
    ("cp1253", "Τέλος", "Χάρις Αλεξίου"),
    ("cp1250", "Příběh žlutého psa", "Dvořák"),
    ("utf-8", "Jóga", "Björk"),
    ("cp1252", "Don’t", "Cœur de pirate"),
    ("latin-1", "Traffic", "Tiësto"),
    ("cp1254", "Şımarık", "Tarkan"),
    ("latin-1", "Hold the Heathen", "Týr"),
    ("latin-1", "÷", "Ed"),
    ("latin-1", "Così è", "Niccolò"),
    ("latin-1", "Við spilum endalaust", "Sigur Rós"),
]


@pytest.mark.parametrize("form", ["plain", "not plain", "ID3v1", "WAV"])
@pytest.mark.parametrize(("encoding", "title", "artist"), CODE_PAGES)
def test_tags_in_a_code_page(tmp_path, form, encoding, title, artist):
    texts = [text.encode(encoding) for text in (title, artist)]
    path = write_audio(tmp_path / ("a.wav" if form == "WAV" else "a.mp3"))
    if form == "ID3v1":
        tag = b"TAG" + texts[0].ljust(30, b"\0") + texts[1].ljust(95, b"\0")
        tags = facts_from(path.read_bytes() + tag, "a.mp3").tags
    elif form == "WAV":
        info = b"INFO" + b"".join(
            name + (32).to_bytes(4, "little") + text.ljust(32, b"\0")
            for name, text in zip((b"INAM", b"IART"), texts, strict=True)
        )
        data = path.read_bytes() + b"LIST" + len(info).to_bytes(4, "little") + info
        tags = facts_from(data, "a.wav").tags
    else:
        frames = zip((id3.TIT2, id3.TPE1), texts, strict=True)
        made = [frame(encoding=0, text=text.decode("latin-1")) for frame, text in frames]
        tags = with_frames(path, *made, is_plain=form == "plain")
    assert (tags.title, tags.artist) == (title, artist)


def encoded(format, codec):
    output = io.BytesIO()
    with av.open(output, "w", format=format) as container:
        stream = container.add_stream(codec, rate=48000, layout="stereo")
        frame = av.AudioFrame("s16", "stereo", 48000)
        frame.planes[0].update(bytes(frame.planes[0].buffer_size))
        frame.sample_rate, frame.pts = 48000, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return output


FORMATS = {
    "tta": ("tta", "tta"),
    "aifc": ("aiff", "pcm_alaw"),
    "mp2": ("mp2", "mp2"),
    "caf": ("caf", "alac"),
    "w64": ("w64", "pcm_s16le"),
    "au": ("au", "pcm_s16be"),
    "eac3": ("eac3", "eac3"),
    "weba": ("webm", "libopus"),
}


@pytest.mark.parametrize("extension", FORMATS)
def test_less_common_formats(extension):
    facts = facts_from(encoded(*FORMATS[extension]).getvalue(), f"a.{extension}")
    assert facts.duration_ms == pytest.approx(1000, abs=60)


@pytest.mark.parametrize(("extension", "codec"), [("wv", "wavpack"), ("tta", "tta")])
@pytest.mark.parametrize("own_title", [None, "APE"])
def test_audio_behind_an_id3_tag_is_read_and_plays(extension, codec, own_title):
    data = encoded(extension, codec)
    data.seek(0)
    apev2.delete(data)
    if own_title:
        tag = apev2.APEv2()
        tag["Title"] = own_title
        tag.save(data)
    data.seek(0)
    front = id3.ID3()
    front.add(id3.TIT2(text="ID3"))
    front.save(data)
    facts = facts_from(data.getvalue(), f"a.{extension}")
    assert facts.tags.title == (own_title if own_title and extension == "wv" else "ID3")
    with open_container(data) as container:
        assert sum(frame.samples for frame in container.decode(audio=0)) == 48000
