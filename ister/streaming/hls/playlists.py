"""The text of master and media playlists."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ister.streaming.hls.outline import (
    AAC_CODEC_TAG,
    AUDIO_QUALITY,
    COPY,
    VIDEO_QUALITIES,
    Outline,
    Picture,
    Sound,
    audio_quality,
)
from ister.streaming.hls.timeline import SegmentPlan

_HEAD = ("#EXTM3U", "#EXT-X-VERSION:6")
_ENCODED_CODEC_TAG = "avc1.640028"
_UNQUOTABLE = re.compile(r'[\x00-\x1f\x7f\x85\u2028\u2029"]')


@dataclass(frozen=True, slots=True)
class TextChoice:
    """A text subtitle as a master playlist offers it."""

    id: str
    language: str | None
    title: str | None
    forced: bool


@dataclass(frozen=True, slots=True)
class Wishes:
    direct: bool = True
    transcode: bool = True
    subtitle_format: str = "webvtt"


def master_playlist(
    outline: Outline, texts: Sequence[TextChoice], wishes: Wishes, query: str
) -> bytes:
    """Return the master playlist. `query`, with its question mark, follows every URI."""
    # A player with both switched off still has to play something.
    direct = wishes.direct or not wishes.transcode
    transcode = wishes.transcode
    if wishes.subtitle_format == "srt":
        # Only mpv asks for SRT. It loses its place after a subtitle rendition that it cannot
        # read, and fetches from every variant before it plays, which would start encoders.
        texts, transcode = (), not direct
    lines = list(_HEAD)
    for quality in [COPY] * direct + [AUDIO_QUALITY] * transcode:
        lines += _audio_renditions(outline.sounds, quality, query)
    if outline.picture is None:
        for quality in [COPY] * direct + [AUDIO_QUALITY] * transcode:
            lines += _audio_variant(outline, quality, query)
        return _joined(lines)
    lines += _text_renditions(texts, wishes.subtitle_format, query)
    for quality in VIDEO_QUALITIES:
        if direct if quality == COPY else transcode:
            attributes = _video_attributes(outline, outline.picture, quality)
            subtitles = ',SUBTITLES="subs"' if texts else ""
            lines.append(f"#EXT-X-STREAM-INF:{attributes}{subtitles}")
            lines.append(f"stream_video_{quality}.m3u8{query}")
    return _joined(lines)


def media_playlist(plan: SegmentPlan, names: Iterable[str], query: str) -> bytes:
    lengths = [end - start for start, end in map(plan.span_s, range(len(plan)))]
    return _joined(
        [
            *_HEAD,
            f"#EXT-X-TARGETDURATION:{math.ceil(max(lengths))}",
            "#EXT-X-MEDIA-SEQUENCE:0",
            "#EXT-X-PLAYLIST-TYPE:VOD",
            *(
                f"#EXTINF:{length:.6f},\n{name}{query}"
                for length, name in zip(lengths, names, strict=True)
            ),
            "#EXT-X-ENDLIST",
        ]
    )


def _audio_renditions(sounds: Sequence[Sound], quality: str, query: str) -> Iterator[str]:
    for sound, label in zip(sounds, _labels(sounds), strict=True):
        is_default = sound is _default_sound(sounds)
        channels = (
            sound.channels
            if sound.is_copied_in(quality)
            else audio_quality(sound, quality).channels
        )
        yield (
            f'#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="audio-{quality}",{label},'
            f'DEFAULT={_yes(is_default)},AUTOSELECT=YES,CHANNELS="{channels}",'
            f'URI="stream_audio_{sound.index}_{quality}.m3u8{query}"'
        )


def _text_renditions(texts: Sequence[TextChoice], form: str, query: str) -> Iterator[str]:
    for text, label in zip(texts, _labels(texts), strict=True):
        yield (
            f'#EXT-X-MEDIA:TYPE=SUBTITLES,GROUP-ID="subs",{label},DEFAULT=NO,AUTOSELECT=YES,'
            f'FORCED={_yes(text.forced)},URI="stream_sub_{text.id}_{form}.m3u8{query}"'
        )


def _audio_variant(outline: Outline, quality: str, query: str) -> list[str]:
    sound = _default_sound(outline.sounds)
    bit_rate = audio_quality(sound, quality).bit_rate
    if sound.is_copied_in(quality):
        bit_rate = outline.bit_rate
    codecs = _codecs(_audio_tags(outline.sounds, quality))
    return [
        f'#EXT-X-STREAM-INF:BANDWIDTH={bit_rate}{codecs},AUDIO="audio-{quality}"',
        f"stream_audio_{sound.index}_{quality}.m3u8{query}",
    ]


def _video_attributes(outline: Outline, picture: Picture, quality: str) -> str:
    sound_quality = COPY if quality == COPY else AUDIO_QUALITY
    encoding = VIDEO_QUALITIES[quality]
    sound_rates = (audio_quality(sound, sound_quality).bit_rate for sound in outline.sounds)
    bit_rate = encoding.max_bit_rate + max(sound_rates, default=0)
    width, height = encoding.size_for(picture)
    tag: str | None = _ENCODED_CODEC_TAG
    if quality == COPY and picture.copyable:
        bit_rate, tag = outline.bit_rate, picture.codec_tag
        width, height = picture.width, picture.height
    codecs = _codecs([tag, *_audio_tags(outline.sounds, sound_quality)])
    group = f',AUDIO="audio-{sound_quality}"' if outline.sounds else ""
    return f"BANDWIDTH={bit_rate},RESOLUTION={width}x{height}{codecs}{group}"


def _audio_tags(sounds: Sequence[Sound], quality: str) -> list[str | None]:
    return [sound.codec_tag if sound.is_copied_in(quality) else AAC_CODEC_TAG for sound in sounds]


def _codecs(tags: Sequence[str | None]) -> str:
    # A partial list would tell players that a stream is absent.
    if None in tags:
        return ""
    return f',CODECS="{",".join(dict.fromkeys(map(str, tags)))}"'


def _labels(tracks: Sequence[Sound] | Sequence[TextChoice]) -> Iterator[str]:
    """Yield LANGUAGE and NAME for each track. Names must differ within a group."""
    taken: set[str] = set()
    for track in tracks:
        language = _UNQUOTABLE.sub("", track.language or "und")
        name = plain = _UNQUOTABLE.sub(" ", (track.title or language).replace('"', "'"))
        count = 1
        while name in taken:
            count += 1
            name = f"{plain} {count}"
        taken.add(name)
        yield f'LANGUAGE="{language}",NAME="{name}"'


def _default_sound(sounds: Sequence[Sound]) -> Sound:
    return next((sound for sound in sounds if sound.default), sounds[0])


def _yes(value: bool) -> str:
    return "YES" if value else "NO"


def _joined(lines: Iterable[str]) -> bytes:
    return ("\n".join(lines) + "\n").encode()
