"""Where segments begin. Times are seconds of file time, which is the position a player shows."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from msgspec import Struct

from ister.media.facts import Restart
from ister.media.subtitles import Cue, to_webvtt

# The native player subtracts this from every SRT cue. Transport streams and WebVTT carry it too,
# so all that is served lies on one timeline.
STREAM_OFFSET_MS = 1480
# Cue times equal transport stream times, so players that ignore this line are in sync as well.
_TIMESTAMP_MAP = "X-TIMESTAMP-MAP=MPEGTS:0,LOCAL:00:00:00.000"

ENCODED_SEGMENT_S = 4
COPIED_SEGMENT_S = 6
AUDIO_SEGMENT_S = 6
SUBTITLE_SEGMENT_S = 30
# A shorter rest joins the segment before it, since it might hold no frame at all.
MIN_LAST_SEGMENT_S = 1
# Matroska rounds timestamps to the millisecond.
ROUNDING_S = 0.001


class Span(Struct, frozen=True):
    """The stretch of a file that plays as a file of its own. Its start is then position zero."""

    start_s: float = 0
    length_s: float | None = None  # None if it runs to the file's end.
    restarts: tuple[Restart, ...] = ()  # Of the whole file.

    def cues(self, cues: Sequence[Cue]) -> Sequence[Cue]:
        """Return the cues that show in the span, timed from its start."""
        if self == WHOLE:
            return cues
        start_ms = round(self.start_s * 1000)
        end_ms = start_ms + (self.length_s or math.inf) * 1000
        return [
            replace(cue, start_ms=max(0, cue.start_ms - start_ms), end_ms=cue.end_ms - start_ms)
            for cue in cues
            if cue.end_ms > start_ms and cue.start_ms < end_ms
        ]


WHOLE = Span()


class SegmentPlan(Struct, frozen=True):
    starts_s: tuple[float, ...]
    end_s: float
    # How long before its planned start a segment's keyframe may come.
    slack_s: float = 0

    def __len__(self) -> int:
        return len(self.starts_s)

    def span_s(self, number: int) -> tuple[float, float]:
        is_last = number + 1 == len(self)
        return self.starts_s[number], self.end_s if is_last else self.starts_s[number + 1]

    def cut_s(self, number: int) -> float:
        """Return the time from which frames belong to segment `number` and not the one before."""
        if number == 0:
            return -math.inf
        if number >= len(self):
            return math.inf
        return self.starts_s[number] - self.slack_s - ROUNDING_S

    def until(self, end_s: float) -> "SegmentPlan":
        later = (start for start in self.starts_s[1:] if start <= end_s - MIN_LAST_SEGMENT_S)
        return SegmentPlan((0, *later), min(end_s, self.end_s), self.slack_s)


def even_plan(duration_s: float, segment_s: int) -> SegmentPlan:
    count = max(1, math.floor((duration_s - MIN_LAST_SEGMENT_S) / segment_s) + 1)
    return SegmentPlan(tuple(range(0, count * segment_s, segment_s)), duration_s)


def keyframe_plan(
    keyframes_s: Sequence[float], duration_s: float, *, complete: bool, slack_s: float = 0
) -> SegmentPlan:
    """Start segments on keyframes. Past the known ones, step widely enough to meet one."""
    starts = [0.0]
    for keyframe in keyframes_s[1:]:
        long_enough = keyframe - starts[-1] >= COPIED_SEGMENT_S - ROUNDING_S
        if long_enough and keyframe <= duration_s - MIN_LAST_SEGMENT_S:
            starts.append(keyframe)
    if not complete:
        gaps = (later - earlier for earlier, later in pairwise(keyframes_s))
        step = max(COPIED_SEGMENT_S, 2 * max(gaps, default=0))
        while starts[-1] + 2 * step <= duration_s:
            starts.append(starts[-1] + step)
    return SegmentPlan(tuple(starts), duration_s, slack_s)


def webvtt_segment(cues: Iterable[Cue], plan: SegmentPlan, number: int) -> bytes:
    start_s, end_s = plan.span_s(number)
    shown = (cue for cue in cues if cue.end_ms > start_s * 1000 and cue.start_ms < end_s * 1000)
    return to_webvtt(shown, shift_ms=STREAM_OFFSET_MS, header=_TIMESTAMP_MAP)
