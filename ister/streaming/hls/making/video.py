"""Video encoded to H.264, one self-contained segment at a time."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import groupby
from typing import TYPE_CHECKING, Any

import av
from av import VideoFrame
from av.video.frame import PictureType

from ister.streaming.hls.h264 import SOFTWARE, H264Encoder
from ister.streaming.hls.making.pictures import convert
from ister.streaming.hls.making.reading import Packet, Reader, decode, undecodable
from ister.streaming.hls.making.transport import CLOCK, CLOCK_HZ, Timed, write_segment
from ister.streaming.hls.outline import Outline, Picture, VideoQuality
from ister.streaming.hls.timeline import ROUNDING_S, SegmentPlan

if TYPE_CHECKING:
    from ister.streaming.hls.making.burning import Burner

# A picture that stands still for longer is repeated each second, so that no segment is empty.
MAX_STILL_S = 1.5
# hls.js takes the first frame for position zero, so one that comes later is also shown there.
MAX_LATE_START_S = 0.1
# Frames this near the start are all decoded: in HEVC a higher layer may depend on any of them.
WARM_UP_S = 0.7
# Shrinking this much hides block edges, so frames that no other depends on need no smoothing.
UNSMOOTHED_FROM_SCALE = 3

# Others, such as AV1's, read the order to skip frames only once.
_HURRIED_DECODERS = {"h264", "hevc", "mpeg2video"}
_encoder = SOFTWARE


def use_encoder(encoder: H264Encoder) -> None:
    """Choose the encoder of this child process."""
    global _encoder
    _encoder = encoder


def encode_video(
    reader: Reader,
    outline: Outline,
    quality: VideoQuality,
    plan: SegmentPlan,
    first: int,
    burner: "Burner | None" = None,
) -> Iterator[bytes]:
    picture = outline.picture
    assert picture is not None
    start_s = plan.starts_s[first]
    if reader.stream.codec_context is not None:
        reader.stream.codec_context.thread_type = "AUTO"
        if picture.width >= UNSMOOTHED_FROM_SCALE * quality.size_for(picture)[0]:
            reader.stream.codec_context.options = {"skip_loop_filter": "noref"}
    packets = burner.video_packets(reader, start_s) if burner else reader.packets(start_s)
    packets = _hurrying(reader, packets, start_s - WARM_UP_S)
    frames = _timed(reader, decode(reader.stream, packets), 1 / picture.frame_rate)
    steady = _steady(frames, start_s, outline.duration_s if outline.end_was_seen else 0)
    converted = convert(steady, quality.size_for(picture))
    number = first

    def segment_of(frame: VideoFrame) -> int:
        nonlocal number
        while (frame.pts or 0) / CLOCK_HZ >= plan.cut_s(number + 1):
            number += 1
        return number

    for _, segment in groupby(burner.draw(converted) if burner else converted, segment_of):
        yield _encode_segment(segment, picture, quality)


def _hurrying(reader: Reader, packets: Iterable[Packet], until_s: float) -> Iterator[Packet]:
    """On the way from a keyframe to the start, decode only frames that others depend on."""
    decoder = reader.stream.codec_context
    for packet in packets:
        is_early = packet.pts is not None and reader.seconds(packet.pts) < until_s
        if decoder.name in _HURRIED_DECODERS:
            decoder.skip_frame = "NONREF" if is_early else "DEFAULT"
        yield packet


def _timed(
    reader: Reader, frames: Iterable[VideoFrame], frame_s: float
) -> Iterator[tuple[float, VideoFrame]]:
    last_s = None
    for frame in frames:
        # If only decode times are stored, use that of the packet that released the frame.
        timestamp = frame.pts if reader.has_frame_times else frame.dts
        time_s = (last_s or 0) + frame_s if timestamp is None else reader.seconds(timestamp)
        if last_s is None or time_s > last_s + 1 / CLOCK_HZ:
            last_s = time_s
            yield time_s, frame
    if last_s is None:
        raise undecodable(reader.stream)


def _steady(
    frames: Iterable[tuple[float, VideoFrame]], start_s: float, end_s: float
) -> Iterator[VideoFrame]:
    """Yield the frames from `start_s` with their times in ticks, filling long stills."""
    held: VideoFrame | None = None
    held_s = -math.inf

    def repeats(frame: VideoFrame, until_s: float) -> Iterator[VideoFrame]:
        if until_s > (held_s + MAX_STILL_S if held else MAX_LATE_START_S):
            first = math.floor(held_s + ROUNDING_S) + 1 if held_s >= 0 else 0
            for second in range(max(first, math.ceil(start_s)), math.ceil(until_s - ROUNDING_S)):
                yield _stamped(frame, second)

    for time_s, frame in frames:
        yield from repeats(held or frame, time_s)
        held, held_s = frame, time_s
        if time_s >= start_s - ROUNDING_S:
            yield _stamped(frame, time_s)
    if held is not None:
        yield from repeats(held, end_s)


def _stamped(frame: VideoFrame, time_s: float) -> VideoFrame:
    frame.pts, frame.time_base = round(time_s * CLOCK_HZ), CLOCK
    return frame


def _encode_segment(frames: Iterable[VideoFrame], picture: Picture, quality: VideoQuality) -> bytes:
    size = quality.size_for(picture)
    with encoded(frames, _encoder, size, picture.frame_rate, quality) as (stream, packets):
        return write_segment(stream, [Timed(packet.pts / CLOCK_HZ, packet) for packet in packets])


@contextmanager
def encoded(
    frames: Iterable[VideoFrame],
    encoder: H264Encoder,
    size: tuple[int, int],
    frame_rate: float,
    quality: VideoQuality,
) -> Iterator[tuple[Any, list[Any]]]:
    """Yield a stream and its packets, which decode without any that came before."""
    with av.open("", "w", format="null") as holder:
        stream: Any = holder.add_stream(
            encoder.codec,
            rate=Fraction(frame_rate).limit_denominator(1001),
            options=encoder.options_for(quality),
            time_base=CLOCK,
        )
        context = stream.codec_context
        context.width, context.height = size
        context.pix_fmt, context.thread_type = encoder.pixel_format, "FRAME"
        packets = []
        for frame in frames:
            if not context.is_open:
                context.colorspace, context.color_range = frame.colorspace, frame.color_range
                context.color_primaries, context.color_trc = frame.color_primaries, frame.color_trc
                holder.start_encoding()
            frame.pict_type = PictureType.NONE
            packets += context.encode(frame)
        yield stream, packets + context.encode(None)
