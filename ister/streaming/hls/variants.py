"""The variants that a client is offered, the best that plays smoothly first."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ister.media.facts import UnreadableError
from ister.media.hdr import DOLBY_VISION, ONLY_THE_ORIGINAL
from ister.streaming.decision import Audio, Client, Media, Method, Video, decide
from ister.streaming.hls.outline import (
    AUDIO_QUALITY,
    COPY,
    FMP4,
    LOW_AUDIO_QUALITY,
    MKV,
    SURROUND_QUALITY,
    TS,
    VIDEO_QUALITIES,
    Outline,
    Picture,
    Rendition,
    Sound,
    audio_quality,
)
from ister.streaming.hls.timeline import WHOLE

KeepsUp = Callable[[Picture, tuple[int, int]], bool]

# Before version 7.1, FFmpeg cannot seek in fragmented MP4, and so neither can mpv.
FFMPEG_CONTAINERS = (TS, MKV)
MPV_AGENTS = ("mpv", "libmpv")
_FFMPEG_AGENTS = ("Lavf/", *MPV_AGENTS)
# Sizes above this are offered only where the machine keeps up with them.
ALWAYS_OFFERED_HEIGHT = 1080
# What a transport stream adds: headers in every packet, and padding after every frame.
_VIDEO_OVERHEAD, _AUDIO_OVERHEAD, _BITS_PER_FRAME = 1.03, 1.1, 1500
_EVERYWHERE = ("aac", "mp3")


@dataclass(frozen=True, slots=True)
class Wishes:
    direct: bool = True
    transcode: bool = True
    subtitle_format: str = "webvtt"
    client: Client = field(default_factory=Client)
    containers: Sequence[str] = (TS, FMP4)  # Of segments. Every client takes TS.
    burn: str | None = None  # The id of bitmap subtitles to draw into the picture.

    @property
    def is_native(self) -> bool:
        """Whether this is mpv, which alone asks for SRT."""
        return self.subtitle_format == "srt"


@dataclass(frozen=True, slots=True)
class Variant:
    video: Rendition | None
    sounds: tuple[Rendition, ...]  # One for each sound of the outline.
    peak_bit_rate: int
    average_bit_rate: int | None = None


def usual_containers(user_agent: str, subtitle_format: str) -> tuple[str, ...]:
    """Return the containers for a client that names none. Only mpv asks for SRT."""
    is_ffmpeg = subtitle_format == "srt" or user_agent.startswith(_FFMPEG_AGENTS)
    return FFMPEG_CONTAINERS if is_ffmpeg else (TS, FMP4)


def variants_of(outline: Outline, wishes: Wishes, keeps_up: KeepsUp) -> list[Variant]:
    client = wishes.client
    # A player with both switched off still has to play something.
    originals = list(_originals(outline, wishes)) if wishes.direct or not wishes.transcode else []
    originals = [one for one in originals if client.takes_bit_rate(one.peak_bit_rate)]
    if wishes.burn:
        originals = []
    if outline.picture and outline.picture.hdr == DOLBY_VISION:
        if not originals:
            raise UnreadableError(ONLY_THE_ORIGINAL)
        return originals
    # mpv fetches from every variant before it plays, which would start their encoders.
    wants_one = wishes.is_native or not wishes.transcode
    if originals and wants_one:
        return originals[:1]
    encodes = _encodes(outline, wishes, keeps_up)
    if not originals:
        return encodes[:1] if wants_one else encodes
    if (client.video_codecs if outline.picture else client.audio_codecs) is not None:
        # It is known to play the original, so only a thinner stream is of any use.
        encodes = [one for one in encodes if one.peak_bit_rate < originals[0].peak_bit_rate]
    best, *others = originals + encodes
    # Many players take the highest BANDWIDTH. It is an upper bound, so raising it is no lie.
    peak = max([best.peak_bit_rate, *(one.peak_bit_rate + 1 for one in others)])
    return [replace(best, peak_bit_rate=min(peak, client.max_bit_rate or peak)), *others]


def needs_the_file(outline: Outline, wishes: Wishes) -> bool:
    """Return whether a client that opens any file is spared an encoder only by the file itself."""
    media = _media(outline, outline.default_sound, wishes)
    return (
        wishes.direct
        and not wishes.burn
        and (outline.span == WHOLE or not outline.is_recording)
        and decide(media, wishes.client) > Method.REMUX
        and decide(media, replace(wishes.client, containers=None)) is Method.FILE
    )


def _media(outline: Outline, sound: Sound | None, wishes: Wishes) -> Media:
    video, audio = None, None
    if (picture := outline.picture) is not None:
        look = (picture.width, picture.height, picture.bit_depth, picture.hdr)
        video = Video(picture.codec, *look, copyable=bool(_container(picture, wishes)))
    if sound is not None:
        audio = Audio(sound.codec, sound.channels, bool(_container(sound, wishes)))
    return Media(None, outline.peak_bit_rate, video, audio)


def _originals(outline: Outline, wishes: Wishes) -> Iterator[Variant]:
    """Yield the variants whose picture, or for music whose sound, is copied."""
    client, picture, sounds = wishes.client, outline.picture, outline.sounds

    def method(sound: Sound | None) -> Method:
        return decide(_media(outline, sound, wishes), client)

    if method(outline.default_sound) > (Method.CONVERT_SOUND if picture else Method.REMUX):
        return
    copied = [sound for sound in sounds if method(sound) is Method.REMUX]
    # Apple's players want one container throughout a variant.
    tracks: list[Picture | Sound] = [*filter(None, [picture]), *copied]
    shared = FMP4 if any(_container(track, wishes) == FMP4 for track in tracks) else None

    def copy_of(track: Picture | Sound) -> Rendition:
        return Rendition(COPY, _container(track, wishes, shared) or TS)

    def variant(copied: Sequence[Sound]) -> Variant:
        renditions = tuple(
            copy_of(sound)
            if sound in copied
            else Rendition(_sound_quality(sound, _best_sound_quality(wishes)), shared or TS)
            for sound in sounds
        )
        added = _encoded_sound_rate(outline, renditions)
        peak = _with_overhead(outline.peak_bit_rate, picture) + added
        shown = copy_of(picture) if picture else None
        return Variant(shown, renditions, peak, outline.bit_rate + added)

    yield variant(copied)
    if picture and client.audio_codecs is None and any(s.codec not in _EVERYWHERE for s in copied):
        yield variant(())  # For a player that finds the original's sound among CODECS too much.


def _encodes(outline: Outline, wishes: Wishes, keeps_up: KeepsUp) -> list[Variant]:
    """Return the encodes within the client's limits; the smallest, if none is."""
    client, picture = wishes.client, outline.picture

    def variant(quality: str | None, sound_quality: str) -> Variant:
        sounds = tuple(Rendition(_sound_quality(sound, sound_quality)) for sound in outline.sounds)
        rate = _encoded_sound_rate(outline, sounds)
        if quality is None:
            return Variant(None, sounds, rate)
        rate += _with_overhead(VIDEO_QUALITIES[quality].max_bit_rate, picture)
        return Variant(Rendition(quality, burnt=wishes.burn), sounds, rate)

    def fitting(quality: str | None) -> list[Variant]:
        tried = (variant(quality, one) for one in (_best_sound_quality(wishes), AUDIO_QUALITY))
        return [one for one in tried if client.takes_bit_rate(one.peak_bit_rate)][:1]

    if picture is None:
        return fitting(None) or [variant(None, LOW_AUDIO_QUALITY)]
    lowest, *higher = (name for name in reversed(VIDEO_QUALITIES) if name != COPY)
    smooth, slow = [variant(lowest, LOW_AUDIO_QUALITY)], list[Variant]()
    for name in higher:
        size = VIDEO_QUALITIES[name].size_for(picture)
        if not client.takes_size(*size):
            break
        if keeps_up(picture, size):
            smooth += fitting(name)
        elif VIDEO_QUALITIES[name].max_height <= ALWAYS_OFFERED_HEIGHT:
            slow += fitting(name)
        if VIDEO_QUALITIES[name].holds(picture):
            break
    return smooth[::-1] + slow


def _container(track: Picture | Sound, wishes: Wishes, preferred: str | None = None) -> str | None:
    """Return the container in which the client gets a track unchanged, if there is one."""
    usable = [one for one in track.containers if one in wishes.containers]
    return preferred if preferred in usable else next(iter(usable), None)


def _best_sound_quality(wishes: Wishes) -> str:
    channels = wishes.client.max_channels or (6 if wishes.is_native else 2)
    return SURROUND_QUALITY if channels >= 6 else AUDIO_QUALITY


def _sound_quality(sound: Sound, wished: str) -> str:
    return AUDIO_QUALITY if wished == SURROUND_QUALITY and sound.channels < 6 else wished


def _encoded_sound_rate(outline: Outline, renditions: Sequence[Rendition]) -> int:
    pairs = zip(outline.sounds, renditions, strict=True)
    rates = (audio_quality(s, r.quality).bit_rate for s, r in pairs if r.quality != COPY)
    return round(max(rates, default=0) * _AUDIO_OVERHEAD)


def _with_overhead(bit_rate: int, picture: Picture | None) -> int:
    if picture is None:
        return round(bit_rate * _AUDIO_OVERHEAD)
    return round(bit_rate * _VIDEO_OVERHEAD + picture.frame_rate * _BITS_PER_FRAME)
