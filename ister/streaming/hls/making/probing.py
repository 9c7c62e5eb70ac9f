"""A file's outline, and the keyframes that its video can be cut at."""

from bisect import bisect_left
from fractions import Fraction
from itertools import islice, pairwise
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from ister.media.containers import format_of, main_video, origin_ms
from ister.media.facts import UnreadableError
from ister.media.hdr import DOLBY_VISION, kind_of_frame, packet_has_own_colours
from ister.media.languages import Language, language_in_title, parse_language
from ister.media.restarts import find_restarts, guide_of
from ister.media.streams import MIB
from ister.streaming.hls.codec_tags import dolby_vision_tag, tag_in_header
from ister.streaming.hls.making.headers import split_header
from ister.streaming.hls.making.reading import Packet, Reader, decode, undecodable
from ister.streaming.hls.making.transport import Timed, write_segment
from ister.streaming.hls.outline import AAC_CODEC_TAG, FMP4, Label, Outline, Picture, Sound
from ister.streaming.hls.timeline import AUDIO_SEGMENT_S, WHOLE, SegmentPlan, Span, keyframe_plan

# How much of a file without an index is read before its playlist is answered.
MAX_SCAN_BYTES = 128 * MIB
MAX_DURATION_S = 200 * 3600
MAX_PROBED_PACKETS = 600
# Video that an edit list hides is decoded but not shown, which a transport stream cannot express.
MAX_HIDDEN_LEAD_S = 0.1
MAX_KEYFRAME_GAP_S = 60
TAIL_S = 2

_INDEXED_FORMATS = {"matroska", "mov"}
# The others do not give every packet the time at which it is shown.
_FORMATS_WITH_FRAME_TIMES = {*_INDEXED_FORMATS, "mpegts", "flv"}
_CODEC_TAGS = {
    "mpeg2video": "mp4v.61",
    "mpeg4": "mp4v.20",
    "vp8": "vp8",
    "mp2": "mp4a.40.33",
    "mp3": "mp4a.40.34",
    "ac3": "ac-3",
    "eac3": "ec-3",
    "dts": "dtsc",
    "truehd": "mlpa",
    "flac": "fLaC",
    "alac": "alac",
    "opus": "Opus",
    "vorbis": "vorbis",
}
_AAC_TAGS = {"LC": AAC_CODEC_TAG, "HE-AAC": "mp4a.40.5", "HE-AACv2": "mp4a.40.29"}
# How far the densest segment is taken to exceed the average, where no index tells.
_ASSUMED_VIDEO_PEAK, _ASSUMED_AUDIO_PEAK = 1.5, 1.25


def read_outline(container: InputContainer, *, is_dolby_vision: bool = False) -> Outline:
    video = main_video(container)
    audios = [s for s in container.streams.audio if s.codec_context is not None and s.channels]
    if video is None and not audios:
        raise UnreadableError("The file holds neither video nor audio that can be decoded.")
    picture = None if video is None else _picture(container, video.index, is_dolby_vision)
    span, stated_s = WHOLE, (container.duration or 0) / av.time_base
    if (guide := guide_of(container)) is not None:
        restarts, end_s = find_restarts(container, guide)
        if restarts:
            span, stated_s = Span(restarts=restarts), end_s - origin_ms(container) / 1000
    indexes = [stream.index for stream in (video, *audios) if stream is not None]
    ends_s = _ends(container, indexes, stated_s, span)
    duration_s = max(ends_s.values(), default=stated_s)
    if not 0 < duration_s <= MAX_DURATION_S:
        raise UnreadableError(
            f"The file's length is unknown or over {MAX_DURATION_S // 3600} hours. Remux it."
        )
    sounds = tuple(_sound(stream, ends_s.get(stream.index, duration_s)) for stream in audios)
    bit_rate = max(1, round((container.size or 0) * 8 / duration_s))
    peak = bit_rate * _ASSUMED_AUDIO_PEAK
    if picture is not None:
        peak = _indexed_peak(container, picture.index, duration_s) or bit_rate * _ASSUMED_VIDEO_PEAK
    peak = round(max(peak, bit_rate))
    timing = (span, origin_ms(container) / 1000, guide is not None)
    return Outline(duration_s, bool(ends_s), bit_rate, picture, sounds, peak, *timing)


def _indexed_peak(container: InputContainer, index: int, duration_s: float) -> float | None:
    """Return the bit rate of the densest segment, from where the index says that each begins."""
    if (plan := plan_from_index(container, index, duration_s)) is None:
        return None
    reader = Reader(container, index)
    keyframes = [entry for entry in reader.stream.index_entries if entry.is_keyframe]
    times = [reader.seconds(entry.timestamp) for entry in keyframes]
    firsts = (bisect_left(times, plan.cut_s(number)) for number in range(len(plan)))
    positions = [*(keyframes[min(n, len(times) - 1)].pos for n in firsts), container.size or 0]
    spans = zip(map(plan.span_s, range(len(plan))), pairwise(positions), strict=True)
    return max((last - first) * 8 / (end - start) for (start, end), (first, last) in spans)


def read_keyframe_plan(
    container: InputContainer, index: int, duration_s: float, span: Span = WHOLE
) -> SegmentPlan:
    if (plan := plan_from_index(container, index, duration_s)) is not None:
        return plan
    reader = Reader(container, index, span=span)
    reader.rewind()
    times = []
    for packet in reader.packets():
        if packet.is_keyframe and (time := reader.time_of(packet)) is not None:
            times.append(time)
        if (packet.pos or 0) > MAX_SCAN_BYTES:
            return keyframe_plan(times, duration_s, complete=False)
    return keyframe_plan(times, duration_s, complete=True)


def plan_from_index(container: InputContainer, index: int, duration_s: float) -> SegmentPlan | None:
    if format_of(container) not in _INDEXED_FORMATS:
        return None
    reader = Reader(container, index)
    # Matroska reads its index at the first seek, or else makes one on the way there.
    is_small = (container.size or 0) <= MAX_SCAN_BYTES
    reader.seek(duration_s if is_small else 0)
    reader.rewind()
    first = next(reader.packets(), None)
    times = [reader.seconds(e.timestamp) for e in reader.stream.index_entries if e.is_keyframe]
    if first is None or len(times) < 2 or times[-1] < duration_s - MAX_KEYFRAME_GAP_S:
        return None
    # MP4 lists when a frame is decoded, which is a little before it is shown.
    delay_s = max(0, (reader.time_of(first) or 0) - times[0])
    shown = [time + delay_s for time in times]
    return keyframe_plan(shown, duration_s, complete=True, slack_s=delay_s)


def _picture(container: InputContainer, index: int, is_dolby_vision: bool) -> Picture:
    reader = Reader(container, index)
    stream = reader.stream
    packets = reader.packets()
    first = next(packets, None)
    frame = None if first is None else next(decode(stream, [first]), None)
    if first is not None and frame is None:
        # One packet is half a picture in some interlaced streams.
        stream.codec_context.flush_buffers()
        frame = next(decode(stream, islice(packets, MAX_PROBED_PACKETS)), None)
    if first is None or frame is None:
        raise undecodable(stream)
    width = round(frame.width * (stream.sample_aspect_ratio or Fraction(1)))
    size = (frame.height, width) if frame.rotation % 180 == 90 else (width, frame.height)
    copyable = (
        format_of(container) in _FORMATS_WITH_FRAME_TIMES
        and frame.rotation == 0
        and (reader.time_of(first) or 0) >= -MAX_HIDDEN_LEAD_S
    )
    codec = stream.codec_context.codec.canonical_name
    is_dolby_vision |= codec == "hevc" and packet_has_own_colours(bytes(first))
    hdr = DOLBY_VISION if is_dolby_vision else kind_of_frame(frame)
    tag = _CODEC_TAGS.get(codec) or _video_tag(stream, first)
    rate = float(stream.guessed_rate or stream.average_rate or 25)
    if hdr == DOLBY_VISION:
        tag = dolby_vision_tag(codec, frame.width * frame.height * rate)
    return Picture(
        index,
        *size,
        stored_size=(frame.width, frame.height),
        frame_rate=rate,
        bit_depth=frame.format.components[0].bits,
        hdr=hdr,
        copyable=copyable,
        codec=codec,
        codec_tag=tag,
    )


def _video_tag(stream: Any, first: Packet) -> str | None:
    """Return the tag that follows from the header which MP4 would give the stream."""
    try:
        return tag_in_header(split_header(write_segment(stream, [Timed(0, first)], FMP4), FMP4)[0])
    except (av.FFmpegError, ValueError):  # MP4 has no place for the codec.
        return None


def _sound(stream: Any, end_s: float) -> Sound:
    codec = stream.codec_context.codec.canonical_name
    tag = _AAC_TAGS.get(stream.profile) if codec == "aac" else _CODEC_TAGS.get(codec)
    start_s = (stream.start_time or 0) * stream.time_base - origin_ms(stream.container) / 1000
    return Sound(
        index=stream.index,
        channels=stream.channels,
        end_s=end_s,
        label=_label(stream),
        # Only an encoder can fill the first segment with silence.
        copyable=start_s < AUDIO_SEGMENT_S / 2 and (codec != "aac" or tag is not None),
        codec=codec,
        codec_tag=tag,
    )


def _label(stream: Any) -> Label:
    title = stream.metadata.get("title")
    language = language_in_title(parse_language(stream.language or "") or Language(None), title)
    is_default = Disposition.default in stream.disposition
    return Label(language.code, title, language.script or language.region, default=is_default)


def _ends(
    container: InputContainer, indexes: list[int], stated_s: float, span: Span
) -> dict[int, float]:
    """Return where each stream really ends: headers estimate, or count subtitles in."""
    if stated_s and not _seeks_cheaply(container, indexes[0], stated_s):
        return {}
    ends_s: dict[int, float] = {}
    for index in indexes:
        if index in ends_s:
            continue
        others = indexes if index == indexes[0] else ()
        reader = Reader(container, index, others=others, span=span)
        if len(indexes) > 1 or reader.stream.type == "video" or guide_of(container):
            reader.rewind()  # Something has been read already.
        for packet in reader.packets((stated_s or MAX_DURATION_S) - TAIL_S):
            if (timestamp := packet.dts if packet.pts is None else packet.pts) is not None:
                end_s = (timestamp + (packet.duration or 0)) * packet.time_base - reader.origin_s
                ends_s[packet.stream.index] = max(end_s, ends_s.get(packet.stream.index, 0))
    return ends_s


def _seeks_cheaply(container: InputContainer, index: int, duration_s: float) -> bool:
    if (container.size or 0) <= MAX_SCAN_BYTES:
        return True
    if format_of(container) not in _INDEXED_FORMATS:
        return False
    container.seek(0)
    stream = container.streams[index]
    known = stream.index_entries
    return len(known) > 0 and known[-1].timestamp * (stream.time_base or 0) > duration_s / 2
