"""Tone mapping by blocks gives what mapping each pixel in RGB gives."""

import av
import numpy as np
import pytest

from ister.streaming.hls.making.tonemap import MAX_CODE, planes_of, shown_colours, to_sdr
from ister.streaming.hls.making.transport import CLOCK


def luma_errors(transfer, luma, blue, red):
    frame = av.VideoFrame(*luma.shape[::-1], "yuv444p10le")
    frame.color_trc, frame.time_base = transfer, CLOCK
    planes = planes_of(frame, np.uint16)
    planes[0][:], planes[1][:], planes[2][:] = luma, blue, red

    y, cb, cr = (planes[0] - 64.0) / 876, (planes[1] - 512.0) / 896, (planes[2] - 512.0) / 896
    r, b = y + 2 * (1 - 0.2627) * cr, y + 2 * (1 - 0.0593) * cb
    rgb = np.array([r, (y - 0.2627 * r - 0.0593 * b) / 0.678, b]).reshape(3, -1)
    shown = shown_colours((rgb * MAX_CODE).round().astype(int), transfer)
    expected = 16 + 219 * np.dot([0.2126, 0.7152, 0.0722], shown)
    return planes_of(to_sdr(frame), np.uint8)[0].ravel() - expected


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
def test_detail_in_colour_is_kept(transfer):
    random = np.random.default_rng(1)
    luma = np.linspace(100, 760, 70) + random.integers(-12, 13, (102, 70))
    blue, red = random.integers(472, 553, (2, 51, 35)).repeat(2, 1).repeat(2, 2)
    error = luma_errors(transfer, luma, blue, red)
    assert abs(error.mean()) < 0.3
    assert np.sqrt((error**2).mean()) < 1


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
def test_strong_colours_that_meet_inside_a_block_keep_their_brightness(transfer):
    blue, red = np.array([[260, 660, 540], [400, 450, 600]])
    picture = np.tile(blue, (102, 70, 1))
    picture[31:71, 21:41] = red
    assert np.abs(luma_errors(transfer, *picture.transpose(2, 0, 1))).max() < 1.5
