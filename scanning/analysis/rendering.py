"""Turns a video frame into a JPEG that looks as the frame does on a screen."""

from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace
from numpy.typing import NDArray
from PIL import Image

from ister.media.hdr import BY_TRANSFER
from ister.media.pictures import Picture, encode_picture, fit_within
from ister.streaming.hls.making.tonemap import MAX_CODE, shown_colours
from scanning.analysis.bars import Crop

MAX_STILL_SIDE = 1920
MAX_SD_WIDTH = 1024
SRGB_GAMMA = 2.2
TONE_KNEE = 0.6
TONE_MAP_STRIPS = 32  # A whole frame in floats would take 100 MB.

_UNSPECIFIED_COLORSPACE = 2


def render_still(frame: av.VideoFrame, pixel_aspect: float, crop: Crop) -> Picture:
    """Return the frame with square pixels, upright, in sRGB and without its bars."""
    shown_width = round(frame.width * pixel_aspect)
    width, height = fit_within(shown_width, frame.height, MAX_STILL_SIDE, MAX_STILL_SIDE)
    is_hdr = frame.color_trc in BY_TRANSFER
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
    codes = pixels.reshape(-1, 3).T // (0x10000 // (MAX_CODE + 1))
    shown = shown_colours(codes, transfer, SRGB_GAMMA, TONE_KNEE)
    return (shown.T * 255 + 0.5).astype(np.uint8).reshape(pixels.shape)
