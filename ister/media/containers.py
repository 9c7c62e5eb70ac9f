"""The one way that PyAV is opened, so that a decoder reads its stream and nothing else."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, BinaryIO, NoReturn

import av
from av.container import InputContainer
from av.stream import Disposition

from ister.media.audio_tags import without_foreign_id3
from ister.media.facts import UnreadableError
from ister.media.streams import Watching

# Formats that hold their media themselves. Lists such as hls, dash and concat name other files.
_FORMATS = (
    "matroska,mov,avi,mpeg,mpegts,mpegvideo,asf,flv,ogg,rm,wtv,mxf,dv,h264,hevc,m4v,"
    "mp3,flac,aac,loas,wav,w64,aiff,caf,ac3,eac3,dts,dtshd,truehd,ape,wv,mpc,mpc8,dsf,tta,amr,"
    "tak,shn,iff,au,oma,mlp,voc"
)
_CONFINED = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
# With no decoder allowed and next to nothing to probe, FFmpeg stops after the header.
HEADER_ONLY = {"codec_whitelist": "none", "probesize": "32", "max_probe_packets": "1"}
NOT_MEDIA = (
    "The content is not audio or video in a known format, or it is damaged or incomplete. "
    "Copy the file again, or replace it."
)


def _refuse(*_: object) -> NoReturn:
    raise UnreadableError(
        "The file points to other files or addresses instead of holding media. "
        "Replace it with the media itself."
    )


@contextmanager
def open_container(
    stream: BinaryIO,
    *,
    options: Mapping[str, str] | None = None,
    format: str | None = None,
    tag_encoding: str = "utf-8",
) -> Iterator[InputContainer]:
    """Open `stream` from its start for a `with` block, and leave the stream open afterwards.

    `options` are FFmpeg's demuxer options. A known `format` spares trying every demuxer, which is
    half the cost of opening. Also inside the block, bad content raises UnreadableError, and a
    failure of the stream raises the stream's own OSError.
    """
    stream.seek(0)
    with Watching(stream) as watched:
        # Without a file name, FFmpeg judges the format by content alone.
        media = watched if format else without_foreign_id3(watched)
        nameless = SimpleNamespace(read=media.read, seek=media.seek, tell=media.tell)
        try:
            with av.open(
                nameless,
                "r",
                format=format,
                container_options={**(options or {}), **_CONFINED},
                metadata_encoding=tag_encoding,
                metadata_errors="replace",
                io_open=_refuse,
            ) as container:
                yield container
        except av.FFmpegError as error:
            raise UnreadableError(NOT_MEDIA) from error


def origin_ms(container: InputContainer) -> int:
    """Return the timestamp that players show as 0:00. Broadcast recordings start hours in."""
    starts = [
        stream.start_time * stream.time_base
        for stream in (*container.streams.video, *container.streams.audio)
        if stream.start_time is not None and stream.time_base
    ]
    return max(0, round(min(starts, default=0) * 1000))


def format_of(container: InputContainer) -> str:
    return container.format.name.partition(",")[0]


def main_video(container: InputContainer) -> Any:
    """Return the first video stream that is not a cover, or None."""
    moving = (s for s in container.streams.video if Disposition.attached_pic not in s.disposition)
    return next(moving, None)
