"""Turns sound into hashes that loudness and codecs leave alone, and keeps them for each file.

Time is counted in hops. Hash n describes the 80 ms around hop n. Each of its bits says which of
two neighbouring frequencies is the stronger, so unrelated sounds agree on half.
"""

import zlib
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Samples = NDArray[np.float32]
Hashes = NDArray[np.uint64]
Levels = NDArray[np.uint8]

HOP_MS = 32
# Four 32-bit words: with fewer, music under a voice-over is lost in the chance agreement.
BITS = 128
# The sound that a hash needs on either side of its hop.
CONTEXT_MS = 80

# A level is decibels above -128 dBFS, or one of these.
UNHEARD, SILENT = 0, 1
FULL_SCALE_LEVEL = 128
_SILENCE_DBFS = -85
# A test tone or a hum matches itself everywhere, so it counts as silence.
_MIN_CHANGE = 0.003

# Short enough to fall between syllables. Its bins are 12.5 Hz apart at every sample rate.
_WINDOW_MS = 80
_MIN_WINDOW_SAMPLES = 320
_BINS = slice(3, 3 + BITS + 1)
_WORDS = BITS // 64
_FILTER_TAPS = 6


def hops(seconds: float) -> int:
    return round(seconds * 1000 / HOP_MS)


@dataclass(frozen=True, slots=True)
class Sound:
    """Mono samples."""

    samples: Samples
    rate: int


@cache
def _window(size: int) -> Samples:
    """Return the window, scaled so that a spectrum's powers add up to the mean square."""
    window = np.hanning(size)
    return (window / np.sqrt(size * np.sum(window**2) / 2)).astype(np.float32)


@cache
def _low_pass(factor: int) -> Samples:
    size = factor * _FILTER_TAPS
    kernel = np.sinc((np.arange(size) - (size - 1) / 2) / factor) * np.hamming(size)
    return (kernel / kernel.sum()).reshape(-1, factor).astype(np.float32)


def _decimate(samples: Samples, factor: int) -> Samples:
    """Low-pass and keep each `factor`th sample, as one matrix product."""
    count = len(samples) // factor
    products = _low_pass(factor) @ samples[: count * factor].reshape(count, factor).T
    total = np.zeros(count + _FILTER_TAPS, np.float32)
    for tap, product in enumerate(products):
        total[_FILTER_TAPS - tap :][:count] += product
    return total[_FILTER_TAPS // 2 :][:count]


def hash_sound(sound: Sound, count: int) -> tuple[Hashes, Levels]:
    """Hash `count` hops. The sound has CONTEXT_MS to spare at both ends."""
    from scipy.fft import rfft

    native = max(round(sound.rate * _WINDOW_MS / 1000), _MIN_WINDOW_SAMPLES)
    factor = next(f for f in range(native // _MIN_WINDOW_SAMPLES, 0, -1) if native % f == 0)
    size = native // factor
    samples = _decimate(sound.samples, factor)
    centres_ms = CONTEXT_MS + np.arange(-1, count) * HOP_MS
    starts = np.rint(centres_ms * (sound.rate / factor / 1000)).astype(int) - size // 2
    frames = sliding_window_view(samples, size)[np.clip(starts, 0, len(samples) - size)]
    frames *= _window(size)
    spectra = rfft(frames)[:, _BINS]
    powers = spectra.real**2 + spectra.imag**2
    before, powers = powers[:-1], powers[1:]
    total = powers.sum(axis=1) + np.float32(1e-20)
    decibels = 10 * np.log10(total)
    changing = np.abs(powers - before).sum(axis=1) > _MIN_CHANGE * total
    audible = (decibels > _SILENCE_DBFS) & changing
    levels = np.where(audible, np.minimum(decibels, 0) + FULL_SCALE_LEVEL, SILENT)
    bits = np.packbits(powers[:, :-1] > powers[:, 1:], axis=1)
    return bits.view("<u8").T * audible, levels.astype(np.uint8)


@dataclass(frozen=True, slots=True, eq=False)
class Fingerprint:
    """A file's hashes by hop. Only the parts that a search has needed are filled in."""

    hashes: Hashes  # One row for each 64 bits, so that a search runs along memory.
    levels: Levels

    @classmethod
    def blank(cls, length: int) -> Self:
        return cls(np.zeros((_WORDS, length), "<u8"), np.zeros(length, np.uint8))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        raw = zlib.decompress(data)
        length = int.from_bytes(raw[:4], "little")
        levels = np.frombuffer(raw, np.uint8, length, 4).copy()
        hashes = np.zeros((_WORDS, length), "<u8")
        hashes[:, levels > SILENT] = np.frombuffer(raw, "<u8", -1, 4 + length).reshape(_WORDS, -1)
        return cls(hashes, levels)

    def to_bytes(self) -> bytes:
        length = len(self.levels).to_bytes(4, "little")
        audible = self.hashes[:, self.levels > SILENT]
        return zlib.compress(length + self.levels.tobytes() + audible.tobytes(), 1)

    @property
    def is_audible(self) -> bool:
        return bool(self.levels.max(initial=0) > SILENT)

    def gaps(self, start: int, stop: int) -> list[tuple[int, int]]:
        """Return the stretches between two hops that nobody has listened to."""
        start = max(start, 0)
        unheard = self.levels[start : max(stop, 0)] == UNHEARD
        if not unheard.any():
            return []
        edges = (np.flatnonzero(np.diff(unheard, prepend=False, append=False)) + start).tolist()
        return list(zip(edges[::2], edges[1::2], strict=True))

    def excerpt(self, start: int, stop: int) -> Self:
        """Return a copy of a stretch; whatever lies outside the file is unheard."""
        part = self.blank(stop - start)
        first, last = max(start, 0), min(stop, len(self.levels))
        if first < last:
            part.hashes[:, first - start : last - start] = self.hashes[:, first:last]
            part.levels[first - start : last - start] = self.levels[first:last]
        return part
