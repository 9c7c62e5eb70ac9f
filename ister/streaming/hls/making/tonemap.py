"""Turns HDR (PQ or HLG, BT.2020) into SDR (BT.709).

FFmpeg's own tone mapping needs a library that PyAV lacks, and works on every pixel in RGB.
"""

from functools import cache
from typing import Any

import numpy as np
from av import VideoFrame
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc
from numpy.typing import NDArray

# BT.2408: where HDR puts the white of a page or a caption.
REFERENCE_WHITE_NITS = 203
HLG_PEAK_NITS = 1000
# Light up to this share of reference white is kept; all above it is bent to fit below white.
KNEE = 0.5
DISPLAY_GAMMA = 2.4
# The highest code of a signal, and of the tables that stand in for the curves.
MAX_CODE = 4095
# Rows are worked on in strips that fit the processor's cache.
STRIP_ROWS = 72
EDGES_AT_ONCE = 5120
# A block is an edge if its colour varies by about three levels. The share bounds the time.
EDGE_SPREAD = 28
MAX_EDGE_SHARE = 0.06

Floats = NDArray[np.float32]
Planes = list[NDArray[Any]]

_BT2020_LUMA = np.array([[0.2627, 0.6780, 0.0593]], np.float32)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    np.float32,
)
_ZEROS = np.array([[64], [512], [512]], np.float32)
# From 10-bit Y, Cb and Cr, less their zeros, to codes of R, G and B.
_TO_CODES = np.array([[1, 0, 1.4746], [1, -0.16455, -0.57135], [1, 1.8814, 0]], np.float32)
_TO_CODES *= MAX_CODE / np.array([876, 896, 896])
# From R, G and B to 8-bit Y, Cb and Cr, less their zeros.
_TO_LEVELS = np.array(
    [[0.2126, 0.7152, 0.0722], [-0.11457, -0.38543, 0.5], [0.5, -0.45415, -0.04585]], np.float32
)
_TO_LEVELS *= np.array([[219], [224], [224]])
# Each pixel of a block is rounded otherwise, against banding.
_DITHER = ((0.125, 0.625), (0.875, 0.375))


def shown_colours(
    codes: NDArray[Any], transfer: int, gamma: float = DISPLAY_GAMMA, knee: float = KNEE
) -> Floats:
    """Return SDR signals from 0 to 1 for HDR codes. Both have a row for each of R, G and B."""
    light = _light_by_code(transfer).take(codes, mode="clip")
    if transfer == ColorTrc.ARIB_STD_B67:
        light *= _times(_BT2020_LUMA, light) ** 0.2 * (HLG_PEAK_NITS / REFERENCE_WHITE_NITS)
    light = np.maximum(_times(_BT2020_TO_BT709, light), 0)
    # One factor for all three channels keeps the hue.
    peak = np.maximum(light.max(axis=0), knee)
    light *= (knee + (1 - knee) * (peak - knee) / (peak + (1 - 2 * knee))) / peak
    # Looking up the root spreads the table's entries over the shadows.
    return _signal_by_root(gamma).take((np.sqrt(light) * MAX_CODE).astype(np.intp), mode="clip")


def to_sdr(frame: VideoFrame) -> VideoFrame:
    """Return a 10-bit 4:4:4 frame in 8-bit 4:2:0 SDR.

    Colour is worked out once for each block of four pixels, which is all that the result stores.
    A pixel's own luma then follows the curve for grey, scaled to meet that of its block.
    That fails where strong colours meet, so there each pixel is worked out alone.
    """
    result = VideoFrame(frame.width, frame.height, "yuv420p")
    source, target = planes_of(frame, np.uint16), planes_of(result, np.uint8)
    spread = np.empty(target[1].shape, np.int32)
    for top in range(0, frame.height, STRIP_ROWS):
        full, half = slice(top, top + STRIP_ROWS), slice(top // 2, (top + STRIP_ROWS) // 2)
        strip = [target[0][full], target[1][half], target[2][half]]
        spread[half] = _map_blocks([plane[full] for plane in source], strip, frame.color_trc)
    edges = _edges(spread)
    for first in range(0, len(edges), EDGES_AT_ONCE):
        _map_pixels(source, target, edges[first : first + EDGES_AT_ONCE], frame.color_trc)
    result.pts, result.time_base = frame.pts, frame.time_base
    result.colorspace, result.color_range = Colorspace.ITU709, ColorRange.MPEG
    result.color_primaries, result.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
    return result


def planes_of(frame: Any, sample: type) -> Planes:
    """Return views of a frame's planes, without their padding."""
    return [
        np.frombuffer(plane, sample).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    ]


def _map_blocks(source: Planes, target: Planes, transfer: int) -> NDArray[Any]:
    """Map a strip by blocks, and return how much the colour varies within each."""
    luma = source[0]
    grey_curve = _grey_curve(transfer)
    blocks = np.empty((3, *target[1].shape), np.float32)
    spread = np.zeros(target[1].shape, np.int32)
    for number, plane in enumerate(source):
        # Two samples side by side are added as one number, which is faster than stepping over one.
        upper, lower = plane.view(np.int32)[::2], plane.view(np.int32)[1::2]
        both = upper + lower
        one, other = both & 0xFFFF, both >> 16
        blocks[number] = total = one + other
        if number:
            spread += np.abs(one - other) + np.abs(4 * (upper >> 16) - total)
        else:
            mean = (total + 2) >> 2
    blocks *= 0.25
    codes = _codes_of(blocks.reshape(3, -1))
    levels = _times(_TO_LEVELS, shown_colours(codes, transfer)).reshape(blocks.shape)
    target[1][:], target[2][:] = levels[1:] + 128.5
    # The brightest channel decides where on the curve a block lies.
    peak = (codes.max(axis=0) * 876 >> 12).reshape(mean.shape) + 64
    gain = levels[0] / grey_curve.take(peak, mode="clip")
    peak -= mean
    for row, dithers in enumerate(_DITHER):
        pairs, shown = luma.view(np.int32)[row::2], []
        for samples, dither in zip((pairs & 0xFFFF, pairs >> 16), dithers, strict=True):
            level = grey_curve.take(samples + peak, mode="clip")
            level *= gain
            level += 16 + dither
            shown.append(np.minimum(level.astype(np.int32), 235))
        target[0].view(np.uint16)[row::2] = shown[0] | shown[1] << 8
    return spread


def _edges(spread: NDArray[Any]) -> NDArray[Any]:
    """Return the numbers of the blocks in which colours meet; of too many, the sharpest."""
    found, most = np.flatnonzero(spread > EDGE_SPREAD), int(spread.size * MAX_EDGE_SHARE)
    if len(found) <= most:
        return found
    spreads = spread.take(found)
    return found[spreads > np.partition(spreads, -most - 1)[-most - 1]]


def _map_pixels(source: Planes, target: Planes, blocks: NDArray[Any], transfer: int) -> None:
    """Map each pixel of these blocks by its own colour."""
    rows, columns = np.divmod(blocks, target[1].shape[1])
    pairs = (2 * rows + np.array([[0], [1]]), columns)
    samples = np.array([plane.view(np.int32)[pairs] for plane in source]).view(np.uint16)
    codes = _codes_of(samples.reshape(3, -1).astype(np.float32))
    levels = _times(_TO_LEVELS, shown_colours(codes, transfer)).reshape(samples.shape)
    target[0].view(np.uint16)[pairs] = (levels[0] + 16.5).astype(np.uint8).view(np.uint16)
    # A block's colour is sited on its left column.
    colour = levels[1:, 0] + levels[1:, 1]
    colour = colour[:, ::2] * 0.375 + colour[:, 1::2] * 0.125 + 128.5
    target[1][rows, columns], target[2][rows, columns] = colour


def _codes_of(samples: Floats) -> NDArray[Any]:
    return _times(_TO_CODES, samples - _ZEROS).astype(np.intp)


def _times(matrix: Floats, rows: Floats) -> Floats:
    # The operator @ would start BLAS's threads, which spin while they wait.
    return np.einsum("ij,jk->ik", matrix, rows)


@cache
def _grey_curve(transfer: int) -> Floats:
    """Return the SDR signal of grey for each 10-bit level. It is never zero, as it divides."""
    codes = np.tile((np.arange(1024) - 64) * MAX_CODE // 876, (3, 1))
    return np.maximum(shown_colours(codes, transfer)[1], 1 / 255)


@cache
def _light_by_code(transfer: int) -> Floats:
    """Return BT.2100's curve: for PQ in shares of reference white, for HLG as scene light."""
    signal = np.linspace(0, 1, MAX_CODE + 1)
    if transfer == ColorTrc.ARIB_STD_B67:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, upper).astype(np.float32)
    power = signal ** (32 / 2523)
    ratio = np.maximum(power - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * power)
    return (10_000 / REFERENCE_WHITE_NITS * ratio ** (8192 / 1305)).astype(np.float32)


@cache
def _signal_by_root(gamma: float) -> Floats:
    return np.linspace(0, 1, MAX_CODE + 1, dtype=np.float32) ** (2 / gamma)
