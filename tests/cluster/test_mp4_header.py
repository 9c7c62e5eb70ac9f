"""An MP4's header is read without its long sample tables."""

import io
import struct

import pytest
from msgspec.structs import replace

from ister.media import mp4
from scanning.readers.video import read_video
from tests.support.media import write_video


class Counting(io.BytesIO):
    bytes_read = 0

    def read(self, size=-1):
        data = super().read(size)
        self.bytes_read += len(data)
        return data


@pytest.fixture
def film(tmp_path):
    """Its video track has 2 MB of tables, as that of a long film does."""
    path = tmp_path / "film.mp4"
    chapters = [(0, "One"), (1, "Two")]
    data = write_video(path, seconds=2, chapters=chapters, audio_languages=["nld"]).read_bytes()
    padding = struct.pack(">I4s", 2_000_000, b"sdtp").ljust(2_000_000, b"\0")
    data, position = bytearray(data), data.index(b"mdat")
    for kind in (b"moov", b"trak", b"mdia", b"minf", b"stbl"):
        position = data.index(kind, position)
        [size] = struct.unpack_from(">I", data, position - 4)
        struct.pack_into(">I", data, position - 4, size + len(padding))
    data[position - 4 + size : position - 4 + size] = padding
    return bytes(data)


def test_the_facts_are_the_same_for_a_fraction_of_the_bytes(film, monkeypatch):
    facts = read_video(spared := Counting(film))
    monkeypatch.setattr(mp4, "MIN_HIDDEN_BYTES", len(film))
    expected = read_video(whole := Counting(film))
    # Only the tables tell a picture's bit rate.
    picture, *others = expected.streams
    assert facts == replace(expected, streams=(replace(picture, bit_rate=None), *others))
    assert [chapter.title for chapter in facts.chapters] == ["One", "Two"]
    assert spared.bytes_read < 200_000 < 2_000_000 < whole.bytes_read
