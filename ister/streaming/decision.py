"""The least work that lets a client play a file. Pure: every interface asks here."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum

from ister.media.hdr import DOLBY_VISION


class Method(IntEnum):
    """In order of cost."""

    FILE = 0
    REMUX = 1
    CONVERT_SOUND = 2  # Any picture is copied.
    ENCODE = 3


@dataclass(frozen=True, slots=True)
class Video:
    codec: str  # FFmpeg's name for it.
    width: int
    height: int
    bit_depth: int = 8
    hdr: str | None = None  # hdr10, hlg, or dolby-vision where nothing else can show it.
    copyable: bool = True  # Into segments that the client reads.


@dataclass(frozen=True, slots=True)
class Audio:
    codec: str
    channels: int
    copyable: bool = True


@dataclass(frozen=True, slots=True)
class Media:
    """A file, with the picture and the sound that would play."""

    container: str | None
    bit_rate: int
    video: Video | None
    audio: Audio | None


@dataclass(frozen=True, slots=True)
class Client:
    """What a client takes. None stands for anything."""

    containers: Collection[str] | None = ()  # Of files that it opens itself.
    video_codecs: Collection[str] | None = None  # "hevc" is 8 bits deep, "hevc-10" up to 10.
    audio_codecs: Collection[str] | None = None
    hdr: Collection[str] | None = None
    max_channels: int | None = None
    max_bit_rate: int | None = None
    max_width: int | None = None
    max_height: int | None = None

    def takes_video(self, video: Video) -> bool:
        names = [f"{video.codec}-{depth}" for depth in (10, 12) if depth >= video.bit_depth]
        names += [video.codec] * (video.bit_depth <= 8)
        return (
            any(_among(name, self.video_codecs) for name in names)
            and (video.hdr is None or _among(video.hdr, self.hdr))
            and self.takes_size(video.width, video.height)
        )

    def takes_audio(self, audio: Audio) -> bool:
        return _among(audio.codec, self.audio_codecs) and _within(audio.channels, self.max_channels)

    def takes_size(self, width: int, height: int) -> bool:
        return _within(width, self.max_width) and _within(height, self.max_height)

    def takes_bit_rate(self, bit_rate: int) -> bool:
        return _within(bit_rate, self.max_bit_rate)


def decide(media: Media, client: Client) -> Method:
    """Return the cheapest way to play `media` on `client`."""
    video, audio = media.video, media.audio
    fits = client.takes_bit_rate(media.bit_rate)
    takes_video = video is None or (fits and client.takes_video(video))
    takes_audio = audio is None or (fits and client.takes_audio(audio))
    if takes_video and takes_audio and _among(media.container, client.containers):
        return Method.FILE
    if video is not None and not (takes_video and video.copyable):
        return Method.ENCODE
    if audio is not None and not (takes_audio and audio.copyable):
        return Method.CONVERT_SOUND
    return Method.REMUX


def best_version(versions: Sequence[Media], client: Client) -> int:
    """Return the position of the best picture that plays without an encode.

    If every version needs one, the cheapest that still fills 1080p wins. The first wins a tie.
    """

    def merit(media: Media) -> tuple[bool, float, bool, int]:
        method, video = decide(media, client), media.video
        # Of the 16:9 frame that it fills, so that a cropped film is no worse than one with bars.
        lines = round(max(video.height, video.width * 9 / 16), -2) if video else 0
        is_hdr = bool(video and video.hdr)
        if method is Method.ENCODE and video and video.hdr == DOLBY_VISION:
            return False, -1, False, 0  # It cannot be converted.
        if method is Method.ENCODE:
            return False, lines if lines < 1080 else 1080 + 1 / lines, not is_hdr, 0
        return True, lines, is_hdr, -method

    return max(range(len(versions)), key=lambda position: merit(versions[position]))


def _among(name: str | None, names: Collection[str] | None) -> bool:
    return names is None or name in names


def _within(value: int, limit: int | None) -> bool:
    return limit is None or value <= limit
