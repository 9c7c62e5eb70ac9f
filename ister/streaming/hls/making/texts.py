"""WebVTT segments of an embedded text stream, read from around their own position only."""

import math
from collections.abc import Iterator
from typing import Any

from ister.media.embedded_subtitles import cues_of
from ister.streaming.hls.making.reading import Packet, Reader
from ister.streaming.hls.timeline import SegmentPlan, webvtt_segment

# A cue that began earlier than this before a seek is not shown.
LOOK_BACK_S = 20
# How far a muxer may have stored a cue behind the picture that it belongs to.
INTERLEAVE_S = 3


def text_segments(reader: Reader, text: Any, plan: SegmentPlan, first: int) -> Iterator[bytes]:
    """Yield segments. `reader` follows the video, to tell the time, and passes on `text`."""
    kept: list[Packet] = []
    packets = reader.packets(plan.starts_s[first] - LOOK_BACK_S)
    for number in range(first, len(plan)):
        end_s = plan.cut_s(number + 1)
        for packet in packets:
            if packet.stream is text:
                kept.append(packet)
            elif (reader.time_of(packet) or -math.inf) > end_s + INTERLEAVE_S:
                break
        yield webvtt_segment(cues_of(text, kept, round(reader.origin_s * 1000)), plan, number)
        horizon_s = end_s + reader.origin_s - LOOK_BACK_S
        kept = [p for p in kept if ((p.pts or 0) + (p.duration or 0)) * p.time_base > horizon_s]
