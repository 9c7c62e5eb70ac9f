"""Pictures and subtitle files."""

from typing import BinaryIO

from ister.media.facts import Facts, UnreadableError
from ister.media.streams import check_size, size_of

# Room for the first cues of most files.
_SUBTITLE_HEAD_BYTES = 2048


def read_picture(stream: BinaryIO) -> Facts:
    from PIL import Image, UnidentifiedImageError

    from ister.media import pictures

    try:
        image = Image.open(stream, formats=pictures._FORMATS)
    except Image.DecompressionBombError as error:
        raise UnreadableError(pictures._TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise UnreadableError(
            "This is not a picture that Ister reads; save it as JPEG, PNG or WebP."
        ) from error
    width, height = image.size
    if width * height > pictures.MAX_PIXELS:
        raise UnreadableError(pictures._TOO_LARGE)
    # Without EXIF in its header, Pillow would decode a whole PNG to look for it.
    if "exif" in image.info and pictures._orientation(image) in pictures._SIDEWAYS_ORIENTATIONS:
        width, height = height, width
    format = "jpeg" if image.format == "MPO" else str(image.format).lower()
    return Facts(format=format, width=width, height=height)


def read_subtitles(stream: BinaryIO) -> Facts:
    from ister.media.subtitles import MAX_SUBTITLE_BYTES, check_not_pictures, parse_subtitles

    head = stream.read(_SUBTITLE_HEAD_BYTES)
    check_not_pictures(head)
    check_size(size_of(stream), MAX_SUBTITLE_BYTES, "The subtitle file")
    try:
        return Facts(format=parse_subtitles(head).format)
    except UnreadableError:
        return Facts(format=parse_subtitles(stream.read()).format)
