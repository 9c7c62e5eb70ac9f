"""BlurHashes agree with the `blurhash` package."""

import io

import blurhash
import numpy as np
import pytest
from PIL import Image

from scanning.analysis.blurhashes import blurhash_of, encode_pixels


@pytest.mark.parametrize("seed", range(20))
def test_the_same_hash_as_the_package(seed):
    random = np.random.default_rng(seed)
    blots = Image.fromarray(random.integers(0, 256, (3, 3, 3), "uint8") >> seed % 6)
    pixels = np.asarray(blots.resize(random.integers(1, 24, 2).tolist()))
    assert encode_pixels(pixels) == blurhash.encode(pixels.tolist(), 4, 3)


def test_a_large_turned_cmyk_picture_hashes_to_its_colours():
    image = Image.new("RGB", (1200, 800), (200, 40, 40))
    image.paste((40, 40, 200), (600, 0, 1200, 800))
    exif = image.getexif()
    exif[274] = 6
    output = io.BytesIO()
    image.convert("CMYK").save(output, "JPEG", exif=exif)
    upright = np.asarray(image.rotate(-90, expand=True).resize((64, 96)))
    expected = blurhash.decode(blurhash.encode(upright.tolist(), 4, 3), 8, 8)
    decoded = blurhash.decode(blurhash_of(output.getvalue()), 8, 8)
    assert np.abs(np.subtract(decoded, expected)).mean() < 3
