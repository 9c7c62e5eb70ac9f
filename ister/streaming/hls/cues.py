"""Cues on the stream's timeline."""

from collections.abc import Iterable

from ister.media.subtitles import Cue, to_srt, to_webvtt
from ister.streaming.hls.timeline import STREAM_OFFSET_MS, SegmentPlan

# Cue times equal transport stream times, so players that ignore this line are in sync as well.
_TIMESTAMP_MAP = "X-TIMESTAMP-MAP=MPEGTS:0,LOCAL:00:00:00.000"


def webvtt_segment(cues: Iterable[Cue], plan: SegmentPlan, number: int) -> bytes:
    start_s, end_s = plan.span_s(number)
    shown = (cue for cue in cues if cue.end_ms > start_s * 1000 and cue.start_ms < end_s * 1000)
    return to_webvtt(shown, shift_ms=STREAM_OFFSET_MS, header=_TIMESTAMP_MAP)


def whole_srt(cues: Iterable[Cue]) -> bytes:
    return to_srt(cues, shift_ms=STREAM_OFFSET_MS)
