import io

import pytest
from mutagen import id3

from ister.media.lyrics import read_lyrics
from tests.support.media import write_audio


def lines(name, data):
    return [(line.start_ms, line.text) for line in read_lyrics(name, io.BytesIO(data)).lines]


LRC = {
    "plain": (
        "[Chorus]\r\nOne\r\n\r\nTwo\r\n",
        [(None, t) for t in ("[Chorus]", "One", "", "Two")],
    ),
    "headers": ("[ar:Ann]\n[00:01.5]One\n[01:02]Two", [(1500, "One"), (62_000, "Two")]),
    "repeats": ("[00:01.00][00:03.00]A\n[00:02.00]B", [(1000, "A"), (2000, "B"), (3000, "A")]),
    "offset": ("[offset:+500]\n[00:00.20]A\n[00:02,250]B", [(0, "A"), (1750, "B")]),
    "words": ("[00:01:50] <00:01.50> One <00:02.00> two", [(1500, "One two")]),
    "hours": ("[1:00:01.00]Late", [(3_601_000, "Late")]),
    "only headers": ("[ti:Song]\n", []),
}


@pytest.mark.parametrize(("text", "expected"), LRC.values(), ids=LRC)
def test_lrc(text, expected):
    assert lines("a.lrc", text.encode()) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1251"])
def test_encodings(encoding):
    assert lines("a.lrc", "[00:01]Зимняя дорога".encode(encoding)) == [(1000, "Зимняя дорога")]


@pytest.mark.parametrize("extension", ["mp3", "flac", "m4a", "opus"])
def test_in_tags(tmp_path, extension):
    path = write_audio(tmp_path / f"a.{extension}", lyrics="One\nTwo")
    assert lines(path.name, path.read_bytes()) == [(None, "One"), (None, "Two")]


def test_id3s_timed_lyrics_win_over_its_plain_ones(tmp_path):
    path, tag = write_audio(tmp_path / "a.mp3"), id3.ID3()
    tag.add(id3.USLT(text="Plain"))
    tag.add(id3.SYLT(format=2, text=[("Stran", 0), ("gers", 300), ("\nin the night", 61_500)]))
    tag.save(path)
    assert lines(path.name, path.read_bytes()) == [(0, "Strangers"), (61_500, "in the night")]
