"""Turns a video frame into a JPEG that looks as the frame does on a screen."""

from functools import cache
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, ColorTrc
from numpy.typing import NDArray
from PIL import Image

from ister.media.pictures import Picture, encode_picture, fit_within
from scanning.analysis.bars import Crop

MAX_STILL_SIDE = 1920
MAX_SD_WIDTH = 1024
HDR_WHITE_NITS = 203
HDR_PEAK_NITS = 1000
TONE_KNEE = 0.6
TONE_MAP_STRIPS = 32  # A whole frame in floats would take 100 MB.

_UNSPECIFIED_COLORSPACE = 2
_BT2020_TO_SRGB = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    np.float32,
)


def render_still(frame: av.VideoFrame, pixel_aspect: float, crop: Crop) -> Picture:
    """Return the frame with square pixels, upright, in sRGB and without its bars."""
    shown_width = round(frame.width * pixel_aspect)
    width, height = fit_within(shown_width, frame.height, MAX_STILL_SIDE, MAX_STILL_SIDE)
    is_hdr = frame.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
    # Players take untagged HD for BT.709, where the scaler would assume BT.601.
    untagged_hd = frame.colorspace == _UNSPECIFIED_COLORSPACE and frame.width > MAX_SD_WIDTH
    pixels = frame.reformat(
        width,
        height,
        "rgb48le" if is_hdr else "rgb24",
        src_colorspace=Colorspace.ITU709 if untagged_hd else None,
        src_color_range=frame.color_range,
        dst_color_range=ColorRange.JPEG,
        interpolation="BICUBIC",
        threads=1,
    ).to_ndarray()
    if frame.interlaced_frame and height == frame.height:
        pixels = pixels[::2].repeat(2, axis=0)[:height]  # One field has no comb.
    if crop.x + crop.width <= frame.width and crop.y + crop.height <= frame.height:
        across, down = width / frame.width, height / frame.height
        pixels = pixels[
            round(crop.y * down) : round((crop.y + crop.height) * down),
            round(crop.x * across) : round((crop.x + crop.width) * across),
        ]
    if is_hdr:
        strips = np.array_split(pixels, TONE_MAP_STRIPS)
        pixels = np.concatenate([_tone_map(strip, frame.color_trc) for strip in strips])
    return encode_picture(Image.fromarray(pixels).rotate(frame.rotation, expand=True))


def _tone_map(pixels: NDArray[Any], transfer: int) -> NDArray[np.uint8]:
    light = np.maximum(_light_by_code(transfer)[pixels] @ _BT2020_TO_SRGB.T, 0)
    # Scaling the three channels alike keeps the hue of a highlight.
    peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2]).clip(TONE_KNEE)
    room, excess = 1 - TONE_KNEE, peak - TONE_KNEE
    light *= ((TONE_KNEE + room * excess / (room + excess)) / peak)[..., None]
    return (light ** (1 / 2.2) * 255 + 0.5).astype(np.uint8)


@cache
def _light_by_code(transfer: int) -> NDArray[np.float32]:
    """Return linear light, with white at 1, for each 16-bit code. The curves are BT.2100's."""
    signal = np.linspace(0, 1, 1 << 16)
    if transfer == ColorTrc.SMPTE2084:
        root = signal ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        nits = 10_000 * ratio ** (1 / 0.1593017578125)
    else:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = HDR_PEAK_NITS * np.where(signal <= 0.5, signal**2 / 3, upper) ** 1.2
    return (nits / HDR_WHITE_NITS).astype(np.float32)
