"""What holds for every reader: little is read, and an outage is never bad content."""

import random
import subprocess
import sys

import pymupdf
import pytest

from ister.catalog.kinds import FileRole
from ister.media.covers import read_cover
from ister.media.facts import UnreadableError
from scanning.readers import needs_reading, read
from tests.support import media
from tests.support.reading import RemoteStream, facts_from

BULK = random.Random(0).randbytes(2_000_000)
WRITERS = {
    **dict.fromkeys(("mp3", "flac", "m4a", "opus", "wav", "aac"), media.write_audio),
    **dict.fromkeys(("mkv", "mp4", "ts"), media.write_video),
    "epub": media.write_epub,
    "cbz": media.write_cbz,
    "pdf": media.write_pdf,
    "jpg": media.write_picture,
}


def _write_large_pdf(path):
    with pymupdf.open(media.write_pdf(path.with_stem("small"))) as document:
        document.embfile_add("bulk", BULK)
        document.save(path)
    return path


LARGE = {
    **dict.fromkeys(("mp3", "flac", "m4a"), lambda path: media.write_audio(path, cover=BULK)),
    "epub": lambda path: media.write_epub(
        path,
        manifest='<item id="a" href="a.mp3" media-type="audio/mpeg"/>',
        entries={"OEBPS/a.mp3": BULK},
    ),
    "cbz": lambda path: media.write_cbz(path, pages={"1.jpg": BULK}),
    "pdf": _write_large_pdf,
    "png": lambda path: media.write_bytes(path, media.picture_bytes(format="PNG") + BULK),
    "srt": lambda path: media.write_bytes(path, b"1\n0:00:01,0 --> 0:00:02,0\nHi\n\n" * 50_000),
}


@pytest.mark.parametrize("extension", LARGE)
def test_the_bulk_of_a_file_is_not_read(tmp_path, extension):
    stream = RemoteStream(LARGE[extension](tmp_path / f"a.{extension}").read_bytes())
    assert read(FileRole.MEDIA, f"a.{extension}", stream).format
    assert stream.bytes_read < 150_000


def _assert_every_failed_read_is_an_outage(data, use):
    healthy = RemoteStream(data)
    use(healthy)
    for fails_at in range(1, healthy.reads + 1):
        with pytest.raises(TimeoutError):
            use(RemoteStream(data, fails_at))


@pytest.mark.parametrize("extension", WRITERS)
def test_an_outage_is_no_bad_content(tmp_path, extension):
    name = f"a.{extension}"
    data = WRITERS[extension](tmp_path / name).read_bytes()
    _assert_every_failed_read_is_an_outage(data, lambda s: read(FileRole.MEDIA, name, s))
    if extension != "jpg":
        _assert_every_failed_read_is_an_outage(data, lambda s: read_cover(name, s))


@pytest.mark.usefixtures("libarchive")
@pytest.mark.parametrize("name", ["rar4.rar", "7zip.7z"])
def test_an_outage_crosses_libarchive(samples, name):
    data = (samples / "archives" / name).read_bytes()
    _assert_every_failed_read_is_an_outage(data, lambda s: read_cover("a.cbr", s))


@pytest.mark.parametrize("extension", WRITERS)
def test_a_half_copied_or_corrupted_file_reads_or_fails_with_a_reason(tmp_path, extension):
    name = f"a.{extension}"
    data = WRITERS[extension](tmp_path / name).read_bytes()
    copies = [data[:length] for length in (0, 3, 11, 50, len(data) // 2, len(data) - 1)]
    chance = random.Random(0)
    for start in chance.choices(range(min(len(data), 600)), k=40):
        copies.append(data[:start] + chance.randbytes(4) + data[start + 4 :])
    for copy in copies:
        try:
            outcome = facts_from(copy, name).format
        except UnreadableError as error:
            outcome = str(error)
        assert outcome


@pytest.mark.parametrize(
    ("extension", "function"),
    [("mkv", "av.open"), ("mp3", "mutagen.mp3.MPEGInfo"), ("cbz", "zipfile.ZipFile")],
)
def test_a_changed_library_is_no_bad_content(tmp_path, monkeypatch, extension, function):
    data = WRITERS[extension](tmp_path / f"a.{extension}").read_bytes()
    monkeypatch.setattr(function, lambda: None)
    with pytest.raises(TypeError):
        facts_from(data, f"a.{extension}")


def test_an_empty_picture_block_is_no_cover(samples):
    assert not facts_from((samples / "audio/partial.flac").read_bytes(), "a.flac").has_cover


NEEDS_READING = {
    "rom": (FileRole.GAME, "Kart.sfc", False),
    "pc zip": (FileRole.GAME, "Kart.zip", False),
    "subchannel data": (FileRole.GAME, "Kart.sub", False),
    "marker": (FileRole.GAME, "PARAM.SFO", True),
    "disc list": (FileRole.GAME, "Kart.m3u", True),
    "playlist": (FileRole.PLAYLIST, "Radio.m3u", False),
    "ignored": (FileRole.IGNORED, "sample.mkv", False),
    "track": (FileRole.TRACK, "One.MP3", True),
}


@pytest.mark.parametrize(("role", "name", "expected"), NEEDS_READING.values(), ids=NEEDS_READING)
def test_needs_reading(role, name, expected):
    assert needs_reading(role, name) is expected


def test_importing_loads_no_decoder():
    code = "import sys, scanning.readers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"av", "mutagen", "pymupdf", "lxml", "PIL", "django"} & set(loaded)
