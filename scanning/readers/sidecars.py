"""Pictures and subtitle files."""

from typing import BinaryIO

from ister.media.facts import Facts, UnreadableError
from ister.media.streams import check_size, size_of

# Room for the first cues of most files.
_SUBTITLE_HEAD_BYTES = 2048


def read_picture(stream: BinaryIO) -> Facts:
    from ister.media.pictures import measure_picture

    format, width, height = measure_picture(stream)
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
