"""Clips whose every frame shows its own number and whose every sample is known."""

import io
import os
import re
from fractions import Fraction
from functools import cache

import av
import numpy as np

RATE = 10
WIDTH, HEIGHT = 96, 64
BITS = 12
OFFSET_S = 1.48


def numbered(number):
    bits = (number >> np.arange(BITS)) & 1
    row = np.repeat(40 + 180 * bits, WIDTH // BITS).astype("uint8")
    return av.VideoFrame.from_ndarray(np.tile(row, (HEIGHT, 1)), format="gray")


def number_in(frame):
    row = frame.to_ndarray(format="gray")[frame.height // 2]
    centres = ((np.arange(BITS) + 0.5) * frame.width / BITS).astype(int)
    return int(((row[centres] > 128) << np.arange(BITS)).sum())


def tone(times_s, pitch=440):
    """A slowly rising note, so that no two stretches are alike."""
    return 0.3 * np.sin(2 * np.pi * (pitch + 5 * times_s) * times_s)


@cache
def clip(
    format="matroska",
    video="libx264",
    sounds=("aac",),
    *,
    seconds=14,
    frames=None,
    sound_seconds=None,
    sample_rate=48000,
    x264="keyint=25:scenecut=0:b-adapt=0",
    start_s=0,
    cues=(),
):
    """Return a file's bytes. Sound number n has the pitch 440 * (n + 1)."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=format) as container:
        packets = []
        if video:
            picture = container.add_stream(video, rate=RATE, width=WIDTH, height=HEIGHT)
            picture.options = {
                "libx264": {"preset": "veryfast", "x264-params": x264},
                "libx265": {"preset": "ultrafast", "x265-params": "keyint=25:log-level=0"},
                "libsvtav1": {"preset": "12", "g": "25"},
            }.get(video, {"g": "25", "b": "500k", "deadline": "realtime"})
        tracks = [container.add_stream(codec, rate=sample_rate) for codec in sounds]
        for track, language in zip(tracks, ("eng", "nld"), strict=False):
            track.options = {"strict": "experimental", "aac_coder": "fast"}
            if track.name == "libmp3lame":
                track.bit_rate = 320_000  # At lower rates it turns the volume down.
            track.metadata["language"] = language
        if cues:
            with av.open(io.BytesIO(b"1\n00:00:00,000 --> 00:00:01,000\nx\n"), format="srt") as srt:
                text = container.add_stream_from_template(srt.streams[0])
        container.start_encoding()
        # For root, SVT-AV1 makes its caller a real-time thread, which would starve all the others.
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
        if video:
            for number in frames or range(seconds * RATE):
                frame = numbered(number)
                frame.pts, frame.time_base = number, Fraction(1, RATE)
                packets += picture.encode(frame)
            packets += picture.encode(None)
        for number, track in enumerate(tracks):
            times_s = np.arange((sound_seconds or seconds) * sample_rate) / sample_rate
            wave = np.tile(tone(times_s, 440 * (number + 1)), (2, 1)).astype("float32")
            for at in range(0, len(times_s), 4096):
                part = wave[:, at : at + 4096].copy()
                frame = av.AudioFrame.from_ndarray(part, format="fltp", layout="stereo")
                frame.sample_rate, frame.time_base = sample_rate, Fraction(1, sample_rate)
                frame.pts = at
                packets += track.encode(frame)
            packets += track.encode(None)
        for start_ms, end_ms, words in cues:
            packet = av.Packet(words.encode())
            packet.stream, packet.time_base = text, Fraction(1, 1000)
            packet.pts, packet.dts, packet.duration = start_ms, start_ms, end_ms - start_ms
            packets.append(packet)
        for packet in sorted(packets, key=lambda packet: packet.dts * packet.time_base):
            shift = round(start_s / packet.time_base)
            packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
            container.mux(packet)
    return buffer.getvalue()


def frames_of(data):
    with av.open(io.BytesIO(data), format="mpegts") as container:
        return list(container.decode(container.streams[0]))


def pictures_of(data):
    """Return the file time and the number of each frame in a transport stream."""
    return [(frame.time - OFFSET_S, number_in(frame)) for frame in frames_of(data)]


def sound_of(data):
    """Return the file time and the value of each sample of the left channel."""
    frames = frames_of(data)
    values = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    return frames[0].time - OFFSET_S + np.arange(len(values)) / frames[0].sample_rate, values


def segments_in(playlist):
    """Return the length and the address of each segment of a media playlist."""
    found = re.findall(r"#EXTINF:([\d.]+),\n(.+)", playlist.decode())
    return [(float(length), name) for length, name in found]
