"""Compares fingerprints: finds a probe in a longer sound, and the edges of what is shared.

An error is the share of bits that differ: 0.1 to 0.3 for the same sound, about 0.43 for the same
music under different speech, and 0.5 for unrelated sounds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from scanning.analysis.segments.episodes import Episode, HopRange
from scanning.analysis.segments.fingerprints import BITS, SILENT, Fingerprint, hops

Errors = NDArray[np.float64]

# Probes lie on one grid, so that every later search reuses them. The shortest theme holds one.
PROBE, GRID = 32, 256
# A search takes each fourth hash of a probe, and tries it at all four phase shifts.
PHASES = 4
CHANCE = 0.5
# A probe is tried in thousands of places, so it must do better than a sound at a known lag.
PROBE_ERROR, SHARED_ERROR, CLEAN_ERROR = 0.43, 0.473, 0.36
# A shared sound ends when nothing more matches for this long.
LOOK_AHEAD = hops(6)
_SMOOTHING = np.full(7, 1 / 7)
# Music repeats itself, so the best lag for one probe need not be the true one.
_MAX_LAGS = 4
_OUT_OF_STEP, _MIN_CONTRAST = (23, 41, 67), 0.025
_MAX_SLIP, _ALIGNING_HASHES = hops(4), 250
_HOPELESS_ERROR = 0.45
_WRONG_LAGS = (11, -14)
# Not all of it: a theme holds notes, too.
_STEADY_WEIGHT = 0.3


@dataclass(frozen=True, slots=True)
class SharedSound:
    """A shared sound, in the time of the episode that it was first heard in."""

    span: HopRange
    errors: Errors

    @property
    def evidence(self) -> float:
        return float(np.sum(CHANCE - self.errors))

    @property
    def is_clean(self) -> bool:
        """Tell whether it is mostly the very same sound, not just the same music under speech."""
        return bool(self.span) and float(np.median(self.errors)) < CLEAN_ERROR


@dataclass(frozen=True, slots=True)
class Voice:
    """An episode, shifted so that it plays a shared sound in step with the others."""

    episode: Episode
    lag: int = 0

    def listen(self, span: HopRange) -> Fingerprint:
        return self.episode.listen(span.shifted(self.lag))


def probes(window: HopRange) -> Iterator[HopRange]:
    first = -(-window.start // GRID) * GRID
    return (HopRange(start, start + PROBE) for start in range(first, window.stop, GRID))


def _steps(sound: Fingerprint, stride: int) -> NDArray[np.intp]:
    return np.flatnonzero(sound.levels[::stride] > SILENT) * stride


def _slide(probe: Fingerprint, steps: NDArray[np.intp], sound: Fingerprint) -> NDArray[np.uint16]:
    """Return how many bits of these hashes of the probe differ, at each offset in `sound`."""
    places = len(sound.levels) - len(probe.levels) + 1
    differing = np.zeros(places, np.uint16)
    for words, wanted in zip(sound.hashes, probe.hashes, strict=True):
        for step in steps:
            differing += np.bitwise_count(words[step : step + places] ^ wanted[step])
    return differing


def align(voice: Voice, sound: Fingerprint, span: HopRange) -> Voice:
    """Correct a lag by the whole run: under speech, one probe of a held chord fits seconds off."""
    steps = _steps(sound, len(span) // _ALIGNING_HASHES + 1)
    if not len(steps):
        return voice
    offset = int(_slide(sound, steps, voice.listen(span.widened(_MAX_SLIP))).argmin())
    return Voice(voice.episode, voice.lag + offset - _MAX_SLIP)


def locate(probe: Fingerprint, sound: Fingerprint) -> list[int]:
    """Return the offsets in `sound` at which the probe may be playing, best first."""
    length = len(probe.levels)
    steps = _steps(probe, PHASES)
    if len(sound.levels) < length or len(steps) * PHASES < length * 0.7:
        return []
    differing = _slide(probe, steps, sound)
    # Beside a far better lag, the others are only notes that come round again.
    bits = BITS * len(steps)
    hits = np.flatnonzero(differing < min(PROBE_ERROR, differing.min() / bits + 0.12) * bits)
    errors: dict[int, float] = {}
    while len(hits) and len(errors) < _MAX_LAGS:
        offset = int(hits[differing[hits].argmin()])
        errors[offset] = compare(probe, sound.excerpt(offset, offset + length)).mean()
        hits = hits[np.abs(hits - offset) > PHASES]
        if min(errors.values()) >= _HOPELESS_ERROR:
            break
    return sorted((o for o in errors if errors[o] < PROBE_ERROR), key=errors.__getitem__)


def _differing(one: Fingerprint, other: Fingerprint, lag: int = 0) -> Errors:
    moved = (np.arange(len(other.levels)) + lag) % len(other.levels) if lag else slice(None)
    audible = (one.levels > SILENT) & (other.levels[moved] > SILENT)
    counts = np.bitwise_count(one.hashes ^ other.hashes[:, moved]).sum(axis=0)
    return np.where(audible, counts / BITS, CHANCE)


def compare(one: Fingerprint, other: Fingerprint) -> Errors:
    """Return the error at each hop. Silence matches nothing, not even silence."""
    errors = _differing(one, other)
    # What matches just as well out of step is a hum, a held note or a similar voice.
    steady = sum(CHANCE - _differing(one, other, lag) for lag in _WRONG_LAGS) / len(_WRONG_LAGS)
    return errors + _STEADY_WEIGHT * steady


def is_in_step(one: Fingerprint, other: Fingerprint) -> bool:
    """Tell whether the match depends on this lag. Other music matches faintly at any lag."""
    shifts = [sign * shift for shift in _OUT_OF_STEP for sign in (1, -1)]
    out_of_step = np.mean([_differing(one, other, shift).mean() for shift in shifts])
    return bool(out_of_step - _differing(one, other).mean() >= _MIN_CONTRAST)


def pooled_errors(voices: Sequence[Voice], span: HopRange) -> Errors:
    """Return the median over all pairs, so that what only two of them share does not count."""
    pairs = [compare(*pair) for pair in combinations([v.listen(span) for v in voices], 2)]
    if len(pairs) == 1:
        return pairs[0]
    return np.median([np.convolve(e - CHANCE, _SMOOTHING, "same") for e in pairs], axis=0) + CHANCE


def gains(errors: Errors) -> Errors:
    """Return what each hop adds to a run. The cap keeps a chance word from bridging a long gap."""
    return np.minimum(SHARED_ERROR - errors, 4 * (CHANCE - SHARED_ERROR))


def _reach(outward: Errors) -> int:
    """Return how many hops the shared sound goes on for."""
    totals = np.concatenate([[0], np.cumsum(gains(outward))])
    records = np.flatnonzero(totals == np.maximum.accumulate(totals))
    stalls = np.flatnonzero(np.diff(records) > LOOK_AHEAD)
    return int(records[stalls[0] if len(stalls) else -1])


def follow(voices: Sequence[Voice], seed: HopRange, limit: int) -> SharedSound:
    """Extend `seed` both ways from its middle, until the voices differ or `limit` is passed."""
    middle = (seed.start + seed.stop) // 2
    heard = seed.widened(LOOK_AHEAD // 2)
    while True:
        errors = pooled_errors(voices, heard)
        split = middle - heard.start
        span = HopRange(middle - _reach(errors[:split][::-1]), middle + _reach(errors[split:]))
        # Most hits are a word or a chord, and are not worth listening far for.
        margin = min(LOOK_AHEAD, len(span))
        needed = span.widened(margin)
        if len(needed.within(heard)) == len(needed) or len(span) > limit:
            return SharedSound(span, errors[span.start - heard.start : span.stop - heard.start])
        heard = HopRange(
            needed.start - margin if needed.start < heard.start else heard.start,
            needed.stop + margin if needed.stop > heard.stop else heard.stop,
        )


def best_stretch(errors: Errors) -> HopRange:
    """Return the stretch with the greatest sum of gains."""
    totals = np.concatenate([[0], np.cumsum(gains(errors))])
    stop = int(np.argmax(totals - np.minimum.accumulate(totals)))
    return HopRange(int(np.argmin(totals[: stop + 1])), stop)
