"""What a file holds, as far as streaming cares, and the renditions that follow from it."""

from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ister.errors import NotFoundError
from ister.streaming.hls.timeline import WHOLE, Span

COPY = "copy"
AUDIO_QUALITY, SURROUND_QUALITY, LOW_AUDIO_QUALITY = "192k", "384k", "96k"
AAC_CODEC_TAG = "mp4a.40.2"

TS, FMP4, MKV = "ts", "fmp4", "mkv"
SEGMENT_EXTENSIONS = {TS: "ts", FMP4: "m4s", MKV: "mkv"}
HEADER_EXTENSIONS = {FMP4: "mp4", MKV: "mkv"}
# The containers of segments that hold each codec unchanged, the most widely played first.
_CONTAINERS = {
    codec: containers
    for codecs, containers in (
        ("h264 aac ac3 eac3", (TS, FMP4, MKV)),
        ("hevc", (FMP4, TS, MKV)),
        ("mpeg2video mp2 mp3 dts", (TS, MKV)),
        ("av1 vp9 flac alac opus", (FMP4, MKV)),
        ("vp8 mpeg4 vorbis truehd wavpack", (MKV,)),
        ("pcm_s16le pcm_s24le pcm_s32le pcm_f32le pcm_s16be pcm_s24be", (MKV,)),
    )
    for codec in codecs.split()
}


class Rendition(NamedTuple):
    quality: str
    container: str = TS
    burnt: str | None = None  # The id of the subtitle that is drawn into it.

    @property
    def name(self) -> str:
        name = self.quality if self.container == TS else f"{self.quality}_{self.container}"
        return f"{name}_burn{self.burnt}" if self.burnt else name


class _Copyable(Struct, frozen=True, kw_only=True):
    copyable: bool = True  # As far as its timing goes.
    codec: str = ""  # FFmpeg's name for it.
    codec_tag: str | None = None  # RFC 6381's name, where it is known.

    @property
    def containers(self) -> tuple[str, ...]:
        """The containers in which it can be served unchanged."""
        return _CONTAINERS.get(self.codec, ()) if self.copyable else ()

    def is_copied_in(self, rendition: Rendition) -> bool:
        is_plain = rendition.quality == COPY and not rendition.burnt
        return is_plain and rendition.container in self.containers


class Picture(_Copyable, frozen=True):
    index: int
    # As shown: after rotation, with square pixels.
    width: int
    height: int
    stored_size: tuple[int, int]
    frame_rate: float
    bit_depth: int = 8
    hdr: str | None = None  # A kind from ister.media.hdr.


class Label(Struct, frozen=True):
    """What tells a sound or a subtitle from the others."""

    language: str | None = None
    title: str | None = None
    variant: str | None = None  # A script or a region: "Hant", "BR".
    default: bool = False
    forced: bool = False
    sdh: bool = False


class Sound(_Copyable, frozen=True):
    index: int
    channels: int
    end_s: float
    label: Label = Label()
    sidecar_index: int | None = None  # Its index in a file of its own, if it lies in one.


class Outline(Struct, frozen=True):
    duration_s: float
    # Whether data was seen at the end, rather than promised by a header.
    end_was_seen: bool
    bit_rate: int
    picture: Picture | None
    sounds: tuple[Sound, ...]
    peak_bit_rate: int = 0  # Of the densest segment.
    span: Span = WHOLE
    origin_s: float = 0  # The file's own timestamp at its start.
    is_recording: bool = False  # TS or MPEG, in which players cannot seek exactly.

    @property
    def default_sound(self) -> Sound | None:
        marked = (sound for sound in self.sounds if sound.label.default)
        return next(marked, self.sounds[0] if self.sounds else None)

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
        span = replace(span, restarts=self.span.restarts)
        return replace(self, duration_s=length_s, picture=picture, sounds=sounds, span=span)


@dataclass(frozen=True, slots=True)
class VideoQuality:
    max_width: int
    max_height: int
    max_bit_rate: int  # Of any segment.
    crf: int

    @property
    def steady_bit_rate(self) -> int:
        """An encoder's limit. With a buffer of one second, a segment stays within the maximum."""
        return self.max_bit_rate * 4 // 5

    def holds(self, picture: Picture) -> bool:
        return picture.width <= self.max_width and picture.height <= self.max_height

    def size_for(self, picture: Picture) -> tuple[int, int]:
        """Fit the picture into this quality's frame, never enlarging it."""
        scale = min(1, self.max_width / picture.width, self.max_height / picture.height)
        return _even(picture.width * scale), _even(picture.height * scale)


# "copy" is encoded only when its container cannot carry the original.
VIDEO_QUALITIES = {
    COPY: VideoQuality(1920, 1080, 12_000_000, crf=20),
    "2160p": VideoQuality(3840, 2160, 30_000_000, crf=22),
    "1440p": VideoQuality(2560, 1440, 16_000_000, crf=22),
    "1080p": VideoQuality(1920, 1080, 9_000_000, crf=22),
    "720p": VideoQuality(1280, 720, 4_000_000, crf=23),
    "480p": VideoQuality(854, 480, 1_500_000, crf=23),
    "360p": VideoQuality(640, 360, 530_000, crf=24),
}


@dataclass(frozen=True, slots=True)
class AudioQuality:
    layout: str
    channels: int
    bit_rate: int


AUDIO_QUALITIES = {
    SURROUND_QUALITY: AudioQuality("5.1", 6, 384_000),
    AUDIO_QUALITY: AudioQuality("stereo", 2, 192_000),
    LOW_AUDIO_QUALITY: AudioQuality("stereo", 2, 96_000),
}


def audio_quality(sound: Sound, quality: str) -> AudioQuality:
    if quality != COPY:
        return AUDIO_QUALITIES[quality]
    if sound.channels >= 6:
        return AudioQuality("5.1", 6, 640_000)
    return AudioQuality("stereo", 2, 320_000)


def _even(length: float) -> int:
    return max(2, round(length / 2) * 2)
