"""The jobs that a child process can do, and the names of the files that they leave.

A task runs in steps. A step of a track is one segment; any other task is a single step.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import Enum
from typing import BinaryIO

from ister.storage.source import Source
from ister.streaming.hls.outline import (
    HEADER_EXTENSIONS,
    SEGMENT_EXTENSIONS,
    TS,
    Outline,
    Rendition,
    Sound,
)
from ister.streaming.hls.timeline import WHOLE, SegmentPlan, Span

Opener = Callable[[], AbstractContextManager[BinaryIO]]

OUTLINE_NAME = "outline-6.json"
KEYFRAMES_NAME = "keyframes.json"
STRETCH_NAME = "stretch"

_LOSSLESS = ("flac", "alac", "ape", "wavpack", "tta", "wmalossless", "pcm_")
_OWN_FORMATS = {"aac": "ipod", "mp3": "mp3", "opus": "ogg", "vorbis": "ogg"}
_EXTENSIONS = {"ipod": "m4a", "matroska": "mka"}


class NotReadyError(Exception):
    """A part cannot be had now, but asking again later may succeed."""


class Lane(Enum):
    """Each lane has its own limit, so that music never waits for a film to be encoded."""

    VIDEO_ENCODING = "video encoding"
    LIGHT = "light"
    WHOLE_FILE = "whole file"


@dataclass(frozen=True, slots=True)
class ReadOutline:
    pass


@dataclass(frozen=True, slots=True)
class PlanKeyframes:
    index: int
    duration_s: float
    span: Span = WHOLE


@dataclass(frozen=True, slots=True)
class ExtractTexts:
    pass


@dataclass(frozen=True, slots=True)
class BitmapFile:
    """Bitmap subtitles beside the video. The job's file is their .sup or .sub."""

    index: int  # Among the languages of the .idx.
    idx: Source | None


@dataclass(frozen=True, slots=True)
class DrawSprites:
    index: int
    stem: str
    video_size: tuple[int, int]
    file: BitmapFile | None = None


@dataclass(frozen=True, slots=True)
class CutStretch:
    outline: Outline

    @property
    def format(self) -> str:
        """FFmpeg's name for the container that the stretch is written in."""
        if self.outline.picture is not None:
            return "matroska"
        return cut_format(self.outline.sounds[0].codec)

    @property
    def extension(self) -> str:
        return "mkv" if self.outline.picture else cut_extension(self.format)


def cut_format(codec: str) -> str:
    """Return the container for a stretch of sound."""
    return "flac" if codec.startswith(_LOSSLESS) else _OWN_FORMATS.get(codec, "matroska")


def cut_extension(format: str) -> str:
    return _EXTENSIONS.get(format, format)


@dataclass(frozen=True, slots=True)
class Burn:
    """Bitmap subtitles to draw into the picture: a stream of the video, or a file beside it."""

    stream_id: str
    index: int
    file: BitmapFile | None = None
    opener: Opener | None = None


@dataclass(frozen=True, slots=True)
class VideoTrack:
    outline: Outline
    quality: str
    plan: SegmentPlan
    container: str = TS
    burn: Burn | None = None

    @property
    def rendition(self) -> Rendition:
        return Rendition(self.quality, self.container, self.burn.stream_id if self.burn else None)

    @property
    def is_copied(self) -> bool:
        picture = self.outline.picture
        return picture is not None and picture.is_copied_in(self.rendition)

    @property
    def label(self) -> str:
        return f"video_{self.rendition.name}"

    def segment_name(self, number: int) -> str:
        return f"seg_{self.label}_{number:05}.{SEGMENT_EXTENSIONS[self.container]}"


@dataclass(frozen=True, slots=True)
class AudioTrack:
    outline: Outline
    sound: Sound
    quality: str
    plan: SegmentPlan
    container: str = TS

    @property
    def is_copied(self) -> bool:
        return self.sound.is_copied_in(Rendition(self.quality, self.container))

    @property
    def label(self) -> str:
        return f"audio_{self.sound.index}_{Rendition(self.quality, self.container).name}"

    def segment_name(self, number: int) -> str:
        return f"seg_{self.label}_{number:05}.{SEGMENT_EXTENSIONS[self.container]}"


@dataclass(frozen=True, slots=True)
class WriteHeader:
    """The start of the file that a track's segments continue, unless they are transport streams."""

    track: VideoTrack | AudioTrack

    @property
    def name(self) -> str:
        return f"init_{self.track.label}.{HEADER_EXTENSIONS[self.track.container]}"


@dataclass(frozen=True, slots=True)
class TextTrack:
    clock_index: int  # A picture or sound stream.
    index: int
    stream_id: str
    plan: SegmentPlan
    span: Span = WHOLE

    @property
    def label(self) -> str:
        return f"sub_{self.stream_id}"

    def segment_name(self, number: int) -> str:
        return f"seg_{self.label}_{number:05}.vtt"


Track = VideoTrack | AudioTrack | TextTrack
Task = Track | WriteHeader | ReadOutline | PlanKeyframes | ExtractTexts | DrawSprites | CutStretch


def lane_of(task: Task) -> Lane:
    if isinstance(task, VideoTrack) and not task.is_copied:
        return Lane.VIDEO_ENCODING
    return (
        Lane.WHOLE_FILE if isinstance(task, ExtractTexts | DrawSprites | CutStretch) else Lane.LIGHT
    )


def extracted_name(index: int) -> str:
    return f"text-2_{index}.json"
