"""Compares fingerprints: finds a probe in a longer sound, and the edges of what is shared.

An error is the share of bits that differ: about 0.1 for the same sound, 0.2 to 0.4 for the same
music under different speech, and 0.5 for unrelated sounds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from scanning.analysis.segments.episodes import Episode, Span
from scanning.analysis.segments.fingerprints import BITS, PHASES, SILENT, Fingerprint, hops

Errors = NDArray[np.float64]

# Probes lie on one grid, so that every later search reuses them. The shortest theme holds one.
PROBE, GRID = 40, 256
CHANCE = 0.5
# A probe is tried in thousands of places, so it must do better than a sound at a known lag.
PROBE_ERROR, SHARED_ERROR, CLEAN_ERROR = 0.385, 0.44, 0.27
# A shared sound ends when nothing more matches for this long.
LOOK_AHEAD = hops(6)
_SMOOTHING = hops(0.5) | 1
# Music repeats itself, so the best lag for one probe need not be the true one.
_MAX_LAGS = 4


@dataclass(frozen=True, slots=True)
class Run:
    """A shared sound, in the time of the episode that it was first heard in."""

    span: Span
    errors: Errors

    @property
    def evidence(self) -> float:
        return float(np.sum(CHANCE - self.errors))

    @property
    def is_clean(self) -> bool:
        """The very same sound for the most part, and not only the same music under speech."""
        return bool(self.span) and float(np.median(self.errors)) < CLEAN_ERROR


@dataclass(frozen=True, slots=True)
class Voice:
    """An episode, shifted so that it plays a shared sound in step with the others."""

    episode: Episode
    lag: int = 0

    def listen(self, span: Span) -> Fingerprint:
        return self.episode.listen(span.shifted(self.lag))


def probes(window: Span) -> Iterator[Span]:
    first = -(-window.start // GRID) * GRID
    return (Span(start, start + PROBE) for start in range(first, window.stop, GRID))


def locate(probe: Fingerprint, sound: Fingerprint) -> list[int]:
    """The offsets in `sound` at which the probe may be playing, best first."""
    places = len(sound.hashes) - len(probe.hashes) + 1
    steps = np.flatnonzero(probe.levels[::PHASES] > SILENT) * PHASES
    if places <= 0 or len(steps) * PHASES < len(probe.hashes) * 0.7:
        return []
    differing = np.zeros(places, np.uint16)
    for step in steps:
        differing += np.bitwise_count(sound.hashes[step : step + places] ^ probe.hashes[step])
    hits = np.flatnonzero(differing < PROBE_ERROR * BITS * len(steps))
    offsets: list[int] = []
    while len(hits) and len(offsets) < _MAX_LAGS:
        offsets.append(int(hits[differing[hits].argmin()]))
        hits = hits[np.abs(hits - offsets[-1]) > PHASES]
    return offsets


def compare(one: Fingerprint, other: Fingerprint) -> Errors:
    """The error at each hop. Silence matches nothing, not even silence."""
    audible = (one.levels > SILENT) & (other.levels > SILENT)
    return np.where(audible, np.bitwise_count(one.hashes ^ other.hashes) / BITS, CHANCE)


def pooled_errors(voices: Sequence[Voice], span: Span) -> Errors:
    """The median over all pairs, so that what only two of them share does not count."""
    pairs = [compare(*pair) for pair in combinations([v.listen(span) for v in voices], 2)]
    if len(pairs) == 1:
        return pairs[0]
    kernel = np.full(_SMOOTHING // 2, 1 / (_SMOOTHING // 2))
    return np.median([np.convolve(e - CHANCE, kernel, "same") for e in pairs], axis=0) + CHANCE


def gains(errors: Errors) -> Errors:
    """What each hop adds to a run. The cap keeps one chance word from bridging a long gap."""
    return np.minimum(SHARED_ERROR - errors, 2 * (CHANCE - SHARED_ERROR))


def _reach(outward: Errors) -> int:
    """How many hops the shared sound goes on for."""
    totals = np.concatenate([[0], np.cumsum(gains(outward))])
    records = np.flatnonzero(totals == np.maximum.accumulate(totals))
    stalls = np.flatnonzero(np.diff(records) > LOOK_AHEAD)
    return int(records[stalls[0] if len(stalls) else -1])


def follow(voices: Sequence[Voice], seed: Span, limit: int) -> Run:
    """Listen both ways from the middle of `seed` until the voices part or `limit` is passed."""
    middle = (seed.start + seed.stop) // 2
    heard = seed.widened(LOOK_AHEAD // 2)
    while True:
        errors = pooled_errors(voices, heard)
        split = middle - heard.start
        span = Span(middle - _reach(errors[:split][::-1]), middle + _reach(errors[split:]))
        # Most hits are a word or a chord, and are not worth listening far for.
        margin = min(LOOK_AHEAD, len(span))
        needed = span.widened(margin)
        if len(needed.within(heard)) == len(needed) or len(span) > limit:
            return Run(span, errors[span.start - heard.start : span.stop - heard.start])
        heard = Span(
            needed.start - margin if needed.start < heard.start else heard.start,
            needed.stop + margin if needed.stop > heard.stop else heard.stop,
        )


def best_stretch(errors: Errors) -> Span:
    """The stretch with the greatest sum of gains."""
    totals = np.concatenate([[0], np.cumsum(gains(errors))])
    stop = int(np.argmax(totals - np.minimum.accumulate(totals)))
    return Span(int(np.argmin(totals[: stop + 1])), stop)
