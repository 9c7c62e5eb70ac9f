"""Segments made from any position join up, and lie where their playlist says."""

import io
from itertools import pairwise

import av
import numpy as np
import pytest

from ister.media import restarts
from ister.media.containers import open_container
from ister.media.facts import UnreadableError
from ister.streaming.hls import tasks, timeline
from ister.streaming.hls.making import probing
from ister.streaming.hls.making.child import steps
from tests.streaming.hls.clips import RATE, clip, frames_of, pictures_of, sound_of, tone


def outline_of(data):
    with open_container(io.BytesIO(data)) as container:
        return probing.read_outline(container)


def video_track(data, quality):
    outline = outline_of(data)
    plan = timeline.even_plan(outline.duration_s, timeline.ENCODED_SEGMENT_S)
    if quality == "copy" and "ts" in outline.picture.containers:
        with open_container(io.BytesIO(data)) as container:
            plan = probing.read_keyframe_plan(container, 0, outline.duration_s, outline.span)
    return tasks.VideoTrack(outline, quality, plan)


def audio_track(data, quality):
    outline = outline_of(data)
    plan = timeline.even_plan(outline.duration_s, timeline.AUDIO_SEGMENT_S)
    return tasks.AudioTrack(outline, outline.sounds[0], quality, plan)


def run(data, track, first=0):
    return (files[0][1] for files in steps(io.BytesIO(data), track, first, None))


def after_seeks(data, track):
    """Make every segment in a run of its own."""
    return [next(run(data, track, number)) for number in range(len(track.plan))]


VIDEOS = {
    "matroska": {},
    "mp4": {"format": "mp4"},
    "transport stream that starts late": {"format": "mpegts", "start_s": 3600},
    "flv": {"format": "flv"},
    "open groups of pictures": {"x264": "keyint=24:scenecut=0:b-adapt=0:open-gop=1"},
    "one keyframe": {"x264": "keyint=999:scenecut=0"},
    "hevc": {"format": "mp4", "video": "libx265"},
    "av1 is encoded": {"format": "mp4", "video": "libsvtav1"},
    "vp8 is encoded": {"format": "webm", "video": "libvpx"},
    "avi is encoded": {"format": "avi", "video": "mpeg4"},
}


@pytest.mark.parametrize("quality", ["copy", "480p"])
@pytest.mark.parametrize("recipe", VIDEOS.values(), ids=VIDEOS)
def test_every_frame_comes_once_and_on_time(recipe, quality):
    data = clip(sounds=(), **recipe)
    track = video_track(data, quality)
    segments = after_seeks(data, track)
    pictures = pictures_of(b"".join(segments))
    assert [number for _, number in pictures] == list(range(14 * RATE))
    assert max(abs(time - number / RATE) for time, number in pictures) < 0.002
    assert track.plan.end_s == pytest.approx(14, abs=0.002)
    for start_s, segment in zip(track.plan.starts_s, segments, strict=True):
        time, number = pictures_of(segment)[0]
        assert time == pytest.approx(number / RATE, abs=0.002)
        assert time == pytest.approx(start_s, abs=0.35 if track.plan.slack_s else 0.002)
    assert list(run(data, track)) == segments or not track.is_copied
    with av.open(io.BytesIO(b"".join(segments))) as joined:
        packets = [packet for packet in joined.demux() if packet.size]
    assert all(earlier.dts < later.dts for earlier, later in pairwise(packets))
    assert not any(packet.is_corrupt for packet in packets)


def test_large_file_without_index_is_cut_without_reading_it_all(monkeypatch):
    monkeypatch.setattr(probing, "MAX_SCAN_BYTES", 40_000)
    data = clip("mpegts", sounds=(), seconds=40)
    track = video_track(data, "copy")
    assert any(start % 2.5 > 0.1 for start in track.plan.starts_s)
    pictures = pictures_of(b"".join(after_seeks(data, track)))
    assert [number for _, number in pictures] == list(range(40 * RATE))


@pytest.mark.parametrize("scan_bytes", [2000, 2**20], ids=["sampled", "read whole"])
@pytest.mark.parametrize("starts_s", [(0, 0, 0), (3600, 10, 9000)], ids=["joined", "broadcast"])
def test_recording_whose_timestamps_restart(monkeypatch, starts_s, scan_bytes):
    monkeypatch.setattr(restarts, "SCAN_BYTES", scan_bytes)
    data = b"".join(clip("mpegts", sounds=("mp2",), start_s=start) for start in starts_s)
    assert outline_of(data).duration_s == pytest.approx(42, abs=0.05)
    for quality in ("copy", "480p"):
        pictures = pictures_of(b"".join(after_seeks(data, video_track(data, quality))))
        assert pictures == [(pytest.approx(n / RATE, abs=0.02), n % 140) for n in range(420)]
    for quality in ("copy", "192k"):
        segments = after_seeks(data, audio_track(data, quality))
        for number, segment in enumerate(segments):
            times, values = sound_of(segment)
            assert (times[0], times[-1]) == pytest.approx((6 * number, 6 * number + 6), abs=0.07)
            # The note rises by 10 Hz a second, and starts again with each piece.
            pitch = np.abs(np.fft.rfft(values[:48000])).argmax()
            assert pitch == pytest.approx(445 + 10 * (6 * number % 14), abs=6)


class Counting(io.BytesIO):
    count = 0

    def read(self, size=-1):
        data = super().read(size)
        self.count += len(data)
        return data


@pytest.mark.parametrize("format", ["matroska", "mp4"])
def test_plan_and_seek_read_a_small_part_of_the_file(format):
    data = clip(format, sounds=("pcm_s16le",), seconds=240)
    track = video_track(data, "copy")
    stream = Counting(data)
    next(steps(stream, tasks.ReadOutline(), 0, None))
    next(steps(stream, tasks.PlanKeyframes(0, 240), 0, None))
    next(steps(stream, track, len(track.plan) - 2, None))
    next(steps(stream, audio_track(data, "192k"), 38, None))
    assert stream.count < len(data) / 4


STILLS = {
    "a still in the middle": ((0, 1, 2, 120, 121), 120),
    "picture ends before sound": ((0, 1, 2), 2),
}


@pytest.mark.parametrize(("frames", "last"), STILLS.values(), ids=STILLS)
def test_no_segment_is_empty_where_the_picture_stands_still(frames, last):
    data = clip(frames=frames)
    segments = [pictures_of(one) for one in after_seeks(data, video_track(data, "720p"))]
    assert [pictures[0][1] for pictures in segments][:3] == [0, 2, 2]
    assert last in [number for _, number in segments[3]]


SOUNDS = {
    "aac in matroska, whose times are rounded": ("matroska", "aac", 44100),
    "ac3 in matroska": ("matroska", "ac3", 44100),
    "program stream, where a seek lands inside a frame": ("vob", "ac3", 48000),
    "m4b": ("ipod", "aac", 44100),
    "mp3": ("mp3", "libmp3lame", 44100),
    "opus": ("ogg", "libopus", 48000),
    "flac at a high rate": ("flac", "flac", 96000),
    "wav at a low rate": ("wav", "pcm_s16le", 8000),
}


@pytest.mark.parametrize(("format", "codec", "rate"), SOUNDS.values(), ids=SOUNDS)
def test_encoded_sound_joins_without_gap_or_click(format, codec, rate):
    data = clip(format, None, (codec,), sample_rate=rate, seconds=13)
    track = audio_track(data, "192k")
    times, joined = sound_of(b"".join(after_seeks(data, track)))
    assert times[-1] == pytest.approx(13, abs=0.08)
    if format == "vob":
        times -= 256 / rate  # This format has no place for the AC-3 encoder's delay.
    inside = (times > 0.1) & (times < 12.9)
    times, joined = times[inside], joined[inside]
    lags_s = np.arange(-22, 23) / 44100
    lag_s = min(lags_s, key=lambda lag: np.abs(joined[:4000] - tone(times[:4000] + lag)).sum())
    # One sample too many or too few at a join would be an error of 0.02.
    assert np.abs(joined - tone(times + lag_s)).max() < 0.015


@pytest.mark.parametrize("format", ["matroska", "mp4", "mpegts"])
def test_copied_sound_has_every_packet_once(format):
    data = clip(format)
    segments = after_seeks(data, audio_track(data, "copy"))
    with av.open(io.BytesIO(data)) as source:
        expected = sum(1 for packet in source.demux(audio=0) if packet.size)
    assert len(frames_of(b"".join(segments))) == expected
    assert sound_of(segments[1])[0][0] == pytest.approx(6, abs=0.025)


def test_surround_keeps_each_channel_in_its_place():
    times_s = np.arange(8 * 48000) / 48000
    pitches = [300, 500, 700, 60, 1100, 1300]
    wave = np.stack([0.2 * np.sin(2 * np.pi * pitch * times_s) for pitch in pitches])
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="matroska") as container:
        stream = container.add_stream("eac3", 48000, layout="5.1(side)")
        frame = av.AudioFrame.from_ndarray(wave.astype("f4"), format="fltp", layout="5.1(side)")
        frame.sample_rate, frame.pts = 48000, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    segment = after_seeks(buffer.getvalue(), audio_track(buffer.getvalue(), "384k"))[1]
    heard = np.concatenate([frame.to_ndarray() for frame in frames_of(segment)], axis=1)
    assert np.abs(np.fft.rfft(heard[:, :48000])).argmax(axis=1).tolist() == pitches


def test_sound_that_ends_early_is_followed_by_silence():
    data = clip(sound_seconds=3)
    assert outline_of(data).sounds[0].end_s == pytest.approx(3, abs=0.05)
    times, values = sound_of(after_seeks(data, audio_track(data, "192k"))[-1])
    assert times[-1] == pytest.approx(14, abs=0.08)
    assert np.abs(values).max() < 0.001


def test_tiny_segment_is_still_recognised_as_a_transport_stream():
    data = clip("wav", None, ("pcm_s16le",), seconds=0.05)
    [segment] = run(data, audio_track(data, "192k"))
    with av.open(io.BytesIO(segment)) as container:
        assert container.format.name == "mpegts"


def test_cut_off_file_plays_as_far_as_it_goes():
    data = clip()[: len(clip()) // 2]
    track = video_track(data, "480p")
    assert 5 < track.plan.end_s < 9
    assert len(pictures_of(b"".join(run(data, track)))) > 5 * RATE


def test_video_of_noise_is_unreadable():
    data = bytearray(clip("mp4", sounds=()))
    start, end = data.index(b"mdat") + 4, data.index(b"moov") - 4
    data[start:end] = b"\x55" * (end - start)
    with pytest.raises(UnreadableError, match="damaged"):
        outline_of(bytes(data))


def flat(luma, blue, red, *, transfer, rotation=0, size=(64, 48), aspect=None):
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp4") as container:
        stream = container.add_stream("libx264", 1, width=size[0], height=size[1])
        stream.pix_fmt = "yuv420p10le"
        encoder = stream.codec_context
        encoder.color_trc, encoder.color_primaries, encoder.colorspace = transfer, 9, 9
        if aspect:
            encoder.sample_aspect_ratio = aspect
        if rotation:
            stream.set_display_rotation(rotation)
        frame = av.VideoFrame(*size, "yuv420p10le")
        for plane, value in zip(frame.planes, (luma, blue, red), strict=True):
            plane.update(np.full(plane.buffer_size // 2, value, "<u2").tobytes())
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return buffer.getvalue()


PQ, HLG, SDR = 16, 18, 1
# BT.2408 gives these levels for grey of 18% and for reference white.
COLOURS = {
    "PQ black stays black": ((64, 512, 512), PQ, (0, 0, 0)),
    "PQ grey": ((397, 512, 512), PQ, (108, 108, 108)),
    "PQ white is bright": ((572, 512, 512), PQ, (226, 226, 226)),
    "PQ highlight is brighter": ((723, 512, 512), PQ, (249, 249, 249)),
    "PQ brick keeps its colour": ((407, 476, 550), PQ, (174, 98, 73)),
    "HLG grey": ((397, 512, 512), HLG, (108, 108, 108)),
    "HLG white": ((721, 512, 512), HLG, (226, 226, 226)),
}


@pytest.mark.parametrize(("levels", "transfer", "rgb"), COLOURS.values(), ids=COLOURS)
def test_hdr_is_mapped_to_sdr(levels, transfer, rgb):
    data = flat(*levels, transfer=transfer)
    [frame] = frames_of(next(run(data, video_track(data, "720p"))))
    assert (frame.format.name, frame.color_trc, frame.color_primaries) == ("yuv420p", SDR, 1)
    assert frame.to_ndarray(format="rgb24")[24, 32].tolist() == pytest.approx(rgb, abs=8)


SHAPES = {
    "small stays small": ({}, "720p", (64, 48)),
    "wide fits the width": ({"size": (1920, 800)}, "480p", (854, 356)),
    "upright phone video": ({"rotation": 90}, "copy", (48, 64)),
    "wide pixels": ({"aspect": 2}, "720p", (128, 48)),
}


@pytest.mark.parametrize(("recipe", "quality", "size"), SHAPES.values(), ids=SHAPES)
def test_shape_is_kept(recipe, quality, size):
    data = flat(500, 512, 512, transfer=SDR, **recipe)
    [frame] = frames_of(next(run(data, video_track(data, quality))))
    assert (frame.width, frame.height) == size
