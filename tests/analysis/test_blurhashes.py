"""A BlurHash shows its picture's colours, upright."""

import io

import blurhash
import numpy as np
import pytest
from PIL import Image

from ister.media.pictures import blurhash_of


@pytest.mark.parametrize("size", [(1, 1), (23, 7), (5, 32)])
def test_a_small_picture_is_hashed_from_all_its_pixels(size):
    pixels = np.random.default_rng(0).integers(0, 256, (*size, 3), "uint8")
    output = io.BytesIO()
    Image.fromarray(pixels).save(output, "PNG")
    assert blurhash_of(output.getvalue()) == blurhash.encode(pixels.tolist(), 4, 3)


def test_a_large_turned_cmyk_picture_hashes_to_its_colours():
    image = Image.new("RGB", (1200, 800), (200, 40, 40))
    image.paste((40, 40, 200), (600, 0, 1200, 800))
    exif = image.getexif()
    exif[274] = 6
    output = io.BytesIO()
    image.convert("CMYK").save(output, "JPEG", exif=exif)
    upright = np.asarray(image.rotate(-90, expand=True).resize((21, 32)))
    expected = blurhash.decode(blurhash.encode(upright.tolist(), 4, 3), 8, 8)
    decoded = blurhash.decode(blurhash_of(output.getvalue()), 8, 8)
    assert np.abs(np.subtract(decoded, expected)).mean() < 3
