"""Black bars are found, and picture is never cut."""

import io
from dataclasses import astuple

import numpy as np
import pytest

from ister.media.facts import UnreadableError
from scanning.analysis.frames import examine_frames
from tests.support.films import film, scene

WHOLE = (0, 0, 320, 180)
LETTERBOX = (0, 22, 320, 136)
PILLARBOX = (40, 0, 240, 180)
WINDOWBOX = (40, 22, 240, 136)
BLACK = scene(level=0)


def crop_of(data):
    return astuple(examine_frames(io.BytesIO(data)).crop)


def with_text(pixels, y):
    pixels[y : y + 6, 120:200:8] = 255
    return pixels


def shaded(pixels, start, stop):
    """Let the light come up gradually between two rows."""
    light = np.interp(np.arange(180), (start, stop), (0, 1))
    return (pixels * light[:, None, None]).astype("uint8")


SCENES = {
    "no bars": ([scene()], WHOLE),
    "letterbox": ([scene(LETTERBOX)], LETTERBOX),
    "pillarbox": ([scene(PILLARBOX)], PILLARBOX),
    "both": ([scene(WINDOWBOX)], WINDOWBOX),
    "upright video": ([scene((110, 0, 100, 180))], (110, 0, 100, 180)),
    "bars off centre": ([scene((0, 16, 320, 136))], (0, 16, 320, 136)),
    "grey bars from tape": ([scene(LETTERBOX, around=6)], LETTERBOX),
    "dim picture": ([scene(LETTERBOX, 14)], LETTERBOX),
    "fades do not count": ([BLACK, scene(level=4), scene(LETTERBOX), BLACK], LETTERBOX),
    "all black": ([BLACK] * 2, WHOLE),
    "mostly dark": ([scene((90, 50, 140, 80))] * 20 + [scene(LETTERBOX)], LETTERBOX),
    "a lamp in the dark": ([scene((130, 70, 60, 40))], WHOLE),
    "a subject in a dim room": ([scene(WINDOWBOX, around=6)], WHOLE),
    "night sky over lit ground": ([scene((0, 70, 320, 110))], WHOLE),
    "a vignette": ([shaded(scene(level=200), 20, 60)], WHOLE),
    "a dark top inside the bars": ([shaded(scene(LETTERBOX), 45, 90)], LETTERBOX),
    "one scene opens up": ([scene(LETTERBOX)] * 30 + [scene()] + [scene(LETTERBOX)] * 9, WHOLE),
    "wide and narrow scenes": ([scene(LETTERBOX), scene(PILLARBOX)], WHOLE),
    "the taller of two ratios": ([scene(LETTERBOX), scene((0, 10, 320, 160))], (0, 10, 320, 160)),
    "burnt-in subtitles stay": ([with_text(scene(LETTERBOX), 166)], (0, 22, 320, 158)),
}


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv420p10le"])
@pytest.mark.parametrize(("scenes", "expected"), SCENES.values(), ids=SCENES)
def test_scenes(scenes, expected, pix_fmt):
    assert crop_of(film(scenes, pix_fmt=pix_fmt)) == expected


ENCODINGS = {
    "mp4 with b-frames": {"format": "mp4", "gop_size": 10},
    "transport stream": {"format": "mpegts", "gop_size": 10},
    "one keyframe": {"format": "mpegts", "gop_size": 250},
    "program stream": {"format": "mpeg", "codec": "mpeg2video", "gop_size": 10},
    "coarse avi": {"format": "avi", "codec": "mpeg4", "qmin": 20, "gop_size": 10},
    "flash": {"format": "flv", "gop_size": 10},
    "no stated length": {"live": True, "gop_size": 10},
    "full range": {"color_range": 2},
    "rgb": {"codec": "libx264rgb", "pix_fmt": "rgb24"},
}


@pytest.mark.parametrize("encoding", ENCODINGS.values(), ids=ENCODINGS)
def test_encodings(encoding):
    data = film([scene(LETTERBOX, 200)] * 30, rate=25, **encoding)
    assert crop_of(data) == pytest.approx(LETTERBOX, abs=4)


def test_a_clip_whose_only_keyframe_is_black():
    assert crop_of(film([BLACK] + [scene(LETTERBOX)] * 9, gop_size=250)) == LETTERBOX


def test_a_cut_off_file_is_judged_by_what_is_there():
    data = film([scene(LETTERBOX)] * 20)
    assert crop_of(data[: len(data) // 2]) == LETTERBOX


def test_a_file_without_frames_is_bad_content():
    data = film([scene()] * 2, format="mp4")
    start, end = data.index(b"mdat") + 4, data.index(b"moov") - 4
    with pytest.raises(UnreadableError):
        crop_of(data[:start] + bytes(end - start) + data[end:])


def test_an_outage_is_not_bad_content():
    class Failing(io.BytesIO):
        def read(self, size=-1):
            if 50_000 < self.tell() < 100_000:
                raise OSError("the disk is gone")
            return super().read(min(size, 4096))

    with pytest.raises(OSError, match="the disk is gone"):
        examine_frames(Failing(film([scene(LETTERBOX)] * 80)))
