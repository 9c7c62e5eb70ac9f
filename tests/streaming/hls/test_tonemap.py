"""Tone mapping by blocks gives what mapping each pixel in RGB gives."""

import av
import numpy as np
import pytest

from ister.streaming.hls.making.tonemap import MAX_CODE, planes_of, shown_colours, to_sdr
from ister.streaming.hls.making.transport import CLOCK


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
def test_detail_in_colour_is_kept(transfer):
    random = np.random.default_rng(1)
    frame = av.VideoFrame(70, 102, "yuv420p10le")
    frame.color_trc, frame.time_base = transfer, CLOCK
    luma, blue, red = planes_of(frame, np.uint16)
    luma[:] = np.linspace(100, 760, 70) + random.integers(-12, 13, luma.shape)
    blue[:], red[:] = random.integers(472, 553, (2, *blue.shape))

    y = (luma - 64.0) / 876
    cb, cr = ((plane.repeat(2, 0).repeat(2, 1) - 512.0) / 896 for plane in (blue, red))
    r, b = y + 2 * (1 - 0.2627) * cr, y + 2 * (1 - 0.0593) * cb
    rgb = np.array([r, (y - 0.2627 * r - 0.0593 * b) / 0.678, b]).reshape(3, -1)
    shown = shown_colours((rgb * MAX_CODE).round().astype(int), transfer)
    expected = 16 + 219 * np.dot([0.2126, 0.7152, 0.0722], shown)

    error = planes_of(to_sdr(frame), np.uint8)[0].ravel() - expected
    assert abs(error.mean()) < 0.3
    assert np.sqrt((error**2).mean()) < 1
