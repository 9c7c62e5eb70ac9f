"""Sound converted while it is sent."""

import io
import multiprocessing
import threading
import urllib.request

import av
import numpy as np
import pytest

from ister.catalog.models import ItemFile, Library
from ister.streaming import audio
from tests.streaming.hls.clips import clip, tone
from tests.support.installation import wait_until
from tests.support.media import write_bytes


@pytest.fixture
def album(serve, tmp_path):
    write_bytes(tmp_path / "a.flac", clip("flac", None, ("flac",), seconds=8))
    return serve("a.flac")


def address(served, format, query=""):
    return f"/audio/{served.file.pk}.{format}?token={served.token}{query}"


def heard(data):
    with av.open(io.BytesIO(data)) as container:
        frames = list(container.decode(audio=0))
        codec = container.streams[0].codec.canonical_name
    return codec, np.concatenate([frame.to_ndarray()[0] for frame in frames])


# MP3 and AAC have no header here that would tell a decoder to drop the encoder's delay.
FORMATS = [("mp3", "audio/mpeg", 1105), ("opus", "audio/ogg", 0), ("aac", "audio/aac", 1024)]


@pytest.mark.parametrize(("format", "mime_type", "delay"), FORMATS)
def test_offset_is_exact_and_keeps_to_the_bitrate(album, format, mime_type, delay):
    reply = album.server.get(address(album, format, "&bitrate=100&offsetMs=4000"))
    codec, samples = heard(reply.body)
    assert (reply.headers["Content-Type"], codec) == (mime_type, format)
    assert len(samples) / 48_000 == pytest.approx(4, abs=0.06)
    assert len(reply.body) * 8 / 4 < 110_000
    expected = tone(4 + np.arange(180_000) / 48_000)
    assert np.corrcoef(samples[delay : delay + 180_000], expected)[0, 1] > 0.99


def test_offset_counts_from_the_start_of_the_stretch(album):
    payload = audio.transcode(album.file, "opus", offset_ms=1000, start_ms=5000, duration_ms=2000)
    _, samples = heard(b"".join(payload.chunks(0, None)))
    assert np.corrcoef(samples, tone(6 + np.arange(48_000) / 48_000))[0, 1] > 0.99


def test_cue_track_plays_alone(serve, tmp_path):
    write_bytes(tmp_path / "Band/Album/a.flac", clip("flac", None, ("flac",), seconds=8))
    tracks = (f"TRACK 0{n} AUDIO\nINDEX 01 00:0{at}:00\n" for n, at in ((1, 0), (2, 3), (3, 5)))
    write_bytes(tmp_path / "Band/Album/a.cue", f'FILE "a.flac" WAVE\n{"".join(tracks)}'.encode())
    album = serve("Band/Album/a.flac", "music")
    track = ItemFile.objects.get(start_ms=3000).item_id
    reply = album.server.get(f"/audio/{album.file.pk}-{track}.opus?token={album.token}")
    expected = tone(3 + np.arange(96_000) / 48_000)
    assert np.corrcoef(heard(reply.body)[1], expected)[0, 1] > 0.99


def test_refusals(album, monkeypatch):
    asked = [
        ("wav", ""),
        ("mp3", "&bitrate=high"),
        ("mp3", "&offsetMs=-1"),
        ("mp3", "&offsetMs=8000"),
    ]
    assert [album.server.get(address(album, *one)).status for one in asked] == [400] * 4
    assert album.server.get(f"/audio/{album.file.pk}.mp3").status == 401
    monkeypatch.setattr(audio, "_places", threading.Semaphore(0))
    assert album.server.get(address(album, "mp3")).status == 429
    Library.objects.update(visible_to_all=False)
    assert album.server.get(address(album, "mp3")).status == 404


def test_file_that_went_bad_or_away_gets_no_empty_success(album, tmp_path):
    (tmp_path / "a.flac").write_bytes(b"not music" * 100)
    assert album.server.get(address(album, "mp3")).status == 502
    (tmp_path / "a.flac").unlink()
    assert album.server.get(address(album, "mp3")).status == 404


def test_encoder_stops_when_the_listener_leaves(serve, tmp_path):
    with av.open(tmp_path / "long.wav", "w") as container:
        stream = container.add_stream("pcm_u8", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.full((1, 8000 * 3600), 128, "u1"), "u8", "mono")
        frame.sample_rate = 8000
        container.mux(stream.encode(frame))
    book = serve("long.wav")
    before = set(multiprocessing.active_children())
    with urllib.request.urlopen(book.server.url + address(book, "mp3", "&bitrate=320")) as reply:
        assert reply.read(1000)
        started = set(multiprocessing.active_children()) - before
    assert started
    wait_until(lambda: all(child.exitcode is not None for child in started))
    assert -9 in [child.exitcode for child in started]
