"""Pictures and subtitle files."""

import re
from typing import BinaryIO

from ister.media.facts import Facts, StreamFacts, UnreadableError
from ister.media.streams import check_size, read_whole, size_of

# Room for the first cues of most files.
_SUBTITLE_HEAD_BYTES = 2048
VOBSUB_INDEX, VOBSUB_PICTURES = "idx", "vobsub"
_MPEG_PACK = b"\0\0\x01\xba"
_VOBSUB_TRACK = re.compile(r"^id: ?([\w-]{0,8}), ?index: ?(\d\d?)", re.MULTILINE)
_MAX_VOBSUB_TRACKS = 32  # As on a DVD.


def read_picture(stream: BinaryIO) -> Facts:
    from ister.media.pictures import measure_picture

    format, width, height = measure_picture(stream)
    return Facts(format=format, width=width, height=height)


def read_subtitles(stream: BinaryIO) -> Facts:
    from ister.media.subtitles import MAX_SUBTITLE_BYTES, parse_subtitles

    head = stream.read(_SUBTITLE_HEAD_BYTES)
    if head.startswith(_MPEG_PACK):
        return Facts(format=VOBSUB_PICTURES)
    check_size(size_of(stream), MAX_SUBTITLE_BYTES, "The subtitle file")
    try:
        return Facts(format=parse_subtitles(head).format)
    except UnreadableError:
        stream.seek(0)
        return Facts(format=parse_subtitles(stream.read()).format)


def read_text(stream: BinaryIO) -> Facts:
    """Read a .txt file beside a video. Without a format, it holds notes and not subtitles."""
    try:
        return read_subtitles(stream)
    except UnreadableError:
        return Facts()


def read_pgs(stream: BinaryIO) -> Facts:
    if stream.read(2) != b"PG":
        raise UnreadableError("The file holds no Blu-ray subtitles. Extract them again.")
    return Facts(format="sup", streams=(StreamFacts(0, "subtitle", "hdmv_pgs_subtitle"),))


def read_vobsub_index(stream: BinaryIO) -> Facts:
    """List the languages of an .idx file that have cues."""
    from ister.media.languages import language_code
    from ister.media.subtitles import MAX_SUBTITLE_BYTES
    from ister.media.text import decode_text, unix_lines

    text = decode_text(read_whole(stream, MAX_SUBTITLE_BYTES, "The subtitle file"))
    _, *parts = _VOBSUB_TRACK.split(unix_lines(text))
    streams = tuple(
        StreamFacts(int(index), "subtitle", "dvd_subtitle", language_code(language))
        for language, index, cues in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        if "timestamp:" in cues
    )
    if not streams:
        raise UnreadableError("The file lists no DVD subtitles. Extract them again.")
    return Facts(format=VOBSUB_INDEX, streams=streams[:_MAX_VOBSUB_TRACKS])
