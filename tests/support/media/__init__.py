"""Makers of tiny real media files. Each makes the parent folders and returns the path.

Encoding happens once per format and length; a further file costs only its tags.
Chapters are (start in seconds, title) pairs, and each ends where the next begins.
"""

from tests.support.media.documents import (
    sfo_bytes,
    write_cbz,
    write_epub,
    write_pdf,
    write_sfo,
    write_zip,
)
from tests.support.media.files import picture_bytes, write_bytes, write_picture
from tests.support.media.recordings import (
    AUDIO_FORMATS,
    FRAME_RATE,
    TAG_NAMES,
    VIDEO_FORMATS,
    set_chapters,
    write_audio,
    write_video,
)

__all__ = [
    "AUDIO_FORMATS",
    "FRAME_RATE",
    "TAG_NAMES",
    "VIDEO_FORMATS",
    "picture_bytes",
    "set_chapters",
    "sfo_bytes",
    "write_audio",
    "write_bytes",
    "write_cbz",
    "write_epub",
    "write_pdf",
    "write_picture",
    "write_sfo",
    "write_video",
    "write_zip",
]
