"""What a search knows about an episode: where to listen, and what it has heard so far."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ister.catalog.kinds import SegmentType
from scanning.analysis.segments.fingerprints import (
    CONTEXT_MS,
    HOP_MS,
    SILENT,
    Fingerprint,
    Sound,
    hash_sound,
    hops,
)

INTRO_WINDOW = hops(600)
# The search widens to a third of the runtime, within these bounds, when it finds nothing.
WIDE_INTRO_WINDOW = (hops(750), hops(1800))
OUTRO_WINDOW = hops(240)
# The slices of a file with several episodes are often a guess, so a theme may lie just outside.
SLICE_SLACK = hops(120)
_READ_HOPS = hops(32)

Reader = Callable[[int, int], Sound | None]


@dataclass(frozen=True, slots=True)
class HopRange:
    """A stretch of time, from one hop up to another."""

    start: int
    stop: int

    def __len__(self) -> int:
        return max(self.stop - self.start, 0)

    def shifted(self, lag: int) -> "HopRange":
        return HopRange(self.start + lag, self.stop + lag)

    def widened(self, margin: int) -> "HopRange":
        return HopRange(self.start - margin, self.stop + margin)

    def within(self, other: "HopRange") -> "HopRange":
        start = max(self.start, other.start)
        return HopRange(start, max(start, min(self.stop, other.stop)))


@dataclass(frozen=True, slots=True, eq=False)
class Recording:
    """A file's sound, decoded on demand. Without a reader, only what was stored is known."""

    fingerprint: Fingerprint
    read: Reader | None = None

    def listen(self, span: HopRange) -> Fingerprint:
        if self.read is not None:
            for start, stop in self.fingerprint.gaps(span.start, span.stop):
                for first in range(start, stop, _READ_HOPS):
                    self._hash(self.read, first, min(first + _READ_HOPS, stop))
        return self.fingerprint.excerpt(span.start, span.stop)

    def _hash(self, read: Reader, start: int, stop: int) -> None:
        hashes, levels = self.fingerprint.hashes, self.fingerprint.levels
        if sound := read(start * HOP_MS - CONTEXT_MS, stop * HOP_MS + CONTEXT_MS):
            hashes[:, start:stop], levels[start:stop] = hash_sound(sound, stop - start)
        else:
            levels[start:stop] = SILENT


@dataclass(frozen=True, slots=True, eq=False)
class Episode:
    """One slice of a file. Copies of an episode share its `position` in the season."""

    position: int
    recording: Recording
    span: HopRange
    # Never searched before. Only these are listened to at length.
    fresh: bool = True
    # From chapters and from earlier searches.
    settled: dict[SegmentType, HopRange] = field(default_factory=dict)

    def listen(self, span: HopRange) -> Fingerprint:
        return self.recording.listen(span)

    def windows(self, kind: SegmentType) -> list[HopRange]:
        """Return where a theme may be, likeliest first. Each kind has its own half."""
        start, stop, length = self.span.start, self.span.stop, len(self.span)
        slack = min(SLICE_SLACK, length // 8)
        if kind is SegmentType.INTRO:
            usual = min(INTRO_WINDOW, length // 2)
            wide = min(max(length // 3, WIDE_INTRO_WINDOW[0]), WIDE_INTRO_WINDOW[1], length // 2)
            spans = [(start, start + usual), (start + usual, start + wide), (start - slack, start)]
        else:
            spans = [(stop - min(OUTRO_WINDOW, length // 2), stop), (stop, stop + slack)]
        file = HopRange(0, len(self.recording.fingerprint.levels))
        return [window for span in spans if (window := HopRange(*span).within(file))]

    def expects(self, kind: SegmentType, span: HopRange) -> bool:
        """Tell whether the span is nearer to the end of the episode that `kind` belongs to."""
        early = span.start - self.span.start <= self.span.stop - span.stop
        return early == (kind is SegmentType.INTRO)
