"""What a file holds, as far as streaming cares, and the renditions that follow from it."""

from dataclasses import dataclass

from msgspec import Struct
from msgspec.structs import replace

from ister.errors import NotFoundError
from ister.streaming.hls.timeline import WHOLE, Span

COPY = "copy"
AUDIO_QUALITY = "192k"
AAC_CODEC_TAG = "mp4a.40.2"


class Picture(Struct, frozen=True):
    index: int
    # As shown: after rotation, with square pixels.
    width: int
    height: int
    stored_size: tuple[int, int]
    frame_rate: float
    copyable: bool
    codec_tag: str | None  # RFC 6381's name, where it is known.


class Sound(Struct, frozen=True):
    index: int
    channels: int
    end_s: float
    copyable: bool
    codec_tag: str | None
    language: str | None
    title: str | None
    default: bool
    codec: str = ""  # FFmpeg's name for it.

    def is_copied_in(self, quality: str) -> bool:
        return quality == COPY and self.copyable


class Outline(Struct, frozen=True):
    duration_s: float
    # Whether data was seen at the end, rather than promised by a header.
    end_was_seen: bool
    bit_rate: int
    picture: Picture | None
    sounds: tuple[Sound, ...]
    span: Span = WHOLE

    def within(self, span: Span) -> "Outline":
        """Return the outline of a stretch of the file."""
        if span == WHOLE:
            return self
        length_s = min(self.duration_s - span.start_s, span.length_s or self.duration_s)
        if length_s <= 0:
            raise NotFoundError("The file ends before this track or chapter begins.")
        picture = self.picture
        if picture is not None and span.start_s:
            picture = replace(picture, copyable=False)  # A copy can start only on a keyframe.
        sounds = tuple(
            replace(sound, end_s=min(length_s, sound.end_s - span.start_s))
            if sound.end_s > span.start_s
            else replace(sound, copyable=False)
            for sound in self.sounds
        )
        return replace(self, duration_s=length_s, picture=picture, sounds=sounds, span=span)


@dataclass(frozen=True, slots=True)
class VideoQuality:
    max_width: int
    max_height: int
    max_bit_rate: int
    crf: int

    def size_for(self, picture: Picture) -> tuple[int, int]:
        """Fit the picture into this quality's frame, never enlarging it."""
        scale = min(1, self.max_width / picture.width, self.max_height / picture.height)
        return _even(picture.width * scale), _even(picture.height * scale)


# "copy" is encoded only when a transport stream cannot carry the original.
VIDEO_QUALITIES = {
    COPY: VideoQuality(1920, 1080, 12_000_000, crf=20),
    "720p": VideoQuality(1280, 720, 4_000_000, crf=23),
    "480p": VideoQuality(854, 480, 1_500_000, crf=23),
}


@dataclass(frozen=True, slots=True)
class AudioQuality:
    layout: str
    channels: int
    bit_rate: int


def audio_quality(sound: Sound, quality: str) -> AudioQuality:
    if quality != COPY:
        return AudioQuality("stereo", 2, 192_000)
    if sound.channels >= 6:
        return AudioQuality("5.1", 6, 640_000)
    return AudioQuality("stereo", 2, 320_000)


def _even(length: float) -> int:
    return max(2, round(length / 2) * 2)
