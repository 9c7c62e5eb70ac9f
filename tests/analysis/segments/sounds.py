"""Small seasons of seeded sound, which need no program and no sample files."""

from fractions import Fraction
from functools import cache

import av
import numpy as np

from scanning.analysis.segments.episodes import Episode, HopRange, Recording
from scanning.analysis.segments.fingerprints import HOP_MS, Fingerprint, Sound
from tests.support.media import set_chapters

RATE = 8000


@cache
def sound(seed, seconds):
    """Sound that only the same seed shares: noise that swells and fades, as speech does."""
    random = np.random.default_rng(seed)
    swell = np.repeat(random.uniform(0.02, 0.15, round(seconds * 10)), RATE // 10)
    return (random.standard_normal(len(swell)) * swell).astype("float32")


def silence(seconds):
    return np.zeros(round(seconds * RATE), "float32")


def episode_sound(number, seconds, *pieces):
    """An episode's own sound, with each (second, piece) in its place."""
    samples = sound(1000 + number, seconds).copy()
    for at, piece in pieces:
        samples[round(at * RATE) :][: len(piece)] = piece
    return samples


def in_memory(position, samples, log=None, **options):
    """An episode that notes in `log` how many milliseconds of it were read."""
    padded = np.pad(samples, RATE)

    def read(start_ms, stop_ms):
        if log is not None:
            log[position] += stop_ms - start_ms
        start, stop = (RATE + ms * RATE // 1000 for ms in (start_ms, stop_ms))
        return Sound(padded[start:stop], RATE)

    length = len(samples) * 1000 // RATE // HOP_MS
    return Episode(
        position, Recording(Fingerprint.blank(length), read), HopRange(0, length), **options
    )


def write_episode(
    path, samples, *, codec="flac", rate=RATE, layout="mono", chapters=(), starts_at=0
):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        video = container.add_stream("mpeg4", rate=1)
        video.width, video.height, video.gop_size = 32, 32, 10
        audio = container.add_stream(codec, rate=rate, layout=layout)
        set_chapters(container, chapters, len(samples) / RATE)
        picture = av.VideoFrame.from_ndarray(np.full((48, 32), 128, "uint8"), format="yuv420p")
        for second in range(len(samples) // RATE):
            frame = av.AudioFrame.from_ndarray(
                samples[None, second * RATE :][:, :RATE], "flt", "mono"
            )
            frame.sample_rate, frame.time_base = RATE, Fraction(1, RATE)
            picture.pts, frame.pts = starts_at + second, (starts_at + second) * RATE
            container.mux(video.encode(picture) + audio.encode(frame))
        container.mux(video.encode(None) + audio.encode(None))
    return path
