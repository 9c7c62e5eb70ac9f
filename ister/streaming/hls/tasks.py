"""The jobs that a child process can do, and the names of the files that they leave.

A task runs in steps. A step of a track is one segment; any other task is a single step.
"""

from dataclasses import dataclass
from enum import Enum

from ister.streaming.hls.outline import COPY, Outline, Sound
from ister.streaming.hls.timeline import SegmentPlan

OUTLINE_NAME = "outline.json"
KEYFRAMES_NAME = "keyframes.json"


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


@dataclass(frozen=True, slots=True)
class ExtractTexts:
    pass


@dataclass(frozen=True, slots=True)
class DrawSprites:
    index: int
    stem: str
    video_size: tuple[int, int]


@dataclass(frozen=True, slots=True)
class VideoTrack:
    outline: Outline
    quality: str
    plan: SegmentPlan

    @property
    def is_copied(self) -> bool:
        picture = self.outline.picture
        return self.quality == COPY and picture is not None and picture.copyable

    @property
    def label(self) -> str:
        return f"video_{self.quality}"

    def segment_name(self, number: int) -> str:
        return f"seg_{self.label}_{number:05}.ts"


@dataclass(frozen=True, slots=True)
class AudioTrack:
    outline: Outline
    sound: Sound
    quality: str
    plan: SegmentPlan

    @property
    def label(self) -> str:
        return f"audio_{self.sound.index}_{self.quality}"

    def segment_name(self, number: int) -> str:
        return f"seg_{self.label}_{number:05}.ts"


@dataclass(frozen=True, slots=True)
class TextTrack:
    clock_index: int  # A picture or sound stream.
    index: int
    stream_id: str
    plan: SegmentPlan

    @property
    def label(self) -> str:
        return f"sub_{self.stream_id}"

    def segment_name(self, number: int) -> str:
        return f"seg_{self.label}_{number:05}.vtt"


Track = VideoTrack | AudioTrack | TextTrack
Task = Track | ReadOutline | PlanKeyframes | ExtractTexts | DrawSprites


def lane_of(task: Task) -> Lane:
    if isinstance(task, VideoTrack) and not task.is_copied:
        return Lane.VIDEO_ENCODING
    return Lane.WHOLE_FILE if isinstance(task, ExtractTexts | DrawSprites) else Lane.LIGHT


def extracted_name(index: int) -> str:
    return f"text_{index}.json"
