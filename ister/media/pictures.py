"""The one place where picture bytes become upright sRGB pixels."""

import io
import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import BinaryIO, Literal

from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from ister.media.facts import UnreadableError
from ister.media.streams import decoding

MAX_PIXELS = 200_000_000
JPEG_QUALITY = 85
BACKGROUND = "white"
BLURHASH_SIDE = 32  # The encoder is pure Python, and takes time for each pixel.

# Pillow's own limit is lower than ours, and its warning would only repeat our refusal.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.simplefilter("ignore", Image.DecompressionBombWarning)

Encoding = Literal["jpeg", "png"]

_WEB_FORMATS = ("JPEG", "PNG", "WEBP")
# A list, because some of Pillow's other readers start outside programs.
_FORMATS = (*_WEB_FORMATS, "GIF", "BMP", "TIFF", "AVIF", "JPEG2000")
_HEIF_START = re.compile(rb"....ftyp(?:he[iv][cxms]|m[is]f1)", re.DOTALL)
_NOT_A_PICTURE = "This is not a picture that Ister reads; save it as JPEG, PNG or WebP."
_TOO_LARGE = f"The picture has more than {MAX_PIXELS // 10**6} million pixels; scale it down."
_UPRIGHT_BY_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)
# What Pillow's readers raise for damage; the one for AVIF raises RuntimeError.
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, IndexError, RuntimeError, struct.error)


@dataclass(frozen=True, slots=True)
class Picture:
    """Encoded bytes, with the size at which they are shown."""

    data: bytes
    format: str  # jpeg, png or webp.
    width: int
    height: int

    @property
    def mime_type(self) -> str:
        return f"image/{self.format}"

    @property
    def extension(self) -> str:
        return "jpg" if self.format == "jpeg" else self.format


def check_picture(data: bytes) -> Picture:
    """Accept only a JPEG, PNG or WebP that decodes to its end. The bytes stay as they are."""
    with _opened(io.BytesIO(data), _WEB_FORMATS) as image:
        picture = Picture(data, *_measure(image))
        image.draft(None, (1, 1))
        image.load()
    return picture


def measure_picture(stream: BinaryIO) -> tuple[str, int, int]:
    """Return the format, and the width and height as shown, from the header alone."""
    with decoding(stream, _NOT_A_PICTURE) as watched, _opened(watched, _FORMATS) as image:
        return _measure(image)


def encode_picture(pixels: Image.Image, encoding: Encoding = "jpeg") -> Picture:
    """Encode without metadata. A JPEG is baseline, which is all that some TVs show."""
    output = io.BytesIO()
    pixels.save(output, encoding, quality=JPEG_QUALITY, compress_level=3)
    return Picture(output.getvalue(), encoding, *pixels.size)


def decode_picture(
    data: bytes,
    max_width: int | None = None,
    max_height: int | None = None,
    *,
    keep_alpha: bool = False,
) -> Image.Image:
    """Return upright sRGB pixels within the bounds: RGB, or RGBA where alpha is kept."""
    with _opened(io.BytesIO(data), _FORMATS) as image:
        if image.format == "TIFF":
            image.load()  # Pillow turns a TIFF upright by itself while it loads.
        orientation = _orientation(image)
        if orientation in _SIDEWAYS_ORIENTATIONS:
            max_width, max_height = max_height, max_width
        size = fit_within(*image.size, max_width, max_height)
        drafted = image.draft(None, size)
        profile = image.info.get("icc_profile")
        pixels = _eight_bit(image).resize(
            size, Image.Resampling.BICUBIC, drafted[1] if drafted else None, reducing_gap=2.0
        )
        alpha = pixels.getchannel("A") if pixels.mode in ("LA", "RGBA") else None
        pixels = _srgb(pixels, profile)
    if alpha and keep_alpha:
        pixels.putalpha(alpha)
    elif alpha:
        pixels = Image.composite(pixels, Image.new("RGB", size, BACKGROUND), alpha)
    if orientation in _UPRIGHT_BY_ORIENTATION:
        pixels = pixels.transpose(_UPRIGHT_BY_ORIENTATION[orientation])
    pixels.info = {}
    return pixels


def blurhash_of(data: bytes) -> str:
    """Return the BlurHash, of 4 by 3 components, that players show while a picture loads."""
    import blurhash

    pixels = decode_picture(data, BLURHASH_SIDE, BLURHASH_SIDE)
    rows = memoryview(pixels.tobytes()).cast("B", (pixels.height, pixels.width, 3)).tolist()
    return blurhash.encode(rows, components_x=4, components_y=3)


def fit_within(
    width: int, height: int, max_width: int | None, max_height: int | None
) -> tuple[int, int]:
    """Return the largest size of the same shape within the bounds, never a larger one."""
    scale = min(1.0, (max_width or width) / width, (max_height or height) / height)
    return max(1, round(width * scale)), max(1, round(height * scale))


@contextmanager
def _opened(stream: BinaryIO, formats: tuple[str, ...]) -> Iterator[Image.Image]:
    if formats is _FORMATS and _HEIF_START.match(stream.read(12)):
        from pillow_heif import register_heif_opener  # Only now: few libraries hold any.

        register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
        formats = (*formats, "HEIF")
    try:
        with Image.open(stream, formats=formats) as image:
            if image.width * image.height > MAX_PIXELS:
                raise UnreadableError(_TOO_LARGE)
            yield image
    except Image.DecompressionBombError as error:
        raise UnreadableError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise UnreadableError(_NOT_A_PICTURE) from error
    except _DAMAGE as error:
        raise UnreadableError(f"The picture is damaged ({error}); replace it.") from error


def _measure(image: Image.Image) -> tuple[str, int, int]:
    # Cameras write MPO: a JPEG with further pictures appended.
    format = "jpeg" if image.format == "MPO" else str(image.format).lower()
    # Without EXIF in its header, Pillow would decode a whole PNG to look for it.
    if "exif" in image.info and _orientation(image) in _SIDEWAYS_ORIENTATIONS:
        return format, image.height, image.width
    return format, image.width, image.height


def _orientation(image: Image.Image) -> int:
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError, struct.error):
        return 1  # Damaged EXIF says nothing about the pixels.
    return orientation if isinstance(orientation, int) else 1


def _eight_bit(image: Image.Image) -> Image.Image:
    """Return the image as L, LA, RGB, RGBA or CMYK, the modes that scale properly."""
    if image.mode.startswith("I"):
        # Pillow's own conversion clips 16-bit grey to white.
        return image.convert("I").point(lambda value: value / 257 + 0.5).convert("L")
    if image.mode == "F":
        return image.point(lambda value: value * 255).convert("L")
    grey = image.mode in ("1", "L", "LA")
    if image.has_transparency_data:
        mode = "LA" if grey else "RGBA"
    else:
        mode = "L" if grey else "CMYK" if image.mode == "CMYK" else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _srgb(pixels: Image.Image, profile: bytes | None) -> Image.Image:
    opaque = pixels.convert(pixels.mode[:-1]) if pixels.mode in ("LA", "RGBA") else pixels
    transform = _transform_to_srgb(profile, opaque.mode) if profile else None
    return transform.apply(opaque) if transform else opaque.convert("RGB")


@lru_cache(maxsize=8)
def _transform_to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return None for a profile that is damaged or describes other channels than `mode`."""
    try:
        return ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,  # Lets threads share the transform.
        )
    except ImageCms.PyCMSError:
        return None
