"""Turns sound into hashes that loudness and codecs leave alone, and keeps them for each file.

Time is counted in hops. Hash n describes the 0.4 s around hop n. Each of its bits says which of
two neighbouring frequency bands gained more in that time, so unrelated sounds agree on half.
"""

import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Samples = NDArray[np.float32]
Hashes = NDArray[np.uint64]
Levels = NDArray[np.uint8]

HOP_MS = 32
# A hash compares spectra this many hops apart. Each fourth hash is therefore new information,
# and those between are its phase shifts.
PHASES = 4
# Two 32-bit words: with one, music under a voice-over is lost in the chance agreement.
BITS = 64
# The sound that a hash needs on either side of its hop.
CONTEXT_MS = 200

# A level is decibels above -128 dBFS, or one of these.
UNHEARD, SILENT = 0, 1
FULL_SCALE_LEVEL = 128
_SILENCE_DBFS = -85
# A test tone or a hum matches itself everywhere, so it counts as silence.
_MIN_CHANGE = 0.003

_RATE = 4000
_WINDOW = np.hanning(1024).astype(np.float32)
_FULL_SCALE_ENERGY = len(_WINDOW) * float(np.sum(_WINDOW**2)) / 2
_BAND_EDGES_HZ = np.geomspace(200, 1950, BITS + 2) - 155
_FILTER_TAPS = 6
# Small matrix products stay on one thread, whatever BLAS is configured to do.
_PRODUCT_ROWS = 256


def hops(seconds: float) -> int:
    return round(seconds * 1000 / HOP_MS)


@dataclass(frozen=True, slots=True)
class Sound:
    """Mono samples."""

    samples: Samples
    rate: int


def _decimate(samples: Samples, factor: int) -> Samples:
    """Low-pass and keep each `factor`th sample, as one product: several times faster than swr."""
    size = factor * _FILTER_TAPS
    kernel = np.sinc((np.arange(size) - (size - 1) / 2) / factor * 0.9) * np.hamming(size)
    weights = (kernel / kernel.sum()).astype(np.float32).reshape(_FILTER_TAPS, factor)
    count = len(samples) // factor
    padded = np.zeros(((count + _FILTER_TAPS) // _PRODUCT_ROWS + 1, _PRODUCT_ROWS, factor), "f4")
    padded.reshape(-1)[size // 2 : size // 2 + len(samples)] = samples
    products = (padded @ np.ascontiguousarray(weights.T)).reshape(-1, _FILTER_TAPS)
    return np.sum([products[tap : tap + count, tap] for tap in range(_FILTER_TAPS)], axis=0)


def hash_sound(sound: Sound, count: int) -> tuple[Hashes, Levels]:
    """Hash `count` hops. The sound has CONTEXT_MS to spare at both ends."""
    from scipy.fft import rfft

    factor = max(sound.rate // _RATE, 1)
    rate = sound.rate / factor
    samples = np.pad(_decimate(sound.samples, factor), len(_WINDOW))
    centres_ms = CONTEXT_MS + (np.arange(count + PHASES) - PHASES // 2) * HOP_MS
    starts = np.rint(centres_ms * rate / 1000).astype(int) + len(_WINDOW) // 2
    frames = sliding_window_view(samples, len(_WINDOW))[starts]
    frames *= _WINDOW
    # Real and imaginary parts alternate, so summing squares gives each band's energy.
    parts = rfft(frames).view(np.float32)
    edges = 2 * np.rint(_BAND_EDGES_HZ * len(_WINDOW) / rate).astype(int)
    energies = np.add.reduceat(np.square(parts, out=parts), np.minimum(edges, len(_WINDOW)), axis=1)
    energies = energies[:, :-1] + np.float32(1e-12)
    before, after = energies[:-PHASES], energies[PHASES:]
    gains = after / before
    bits = np.packbits(gains[:, :-1] > gains[:, 1:], axis=1)
    total = (before + after).sum(axis=1) / 2
    decibels = 10 * np.log10(total / _FULL_SCALE_ENERGY)
    audible = (decibels > _SILENCE_DBFS) & (np.abs(after - before).sum(axis=1) > _MIN_CHANGE * total)
    levels = np.where(audible, np.minimum(decibels, 0) + FULL_SCALE_LEVEL, SILENT)
    return bits.view("<u8")[:, 0] * audible, levels.astype(np.uint8)


@dataclass(frozen=True, slots=True, eq=False)
class Fingerprint:
    """A file's hashes by hop. Only the parts that a search has needed are filled in."""

    hashes: Hashes
    levels: Levels

    @classmethod
    def blank(cls, length: int) -> Self:
        return cls(np.zeros(length, "<u8"), np.zeros(length, np.uint8))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        raw = zlib.decompress(data)
        length = int.from_bytes(raw[:4], "little")
        levels = np.frombuffer(raw, np.uint8, length, 4).copy()
        hashes = np.zeros(length, "<u8")
        hashes[levels > SILENT] = np.frombuffer(raw, "<u8", offset=4 + length)
        return cls(hashes, levels)

    def to_bytes(self) -> bytes:
        length = len(self.levels).to_bytes(4, "little")
        audible = self.hashes[self.levels > SILENT]
        return zlib.compress(length + self.levels.tobytes() + audible.tobytes(), 1)

    def gaps(self, start: int, stop: int) -> list[tuple[int, int]]:
        """The stretches between two hops that nobody has listened to."""
        start = max(start, 0)
        unheard = self.levels[start : max(stop, 0)] == UNHEARD
        if not unheard.any():
            return []
        edges = (np.flatnonzero(np.diff(unheard, prepend=False, append=False)) + start).tolist()
        return list(zip(edges[::2], edges[1::2], strict=True))

    def excerpt(self, start: int, stop: int) -> Self:
        """A copy of a stretch; whatever lies outside the file is unheard."""
        part = self.blank(stop - start)
        first, last = max(start, 0), min(stop, len(self.levels))
        if first < last:
            part.hashes[first - start : last - start] = self.hashes[first:last]
            part.levels[first - start : last - start] = self.levels[first:last]
        return part
