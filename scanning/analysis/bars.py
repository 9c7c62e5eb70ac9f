"""Decides where the black bars are, from the brightness of rows and columns in sampled frames.

Levels count 8-bit steps above nominal black, whatever the depth and range of the video. In doubt,
nothing is cropped.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Levels = NDArray[np.float32]

PIXELS_PER_LINE = 480
NEAR_BLACK_LEVEL = 8  # Bars from tape can be this grey.
MIN_PICTURE_LEVEL = 2  # Above the bar's own level.
HIGHLIGHT_LEVEL = 96  # Text or a star, too small to move the mean of its line.
# Compression smears a share of a hard edge into the bar, as far as one block.
RINGING_SHARE = 0.12
RINGING_LINES = 16
EDGE_LINES = 4
MIN_STEP = 0.6  # Of the level a block further in.
MIN_EDGE, MIN_EDGE_OFF_CENTRE = 0.35, 0.9  # The lit share of the picture's edge.
CENTRED_IMBALANCE, MAX_IMBALANCE = 0.03, 0.15  # Between opposite bars, as a share of the frame.
MIN_PICTURE_AREA = 0.25


@dataclass(frozen=True, slots=True)
class Crop:
    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True, slots=True)
class Lines:
    """One value for each row, or for each column, of a frame."""

    mean: Levels
    peak: Levels
    lit_share: Levels

    def reversed(self) -> "Lines":
        return Lines(self.mean[::-1], self.peak[::-1], self.lit_share[::-1])


@dataclass(frozen=True, slots=True)
class Profile:
    rows: Lines
    columns: Lines

    @property
    def is_near_black(self) -> bool:
        return all(
            lines.mean.max() <= NEAR_BLACK_LEVEL and lines.peak.max() < HIGHLIGHT_LEVEL
            for lines in (self.rows, self.columns)
        )

    @property
    def fills_frame(self) -> bool:
        """Tell whether this frame alone proves that there are no bars."""
        return all(
            _lines_before_picture(side, NEAR_BLACK_LEVEL) == 0
            for lines in (self.rows, self.columns)
            for side in (lines, lines.reversed())
        )


def measure(luma: NDArray[np.integer], bit_depth: int, *, full_range: bool) -> Profile:
    step = 1 << (bit_depth - 8)
    black = 0 if full_range else 16 * step

    def lines(plane: NDArray[np.integer]) -> Lines:
        pixels = plane[:, :: max(1, plane.shape[1] // PIXELS_PER_LINE)]
        return Lines(
            (pixels.mean(axis=1, dtype=np.float32) - black) / step,
            (pixels.max(axis=1).astype(np.float32) - black) / step,
            (pixels > black + NEAR_BLACK_LEVEL * step).mean(axis=1, dtype=np.float32),
        )

    return Profile(lines(luma), lines(luma.T))


def find_crop(profiles: Sequence[Profile], width: int, height: int) -> Crop:
    """Return the union of the picture in all frames, or the whole frame when unsure."""
    whole = Crop(0, 0, width, height)
    if any((len(p.columns.mean), len(p.rows.mean)) != (width, height) for p in profiles):
        return whole
    lit = [profile for profile in profiles if not profile.is_near_black]
    if not lit:
        return whole
    rows, columns = [p.rows for p in lit], [p.columns for p in lit]
    sides = [rows, [r.reversed() for r in rows], columns, [c.reversed() for c in columns]]
    outermost = [max(0.0, min(float(lines.mean[0]) for lines in side)) for side in sides]
    # Grey on all four sides is a dark scene around a bright subject, and not a set of bars.
    grey_allowed = 0 if max(outermost) <= NEAR_BLACK_LEVEL else NEAR_BLACK_LEVEL
    top, bottom, left, right = (
        min(_lines_before_picture(lines, level if level <= grey_allowed else 0) for lines in side)
        for side, level in zip(sides, outermost, strict=True)
    )
    inner_width, inner_height = width - left - right, height - top - bottom
    if min(inner_width, inner_height) <= 0:
        return whole
    top, bottom = _bars(sides[:2], (top, bottom), height, inner_width / width)
    left, right = _bars(sides[2:], (left, right), width, inner_height / height)
    crop = Crop(left, top, width - left - right, height - top - bottom)
    return crop if crop.width * crop.height >= MIN_PICTURE_AREA * width * height else whole


def _lines_before_picture(lines: Lines, bar_level: float) -> int:
    level = lines.mean - bar_level
    padded = np.pad(level, (0, RINGING_LINES))
    ahead = np.lib.stride_tricks.sliding_window_view(padded, RINGING_LINES + 1).max(axis=1)
    picture = level > np.maximum(MIN_PICTURE_LEVEL, RINGING_SHARE * ahead)
    picture |= lines.peak >= HIGHLIGHT_LEVEL
    return int(picture.argmax()) if picture.any() else len(picture)


def _bars(
    sides: Sequence[Sequence[Lines]], depths: tuple[int, int], size: int, picture_share: float
) -> tuple[int, int]:
    """Keep two opposite dark margins only as far as they look like bars: sharp and centred."""
    edges = [
        max(_share_of_sharp_edge(lines, depth) for lines in side) / picture_share
        for side, depth in zip(sides, depths, strict=True)
    ]
    imbalance = abs(depths[0] - depths[1]) / size
    needed = MIN_EDGE if imbalance <= CENTRED_IMBALANCE else MIN_EDGE_OFF_CENTRE
    kept = []
    for own_depth, edge in zip(depths, edges, strict=True):
        if edge >= needed and imbalance <= MAX_IMBALANCE:
            depth = own_depth
        elif any(edges[n] >= MIN_EDGE and depths[n] <= min(depths) + EDGE_LINES for n in (0, 1)):
            depth = min(depths)  # The shallower bar vouches for its mirror.
        else:
            depth = 0
        kept.append(depth - depth % 2)  # Chroma has half the resolution.
    return kept[0], kept[1]


def _share_of_sharp_edge(lines: Lines, depth: int) -> float:
    """Return how much of the edge is lit, or 0 if the light only fades in, as in a vignette."""
    at_edge = slice(depth, depth + EDGE_LINES)
    further_in = lines.mean[depth : depth + RINGING_LINES]
    if lines.mean[at_edge].max() < MIN_STEP * further_in.max():
        return 0
    return float(lines.lit_share[at_edge].max())
