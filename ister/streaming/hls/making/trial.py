"""A short encode that is decoded again, to see whether an encoder works and how fast."""

import time

import av
import numpy as np
from av import VideoFrame
from numpy.typing import NDArray

from ister.streaming.hls.h264 import H264Encoder
from ister.streaming.hls.making.transport import CLOCK, CLOCK_HZ
from ister.streaming.hls.making.video import encoded
from ister.streaming.hls.outline import VideoQuality

# Neither side is a multiple of 16, which some devices pad wrongly.
WIDTH, HEIGHT = 854, 356
FRAMES, FRAME_RATE = 12, 24
# The mean error of a plane, in 8-bit levels. Swapped planes or shifted rows give far more.
MAX_ERROR = 6

_QUALITY = VideoQuality(WIDTH, HEIGHT, 4_000_000, crf=23)


def try_encoder(encoder: H264Encoder) -> float | str | None:
    """Return the pixels encoded per CPU second, or why it failed, or None if PyAV lacks it."""
    if encoder.codec not in av.codecs_available:
        return None
    pictures = [_picture(number) for number in range(FRAMES)]
    frames = [VideoFrame.from_ndarray(picture, format="yuv420p") for picture in pictures]
    times = [number * CLOCK_HZ // FRAME_RATE for number in range(FRAMES)]
    for frame, pts in zip(frames, times, strict=True):
        frame.pts, frame.time_base = pts, CLOCK
    began_s = time.process_time()
    try:
        with encoded(frames, encoder, (WIDTH, HEIGHT), FRAME_RATE, _QUALITY) as (_, packets):
            spent_s = time.process_time() - began_s
    except (av.FFmpegError, ValueError):
        return "no device or driver answers"
    decoder = av.CodecContext.create("h264", "r")
    try:
        decoded = [frame for packet in (*packets, None) for frame in decoder.decode(packet)]
    except av.FFmpegError:
        decoded = []
    if [frame.pts for frame in decoded] != times or not all(map(_is_alike, decoded, pictures)):
        return "its pictures came out wrong"
    return WIDTH * HEIGHT * FRAMES / spent_s


def _picture(number: int) -> NDArray[np.uint8]:
    """Return moving waves with grain, which cost an encoder about as much as a film does."""
    down, across = np.ogrid[:HEIGHT, :WIDTH]
    grain = np.random.default_rng(number).integers(-3, 4, (HEIGHT, WIDTH))
    luma = 125 + 45 * np.sin((across + 3 * number) / 9) + 45 * np.sin((down - number) / 7) + grain
    blue = 100 + 20 * np.sin(across[:, ::2] / 40) + 0 * down[::2]
    planes = [plane.astype(np.uint8).ravel() for plane in (luma, blue, 256 - blue)]
    return np.concatenate(planes).reshape(-1, WIDTH)


def _is_alike(frame: VideoFrame, picture: NDArray[np.uint8]) -> bool:
    if (frame.width, frame.height) != (WIDTH, HEIGHT):
        return False
    error = np.abs(frame.to_ndarray(format="yuv420p").astype(int) - picture)
    return bool(max(error[:HEIGHT].mean(), error[HEIGHT:].mean()) <= MAX_ERROR)
