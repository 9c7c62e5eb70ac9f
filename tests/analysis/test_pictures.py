"""Pictures of every make come out upright and in the right colours."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from ister.media.facts import UnreadableError
from ister.media.pictures import check_picture, decode_picture, encode_picture

ORANGE = (230, 120, 30)
SIZE = (64, 48)


def scale_picture(data, max_width=None, max_height=None, encoding="jpeg"):
    pixels = decode_picture(data, max_width, max_height, keep_alpha=encoding == "png")
    return encode_picture(pixels, encoding)


def saved(image, format, **options):
    output = io.BytesIO()
    image.save(output, format, **options)
    return output.getvalue()


def plain(mode="RGB"):
    return Image.new("RGB", SIZE, ORANGE).convert(mode)


def profile(space):
    return ImageCms.ImageCmsProfile(ImageCms.createProfile(space)).tobytes()


def profile_with_red_and_blue_swapped():
    return profile("sRGB").replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?X", b"bX")


def ycck():
    """Store the inks as YCbCr and K, and say so in the Adobe marker."""
    inks = Image.new("RGB", SIZE, tuple(255 - value for value in ORANGE)).convert("YCbCr")
    bands = [ImageOps.invert(band) for band in inks.split()]  # Pillow inverts on saving.
    data = bytearray(saved(Image.merge("CMYK", [*bands, Image.new("L", SIZE)]), "JPEG"))
    data[data.index(b"Adobe") + 11] = 2
    return bytes(data)


def png_claiming(width, height):
    data = saved(plain(), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


CMYK_PROFILE = profile("sRGB").replace(b"RGB ", b"CMYK", 1)
COLOURS = {
    "jpeg": (saved(plain(), "JPEG"), ORANGE),
    "webp": (saved(plain(), "WEBP"), ORANGE),
    "bmp": (saved(plain(), "BMP"), ORANGE),
    "palette": (saved(plain().quantize(), "GIF"), ORANGE),
    "cmyk": (saved(plain("CMYK"), "JPEG"), ORANGE),
    "ycck": (ycck(), ORANGE),
    "cmyk profile on rgb": (saved(plain(), "JPEG", icc_profile=CMYK_PROFILE), ORANGE),
    "rgb profile on cmyk": (saved(plain("CMYK"), "JPEG", icc_profile=profile("sRGB")), ORANGE),
    "lab profile on rgb": (saved(plain(), "JPEG", icc_profile=profile("LAB")), ORANGE),
    "rgb profile on grey": (saved(plain("L"), "JPEG", icc_profile=profile("sRGB")), (143,) * 3),
    "damaged profile": (saved(plain(), "JPEG", icc_profile=b"nonsense"), ORANGE),
    "damaged exif": (saved(plain(), "PNG", exif=b"Exif\0\0nonsense"), ORANGE),
    "a fitting profile is applied": (
        saved(plain(), "PNG", icc_profile=profile_with_red_and_blue_swapped()),
        ORANGE[::-1],
    ),
    "hidden colour stays hidden": (saved(Image.new("RGBA", SIZE, (9, 0, 0, 0)), "PNG"), (255,) * 3),
    "half transparent": (saved(Image.new("LA", SIZE, (0, 128)), "PNG"), (127,) * 3),
    "colour key": (saved(plain(), "PNG", transparency=ORANGE), (255,) * 3),
    "16-bit png": (saved(Image.new("I;16", SIZE, 100 * 257), "PNG"), (100,) * 3),
    "16-bit tiff": (saved(Image.new("I;16B", SIZE, 100 * 257), "TIFF"), (100,) * 3),
    "1 bit": (saved(Image.new("1", SIZE, 1), "PNG"), (255,) * 3),
}


@pytest.mark.parametrize(("data", "colour"), COLOURS.values(), ids=COLOURS)
def test_colours(data, colour):
    pixels = decode_picture(data, 16, 16)
    assert (pixels.mode, pixels.size) == ("RGB", (16, 12))
    assert pixels.getpixel((8, 6)) == pytest.approx(colour, abs=4)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(orientation, format):
    image = plain()
    image.paste("blue", (0, 0, 32, 24))
    exif = image.getexif()
    exif[274] = orientation
    expected = ImageOps.exif_transpose(image)
    expected.thumbnail((24, 100))
    pixels = decode_picture(saved(image, format, exif=exif), 24)
    assert pixels.size == expected.size
    assert np.abs(np.asarray(pixels, float) - np.asarray(expected)).mean() < 8


def test_scaling_never_enlarges_and_only_png_keeps_alpha():
    data = saved(Image.new("RGBA", SIZE, (*ORANGE, 100)), "PNG")
    jpeg, png = scale_picture(data, 640, 480), scale_picture(data, None, 24, "png")
    assert check_picture(jpeg.data) == jpeg
    assert (jpeg.mime_type, jpeg.width, jpeg.height) == ("image/jpeg", *SIZE)
    assert (png.mime_type, png.width, png.height) == ("image/png", 32, 24)
    assert Image.open(io.BytesIO(png.data)).getpixel((5, 5))[3] == 100


REFUSED = {
    "empty": (b"", "not a picture"),
    "html": (b"<html>Not found</html>", "not a picture"),
    "cut off": (saved(Image.effect_noise(SIZE, 50), "JPEG")[:-600], "damaged"),
    "just past the limit": (png_claiming(20_000, 10_001), "200 million"),
    "far past the limit": (png_claiming(90_000, 90_000), "200 million"),
}


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("function", [check_picture, scale_picture])
@pytest.mark.parametrize(("data", "message"), REFUSED.values(), ids=REFUSED)
def test_bad_content_is_refused(function, data, message):
    with pytest.raises(UnreadableError, match=message):
        function(data)


def test_only_web_formats_pass_the_check():
    with pytest.raises(UnreadableError, match="JPEG, PNG or WebP"):
        check_picture(saved(plain(), "BMP"))


def large_png():
    noise = np.random.default_rng(0).integers(0, 256, (8, 8, 4), "uint8")
    return saved(Image.fromarray(noise).resize((641, 400)).convert("RGB"), "PNG")


def turned_by_its_last_chunk(data):
    exif = Image.Exif()
    exif[274] = 6
    chunk = b"eXIf" + exif.tobytes()[6:]
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return data[:-12] + framed + data[-12:]


def test_a_png_is_turned_by_exif_after_its_pixels():
    assert decode_picture(turned_by_its_last_chunk(large_png())).size == (400, 641)


def test_a_damaged_avif_is_refused():
    data = saved(plain(), "AVIF")
    with pytest.raises(UnreadableError, match="damaged"):
        decode_picture(data[: data.index(b"mdat") + 4].ljust(len(data), b"\0"))


def test_a_large_png_that_is_cut_short_is_refused():
    with pytest.raises(UnreadableError, match="damaged"):
        decode_picture(large_png()[:-2000])
