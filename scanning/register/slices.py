"""Where each episode of a multi-episode file starts."""

from collections.abc import Sequence
from itertools import pairwise

# Chapters that would leave an episode less than this share of its equal part mark scenes.
MIN_SHARE = 0.5


def episode_slices(
    count: int,
    duration_ms: int | None,
    chapter_starts_ms: Sequence[int],
    cuts_ms: Sequence[int] = (),
) -> list[tuple[int, int | None]]:
    """Return the start and duration of each of `count` episodes. An admin's cuts win."""
    if count == 1 or not duration_ms:
        return [(0, duration_ms if count == 1 else None)] * count
    starts = [duration_ms * n // count for n in range(count)]
    chapters = sorted({start for start in chapter_starts_ms if 0 <= start < duration_ms})
    if len(cuts_ms) == count and cuts_ms[-1] < duration_ms:
        starts = list(cuts_ms)
    elif len(chapters) == count:
        starts = [0, *chapters[1:]]
    elif len(chapters) > count:
        nearest = [0, *(min(chapters, key=lambda at: abs(at - split)) for split in starts[1:])]
        shortest = min(end - start for start, end in pairwise([*nearest, duration_ms]))
        if shortest >= MIN_SHARE * duration_ms / count:
            starts = nearest
    return slices_between(starts, duration_ms)


def slices_between(starts_ms: Sequence[int], duration_ms: int) -> list[tuple[int, int | None]]:
    return [(start, end - start) for start, end in pairwise([*starts_ms, duration_ms])]
