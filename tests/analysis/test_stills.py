"""A still shows the middle of its slice as a screen would."""

import io
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

from scanning.analysis.bars import Crop
from scanning.analysis.frames import Slice, examine_frames
from scanning.analysis.keyframes import open_video
from scanning.analysis.rendering import render_still
from tests.support.films import film, scene

RED, GREEN, BLUE, BLACK = (180, 30, 30), (30, 180, 30), (30, 30, 180), (0, 0, 0)


def pixels_of(picture):
    return np.asarray(Image.open(io.BytesIO(picture.data)))


def colour_of(picture):
    return pytest.approx(tuple(pixels_of(picture).mean(axis=(0, 1))), abs=6)


def stills_of(data, *slices):
    return examine_frames(io.BytesIO(data), slices or [Slice()]).stills


def still_at(stream, position_ms):
    with open_video(stream) as video:
        whole = Crop(0, 0, video.width, video.height)
        return render_still(video.frame_at(position_ms), video.pixel_aspect, whole)


def scenes(*runs):
    return [pixels for colour, count in runs for pixels in [scene(level=colour)] * count]


@pytest.mark.parametrize("format", ["matroska", "mp4", "mpegts"])
@pytest.mark.parametrize("gop_size", [2, 250])
def test_the_middle_of_each_slice(format, gop_size):
    data = film(scenes((RED, 8), (GREEN, 8), (BLUE, 8)), format=format, gop_size=gop_size)
    assert colour_of(stills_of(data)[0]) == GREEN
    first, last = stills_of(data, Slice(0, 8000), Slice(16_000, 8000))
    assert (colour_of(first), colour_of(last)) == (RED, BLUE)
    assert colour_of(still_at(io.BytesIO(data), 7000)) == RED
    assert colour_of(still_at(io.BytesIO(data), 8000)) == GREEN


def test_a_black_middle_gives_way_to_the_nearest_picture():
    data = film(scenes((RED, 6), (BLACK, 6), (GREEN, 2), (BLUE, 6)))
    assert colour_of(stills_of(data)[0]) == GREEN


def test_a_dark_film_gets_its_brightest_frame_and_a_black_one_none():
    assert colour_of(stills_of(film(scenes((12, 7), (22, 3))))[0]) == (22, 22, 22)
    assert stills_of(film(scenes((0, 3)))) == (None,)


SHAPES = {
    "bars are left out": (scene((0, 22, 320, 136)), {}, (320, 136)),
    "anamorphic": (scene(), {"sample_aspect_ratio": Fraction(4, 3)}, (427, 180)),
    "filmed upright": (scene(), {"format": "mp4", "rotation": 90}, (180, 320)),
    "large": (scene((0, 0, 2560, 144), size=(2560, 144)), {}, (1920, 108)),
}


@pytest.mark.parametrize(("pixels", "options", "size"), SHAPES.values(), ids=SHAPES)
def test_shape(pixels, options, size):
    (still,) = stills_of(film([pixels], **options))
    assert pixels_of(still).shape[1::-1] == size


def test_rotation_is_counterclockwise():
    pixels = scene(level=RED)
    pixels[:, 160:] = BLUE
    (still,) = stills_of(film([pixels], format="mp4", rotation=90))
    assert tuple(pixels_of(still)[20, 90]) == pytest.approx(BLUE, abs=6)


@pytest.mark.parametrize(("transfer", "white"), [(16, 148), (18, 191)], ids=["pq", "hlg"])
def test_hdr_white_is_not_grey(transfer, white):
    pixels = np.full((48, 64, 3), white, "uint8")
    (still,) = stills_of(film([pixels], pix_fmt="yuv420p10le", color_trc=transfer))
    assert colour_of(still) == (230, 230, 230)
