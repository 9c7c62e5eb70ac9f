"""Recordings whose timestamps start again midway, as when files were joined, on one timeline."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from statistics import median
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from ister.media.containers import format_of, main_video, origin_ms
from ister.media.facts import Restart
from ister.media.streams import MIB

RECORDING_FORMATS = {"mpeg", "mpegts"}
SAMPLES = 32
# Where a scan looks first, as shares of the file. Uneven, so that equal pieces cannot hide.
GLANCES = (0.03, 0.21, 0.47, 0.76)
MAX_PACE_CHANGE = 1.3
# A stretch of this size is read rather than halved again.
SCAN_BYTES = MIB
# Smaller steps back come from reordered frames, and smaller steps ahead may be a still.
MAX_STEP_BACK_S, MAX_STEP_AHEAD_S = 1, 60
MAX_RESTARTS = 500
_DEFAULT_FRAME_S = 0.04


class _Mark(NamedTuple):
    position: int
    time_s: float  # As the file states it.
    length_s: float


def guide_of(container: InputContainer) -> Any:
    """Return the stream by which a recording's time is told; None if it is no recording."""
    if format_of(container) not in RECORDING_FORMATS:
        return None
    return main_video(container) or next(iter(container.streams.audio), None)


def evened_length_ms(container: InputContainer) -> int | None:
    """Return the length of a recording whose timestamps restart; None for any other file."""
    guide = guide_of(container)
    if guide is None or _looks_steady(container, guide):
        return None
    restarts, end_s = find_restarts(container, guide)
    return round(end_s * 1000) - origin_ms(container) if restarts else None


def find_restarts(container: InputContainer, guide: Any) -> tuple[tuple[Restart, ...], float]:
    """Return where the timestamps of `guide` jump, and its last time once they are evened out."""
    size = container.size or 0
    positions = range(0, size, max(SCAN_BYTES, size // SAMPLES))
    samples = [mark for at in positions if (mark := next(_marks(container, guide, at), None))]
    if not samples:
        return (), 0
    tail = max(samples[-1].position, size - 4 * SCAN_BYTES)
    samples += list(_marks(container, guide, tail))[-1:]
    spans = [(a, b) for a, b in pairwise(samples) if b.position > a.position]
    paces = [(b.time_s - a.time_s) / (b.position - a.position) for a, b in spans]
    pace = median([pace for pace in paces if pace > 0] or [0])
    restarts: list[Restart] = []
    shift_s = 0.0
    for first, last in spans:
        for before, after in _jumps(container, guide, first, last, pace):
            if len(restarts) < MAX_RESTARTS:
                shift_s += before.time_s + before.length_s - after.time_s
                restarts.append(Restart(after.position, shift_s))
    return tuple(restarts), samples[-1].time_s + samples[-1].length_s + shift_s


def evened(packets: Iterable[Any], guide: Any, restarts: Sequence[Restart]) -> Iterator[Any]:
    """Yield the packets with timestamps that go on where the file's start again."""
    positions = [restart.position for restart in restarts]
    shifts_s = [0, *(restart.shift_s for restart in restarts)]
    piece, guide_s, early = 0, None, []
    for packet in packets:
        if packet.stream is guide and (packet.pos or 0) > 0 and packet.dts is not None:
            piece = bisect_right(positions, packet.pos)
            guide_s = float(packet.dts * packet.time_base) + shifts_s[piece]
        early.append(packet)
        if guide_s is None:
            continue
        for one in early:
            if one.dts is not None:
                # Other streams restart a little before or after the guide.
                wanted_s = guide_s - float(one.dts * one.time_base)
                near = shifts_s[max(0, piece - 1) : piece + 2]
                shift = round(min(near, key=lambda s: abs(s - wanted_s)) / one.time_base)
                one.dts += shift
                one.pts = None if one.pts is None else one.pts + shift
            yield one
        early = []


def seek_evened(
    container: InputContainer, guide: Any, restarts: Sequence[Restart], time_s: float
) -> None:
    """Seek to just before an evened time. FFmpeg's own search needs rising timestamps."""
    low, high = 0, container.size or 0
    while high - low > SCAN_BYTES // 8:
        middle = (low + high) // 2
        mark = next(_marks(container, guide, middle), None)
        passed = [r.shift_s for r in restarts if mark and r.position <= mark.position]
        if mark and mark.time_s + (passed[-1] if passed else 0) < time_s:
            low = middle
        else:
            high = middle
    container.seek(low, unsupported_byte_offset=True)


def _looks_steady(container: InputContainer, guide: Any) -> bool:
    """Say whether time keeps pace with the bytes at a few places. That spares the full search."""
    size, start_s = container.size or 0, origin_ms(container) / 1000
    length_s = (container.duration or 0) / av.time_base
    marks = (next(_marks(container, guide, int(share * size)), None) for share in GLANCES)
    points = chain(
        [_Mark(0, start_s, 0)], filter(None, marks), [_Mark(size, start_s + length_s, 0)]
    )
    for first, last in pairwise(points):
        expected_s = length_s * (last.position - first.position) / size
        took_s = last.time_s - first.time_s
        if not expected_s / MAX_PACE_CHANGE < took_s < expected_s * MAX_PACE_CHANGE:
            return False
    return True


def _jumps(
    container: InputContainer, guide: Any, first: _Mark, last: _Mark, pace: float
) -> Iterator[tuple[_Mark, _Mark]]:
    """Yield the marks on both sides of each jump. `pace` is the usual seconds to a byte."""
    size = last.position - first.position
    is_small_file = (container.size or 0) <= 8 * SCAN_BYTES
    if 0 < last.time_s - first.time_s < MAX_STEP_AHEAD_S + 3 * pace * size and not is_small_file:
        return
    middle = next(_marks(container, guide, first.position + size // 2), last)
    if size > SCAN_BYTES and first.position < middle.position < last.position:
        yield from _jumps(container, guide, first, middle, pace)
        yield from _jumps(container, guide, middle, last, pace)
        return
    before = first
    for mark in _marks(container, guide, first.position):
        if mark.position > last.position:
            return
        if not -MAX_STEP_BACK_S < mark.time_s - before.time_s < MAX_STEP_AHEAD_S:
            yield before, mark
        before = mark


def _marks(container: InputContainer, guide: Any, position: int) -> Iterator[_Mark]:
    container.seek(position, unsupported_byte_offset=True)
    tick_s = float(guide.time_base)
    for packet in container.demux(guide):
        if packet.size and packet.dts is not None and (packet.pos or 0) > 0:
            length_s = (packet.duration or 0) * tick_s or _DEFAULT_FRAME_S
            yield _Mark(packet.pos, packet.dts * tick_s, length_s)
