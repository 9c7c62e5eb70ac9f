"""Packets cut into segments, and each segment written in its container."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

import av

from ister.media.containers import main_video
from ister.streaming.hls.making.reading import Packet, Reader, undecodable
from ister.streaming.hls.outline import FMP4, MKV, TS
from ister.streaming.hls.timeline import ROUNDING_S, STREAM_OFFSET_MS, SegmentPlan

CLOCK_HZ = 90_000
CLOCK = Fraction(1, CLOCK_HZ)
DEFAULT_FRAME_TICKS = CLOCK_HZ // 25
# Sound that a decoder needs to warm up lies just before zero; more than that was edited out.
MAX_AUDIO_LEAD_S = 0.1
# FFmpeg, and so mpv, takes a shorter transport stream for another format.
MIN_PACKETS = 24
# FFmpeg takes a segment to start at the very first decode time plus the lengths before it. After a
# seek it skips a keyframe that is any earlier, so that first time must be early enough for all.
# It must also precede the sound's lead, since mpv starts with a seek to the earliest time.
SEEK_MARGIN_S = 0.026
_FIRST_SEGMENT_WITHIN_S = 1

_NULL_PACKET = b"\x47\x1f\xff\x10".ljust(188, b"\xff")
_MUXERS = {
    TS: (
        "mpegts",
        {
            "mpegts_copyts": "1",
            # Packet counters start again in every segment, which otherwise reads as packet loss.
            "mpegts_flags": "initial_discontinuity",
            # Lets audio frames share a PES packet, which saves a sixth of the bytes.
            "max_delay": "500000",
            # The tables are needed only where a segment starts.
            "pat_period": "60",
            "sdt_period": "60",
        },
    ),
    FMP4: (
        "mp4",
        {
            # One fragment that keeps its times, after a header that has seen its first packet.
            "movflags": "frag_custom+frag_discont+delay_moov+default_base_moof+skip_trailer",
            "use_editlist": "0",
            "strict": "unofficial",  # Keeps Dolby Vision's configuration.
        },
    ),
    MKV: ("matroska", {"live": "1", "write_crc32": "0"}),
}
_IDR, _SPS, _DELIMITER = 5, 7, 9


@dataclass(frozen=True, slots=True)
class Timed:
    time_s: float
    packet: Packet


def copy_segments(
    reader: Reader, plan: SegmentPlan, first: int, container: str = TS
) -> Iterator[bytes]:
    is_video = reader.stream.type == "video"
    packets = _timed(reader, reader.packets(max(0, plan.cut_s(first))))
    if not is_video:
        # What lies before a stretch is the end of another track.
        lead_s = ROUNDING_S if reader.span.start_s else MAX_AUDIO_LEAD_S
        if main_video(reader.stream.container):
            lead_s = min(lead_s, SEEK_MARGIN_S)
        packets = (one for one in packets if one.time_s >= -lead_s)
    for segment in cut(packets, plan, first, at_keyframes=is_video):
        if segment and reader.stream.codec_context.name == "h264":
            segment[0] = _standalone(segment[0], reader.stream.codec_context.extradata or b"")
        yield write_segment(reader.stream, segment, container)


def cut(
    packets: Iterable[Timed], plan: SegmentPlan, first: int, *, at_keyframes: bool = False
) -> Iterator[list[Timed]]:
    """Yield the packets of segment `first` and of each later one, until they run out.

    Where a segment begins depends on the packets alone, so two runs cut at the same place.
    """
    number = first - 1
    segment: list[Timed] = []
    for one in packets:
        while one.time_s >= plan.cut_s(number + 1) and (one.packet.is_keyframe or not at_keyframes):
            if number >= first:
                yield segment
            number, segment = number + 1, []
        segment.append(one)
    if number >= first:
        yield segment


def write_segment(template: Any, segment: Sequence[Timed], container: str = TS) -> bytes:
    """Return the packets as a whole file, its header included."""
    if not segment and container != TS:
        return b""
    shown = [round((one.time_s + STREAM_OFFSET_MS / 1000) * CLOCK_HZ) for one in segment]
    depth = template.codec_context.reorder_depth if template.type == "video" else 0
    decoded = decode_times(shown, depth)
    is_first = bool(segment) and segment[0].time_s < _FIRST_SEGMENT_WITHIN_S
    if is_first and template.type == "video" and container == TS:
        decoded[0] -= round((max(segment[0].time_s, 0) + SEEK_MARGIN_S) * CLOCK_HZ)
    muxer, options = _MUXERS[container]
    options = {**options, "avoid_negative_ts": "disabled"}
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=muxer, container_options=options) as output:
        stream = output.add_stream_from_template(template, opaque=True)
        packets = [one.packet for one in segment]
        if container == FMP4:
            packets = _for_mp4(template, stream, packets)
        output.start_encoding()
        for number, (packet, pts, dts) in enumerate(zip(packets, shown, decoded, strict=True)):
            # MP4 works out every length but the last from the decode times.
            is_needed = container == FMP4 and number + 1 == len(packets)
            length = _last_length(segment[-1].packet, decoded) if is_needed else 0
            packet.stream, packet.time_base = stream, CLOCK
            packet.pts, packet.dts, packet.duration = max(pts, dts), dts, length
            output.mux_one(packet)
    missing = MIN_PACKETS - buffer.tell() // len(_NULL_PACKET) if container == TS else 0
    return buffer.getvalue() + _NULL_PACKET * missing


def _for_mp4(template: Any, stream: Any, packets: list[Packet]) -> list[Packet]:
    source = template.codec_context
    if source.name == "hevc":
        stream.codec_context.codec_tag = "hvc1"  # Apple's players refuse FFmpeg's "hev1".
    if source.name == "aac" and not source.extradata:
        stripper = av.BitStreamFilterContext("aac_adtstoasc", template)
        return [bare for packet in packets for bare in stripper.filter(packet)]
    return packets


def _last_length(packet: Packet, decoded: Sequence[int]) -> int:
    if len(decoded) > 1:
        return decoded[-1] - decoded[-2]
    return round((packet.duration or 0) * (packet.time_base or 0) * CLOCK_HZ) or DEFAULT_FRAME_TICKS


def decode_times(shown: Sequence[int], depth: int) -> list[int]:
    """Return rising decode times for frames shown at these times: Matroska stores none."""
    in_order = sorted(shown)
    rank = {time: position for position, time in enumerate(in_order)}
    depth = max([depth, *(position - rank[time] for position, time in enumerate(shown))])
    gaps = (later - earlier for earlier, later in pairwise(in_order) if later > earlier)
    step = min(gaps, default=DEFAULT_FRAME_TICKS)
    times: list[int] = []
    for position in range(-depth, len(shown) - depth):
        time = in_order[position] if position >= 0 else in_order[0] + position * step
        times.append(max(time, times[-1] + 1) if times else time)
    return times


def _standalone(keyframe: Timed, header: bytes) -> Timed:
    packet: Packet = av.Packet(with_parameter_sets(bytes(keyframe.packet), header))
    packet.is_keyframe = True
    return Timed(keyframe.time_s, packet)


def _timed(reader: Reader, packets: Iterable[Packet]) -> Iterator[Timed]:
    expected_s = None
    for packet in packets:
        time_s = reader.time_of(packet)
        if time_s is None:
            time_s = expected_s
        if time_s is not None:
            expected_s = time_s + float((packet.duration or 0) * packet.time_base)
            yield Timed(time_s, packet)
    if expected_s is None:
        raise undecodable(reader.stream)


def with_parameter_sets(frame: bytes, header: bytes) -> bytes:
    """Return an H.264 keyframe with the parameter sets that a decoder needs to start on it.

    FFmpeg repeats them only before IDR pictures, which discs and broadcasts often lack. `header`
    is the stream's AVCDecoderConfigurationRecord; any other leaves `frame` as it is.
    """
    if len(header) < 7 or header[0] != 1:
        return frame
    width = (header[4] & 3) + 1
    units = list(_units(frame, width))
    if any(unit[0] & 31 in (_IDR, _SPS) for unit in units):
        return frame
    at = 1 if units and units[0][0] & 31 == _DELIMITER else 0
    units[at:at] = _parameter_sets(header)
    return b"".join(len(unit).to_bytes(width) + unit for unit in units)


def _units(data: bytes, width: int) -> Iterator[bytes]:
    position = 0
    while position + width < len(data):
        start = position + width
        position = start + int.from_bytes(data[position:start])
        if position > start:
            yield data[start:position]


def _parameter_sets(header: bytes) -> Iterator[bytes]:
    position = 5
    for count_mask in (31, 255):  # Sequence sets, then picture sets.
        count = int.from_bytes(header[position : position + 1]) & count_mask
        position += 1
        for _ in range(count):
            start = position + 2
            position = start + int.from_bytes(header[position:start])
            yield header[start:position]
