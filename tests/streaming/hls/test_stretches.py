"""A cue track, a chapter or an episode of a shared file plays as a file of its own."""

import io
from dataclasses import replace

import av
import numpy as np
import pytest

from ister.catalog.models import ItemFile
from tests.streaming.hls.clips import clip, number_in, pictures_of, segments_in, sound_of, tone
from tests.support.media import write_bytes

SHEET = """TITLE "Live"
PERFORMER "Band"
FILE "{name}" WAVE
  TRACK 01 AUDIO
    INDEX 01 00:00:00
  TRACK 02 AUDIO
    INDEX 01 00:04:15
  TRACK 03 AUDIO
    INDEX 01 00:12:00
"""
ALBUMS = {
    "flac": ("flac", "flac", "audio/flac"),
    "wav": ("wav", "pcm_s16le", "audio/flac"),
    "mp3": ("mp3", "libmp3lame", "audio/mpeg"),
    "m4a": ("ipod", "aac", "audio/mp4"),
    "opus": ("ogg", "libopus", "audio/ogg"),
}


def stretches(served):
    links = ItemFile.objects.filter(file=served.file).order_by("start_ms")
    return [replace(served, item_id=link.item_id) for link in links]


def album(serve, tmp_path, extension):
    format, codec, _ = ALBUMS[extension]
    name = f"Band/Live/all.{extension}"
    write_bytes(tmp_path / name, clip(format, None, (codec,)))
    (tmp_path / "Band/Live/all.cue").write_text(SHEET.format(name=f"all.{extension}"))
    return stretches(serve(name, "music"))


def joined(served, name):
    segments = segments_in(served.get(name).body)
    return sum(length for length, _ in segments), b"".join(served.follow(u) for _, u in segments)


def downloaded(served):
    reply = served.server.get(f"/mediaFile/{served.id}/download?token={served.token}")
    assert reply.status == 200, reply.body
    return reply.headers["Content-Type"], av.open(io.BytesIO(reply.body))


@pytest.mark.parametrize(("extension", "quality"), [("flac", "192k"), ("m4a", "copy")])
def test_track_starts_at_zero_and_has_its_own_length(serve, tmp_path, extension, quality):
    tracks = album(serve, tmp_path, extension)
    for track, start_s, length_s in zip(tracks, (0, 4.2, 12), (4.2, 7.8, 2), strict=True):
        listed_s, data = joined(track, f"stream_audio_0_{quality}.m3u8")
        times, values = sound_of(data)
        assert (times[0], times[-1], listed_s) == pytest.approx((0, length_s, length_s), abs=0.05)
        inside = (times > 0.1) & (times < length_s - 0.1)
        assert np.abs(values - tone(times + start_s))[inside].max() < 0.03


@pytest.mark.parametrize("extension", ALBUMS)
def test_track_is_downloaded_as_a_file(serve, tmp_path, extension):
    content_type, container = downloaded(album(serve, tmp_path, extension)[1])
    assert content_type == ALBUMS[extension][2]
    assert container.duration / av.time_base == pytest.approx(7.8, abs=0.06)
    values = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    if content_type == "audio/flac":
        left = values[::2] / 32768
        assert len(left) == 7.8 * 48000
        assert np.abs(left - tone(4.2 + np.arange(len(left)) / 48000)).max() < 0.001


def test_episode_of_a_shared_file(serve, tmp_path):
    name = "Show/Season 1/Show S01E01-E02.mkv"
    write_bytes(tmp_path / name, clip(cues=((1000, 2000, "One"), (9000, 9500, "Two"))))
    served = serve(name, "show")
    for number, link in enumerate(ItemFile.objects.order_by("item__number")):
        link.start_ms, link.duration_ms = number * 7000, 7000
        link.save()
    first, second = stretches(served)
    numbers = [number for _, number in pictures_of(joined(first, "stream_video_copy.m3u8")[1])]
    assert numbers[:66] == list(range(66))
    assert numbers[-1] < 70
    pictures = pictures_of(joined(second, "stream_video_copy.m3u8")[1])
    assert pictures == [(pytest.approx(n / 10, abs=0.03), 70 + n) for n in range(70)]
    text_id = served.file.streams.get(type="subtitle").pk
    assert second.get(f"sub_{text_id}.srt").body == b"1\n00:00:03,480 --> 00:00:03,980\nTwo\n\n"
    assert b"03.480 --> 00:00:03.980\nTwo" in second.get(f"seg_sub_{text_id}_00000.vtt").body
    frames = downloaded(second)[1].decode(video=0)
    assert [number_in(frame) for frame in frames] == list(range(50, 140))


def test_item_that_is_not_in_the_file(film):
    for item_id in (999999, "", "x", "1-1"):
        assert replace(film, item_id=item_id).get("master.m3u8").status == 404
