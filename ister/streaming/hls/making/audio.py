"""Sound encoded to AAC.

Every run puts each sample at the same place and cuts frames on one grid counted from the start of
the file, so a segment from one run follows a segment from another without a gap or a click.
"""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, groupby, islice
from typing import Any

import av
from av import AudioFrame, AudioResampler

from ister.streaming.hls.making.reading import Reader, decode, undecodable
from ister.streaming.hls.making.transport import Timed, cut, write_segment
from ister.streaming.hls.outline import TS, AudioQuality, Outline
from ister.streaming.hls.timeline import ROUNDING_S, SegmentPlan

# At 192 kbit/s this coder sounds like the default one, at several times its speed.
ENCODER_OPTIONS = {"aac_coder": "fast"}
# Where some channels are quiet, the encoder tries each frame five times to use up its bit rate.
# A fixed level, which it caps by that rate, is three times as fast there.
_SURROUND_OPTIONS = {
    **ENCODER_OPTIONS,
    "flags": "+qscale",
    "global_quality": "150",
    "cutoff": "17000",
}
# TrueHD's frames hold 40 samples, and passing each on alone costs more than encoding it.
MIN_FRAME_BYTES = 8192
# Decoder and encoder each need this long to settle after a seek.
WARM_UP_S = 0.3
# Runs begin on whole AAC frames that are also whole samples at every common source rate.
START_STEP_SAMPLES = 3 * 1024
# Timestamps wobble. A larger jump is a real hole or overlap.
MAX_DRIFT_S = 0.05
GRID_FRAMES = 24

# An integer format makes FFmpeg scale a downmix so that it cannot clip.
_FORMAT, _SAMPLE_BYTES = "s32", 4


def encode_audio(
    reader: Reader,
    outline: Outline,
    quality: AudioQuality,
    plan: SegmentPlan,
    first: int,
    container: str = TS,
) -> Iterator[bytes]:
    source_rate = reader.stream.sample_rate
    rate = 44_100 if source_rate % 11_025 == 0 else 48_000
    steps = int(max(0, plan.starts_s[first] - WARM_UP_S) * rate / START_STEP_SAMPLES)
    start = steps * START_STEP_SAMPLES
    end_s = outline.duration_s if outline.end_was_seen else 0
    chunks = _samples(reader, quality, round(start * source_rate / rate), end_s)
    options = _SURROUND_OPTIONS if quality.channels > 2 else ENCODER_OPTIONS
    with av.open("", "w", format="null") as holder:
        stream: Any = holder.add_stream(
            "aac", rate, options, layout=quality.layout, bit_rate=quality.bit_rate
        )
        holder.start_encoding()
        frames = chain(_frames(chunks, quality, source_rate), [None])
        packets = (packet for frame in frames for packet in stream.codec_context.encode(frame))
        timed = (Timed((start + packet.pts) / rate, packet) for packet in packets)
        for segment in cut(timed, plan, first):
            yield write_segment(stream, segment, container)


def sound_frames(reader: Reader, quality: AudioQuality) -> Iterator[AudioFrame]:
    """Return all the sound of the reader's span, at the source's rate."""
    return _frames(_samples(reader, quality, 0, 0), quality, reader.stream.sample_rate)


def _frames(chunks: Iterable[bytes], quality: AudioQuality, rate: int) -> Iterator[AudioFrame]:
    position = 0
    for chunk in _joined(chunks):
        count = len(chunk) // (_SAMPLE_BYTES * quality.channels)
        frame = AudioFrame(format=_FORMAT, layout=quality.layout, samples=count, align=1)
        frame.planes[0].update(chunk)
        frame.sample_rate, frame.pts, frame.time_base = rate, position, Fraction(1, rate)
        position += count
        yield frame


def _joined(chunks: Iterable[bytes]) -> Iterator[bytes]:
    held = b""
    for chunk in chunks:
        held += chunk
        if len(held) >= MIN_FRAME_BYTES:
            yield held
            held = b""
    if held:
        yield held


def _samples(reader: Reader, quality: AudioQuality, start: int, end_s: float) -> Iterator[bytes]:
    """Yield unbroken sound from sample `start`, with silence wherever the stream has none."""
    rate = reader.stream.sample_rate
    width = _SAMPLE_BYTES * quality.channels

    def silence(count: int) -> Iterator[bytes]:
        return (bytes(min(rate, count - done) * width) for done in range(0, count, rate))

    position = start
    for at, chunk in _placed(reader, quality, start / rate - WARM_UP_S):
        if reader.span.length_s is not None:
            chunk = chunk[: max(0, round(reader.span.length_s * rate) - at) * width]
        yield from silence(at - position)
        if rest := chunk[max(0, position - at) * width :]:
            yield rest
        position = max(position, at + len(chunk) // width)
    if (missing := round(end_s * rate) - position) > MAX_DRIFT_S * rate:
        yield from silence(missing)


def _placed(reader: Reader, quality: AudioQuality, from_s: float) -> Iterator[tuple[int, bytes]]:
    """Yield each decoded frame's samples with the position of the first."""
    stream = reader.stream
    rate = stream.sample_rate
    width = _SAMPLE_BYTES * quality.channels
    anchor, step = _frame_grid(reader) if reader.span.start_s + from_s > 0 else (0, 1)
    frames = decode(stream, reader.packets(from_s))
    expected = None
    # A broadcast may switch between stereo and surround, and a resampler takes one layout.
    for _, alike in groupby(frames, lambda f: (f.layout.name, f.format.name, f.sample_rate)):
        resampler = AudioResampler(_FORMAT, quality.layout, rate)
        for frame in alike:
            stated = (expected or 0) if frame.pts is None else _sample_at(reader, frame.pts)
            if expected is None or abs(stated - expected) > MAX_DRIFT_S * rate:
                on_grid = anchor + round((stated - anchor) / step) * step
                is_rounding = abs(on_grid - stated) <= 1.5 * ROUNDING_S * rate
                expected = on_grid if is_rounding else stated
            frame.pts = None
            for mixed in resampler.resample(frame):
                yield expected, bytes(mixed.planes[0])[: mixed.samples * width]
                expected += mixed.samples
    if expected is None:
        raise undecodable(stream)


def _sample_at(reader: Reader, timestamp: int) -> int:
    # Rounded apart, or an origin halfway between two samples would fall either way.
    rate = reader.stream.sample_rate
    return round(timestamp * reader.stream.time_base * rate) - round(reader.origin_s * rate)


def _frame_grid(reader: Reader) -> tuple[int, int]:
    """Return a sample where a frame begins and the step to others, to undo rounded timestamps."""
    stream = reader.stream
    if stream.time_base * stream.sample_rate <= 1:
        return 0, 1
    frames = list(islice(decode(stream, reader.packets(-reader.span.start_s)), GRID_FRAMES))
    stream.codec_context.flush_buffers()
    if len(frames) < GRID_FRAMES or frames[0].pts is None:
        return 0, 1
    # The first frame may have been trimmed.
    anchor = _sample_at(reader, frames[0].pts) + frames[0].samples
    step = math.gcd(*(frame.samples for frame in frames[1:]))
    if stream.codec_context.name == "vorbis":
        # Its short blocks may not have come up yet.
        step = math.gcd(step, 64)
    return anchor, step
