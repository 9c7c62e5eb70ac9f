"""The text of master and media playlists."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ister.media.languages import language_name
from ister.streaming.hls.codec_tags import encoded_tag
from ister.streaming.hls.outline import (
    AAC_CODEC_TAG,
    VIDEO_QUALITIES,
    Label,
    Outline,
    Picture,
    Rendition,
    audio_quality,
)
from ister.streaming.hls.timeline import SegmentPlan
from ister.streaming.hls.variants import Variant

_HEAD = ("#EXTM3U", "#EXT-X-VERSION:6")
_UNQUOTABLE = re.compile(r'[\x00-\x1f\x7f\x85\u2028\u2029"]')
_RANGES = {None: "SDR", "hlg": "HLG"}
_SDH = (
    "public.accessibility.transcribes-spoken-dialog,public.accessibility.describes-music-and-sound"
)
_VARIANT_NAMES = {
    "Hans": "Simplified",
    "Hant": "Traditional",
    "Latn": "Latin",
    "Cyrl": "Cyrillic",
    "419": "Latin America",
    "BR": "Brazil",
    "CA": "Canada",
    "ES": "Spain",
    "FR": "France",
    "PT": "Portugal",
}


@dataclass(frozen=True, slots=True)
class TextChoice:
    """A text subtitle as a master playlist offers it."""

    id: str
    label: Label


def master_playlist(
    outline: Outline, variants: Sequence[Variant], texts: Sequence[TextChoice], query: str
) -> bytes:
    """Return the master playlist. `query`, with its question mark, follows every URI."""
    lines = list(_HEAD)
    texts = texts if outline.picture else ()
    for variant in variants:
        subtitles = ',SUBTITLES="subs"' if texts else ""
        lines.append(f"#EXT-X-STREAM-INF:{','.join(_attributes(outline, variant))}{subtitles}")
        if variant.video is not None:
            lines.append(f"stream_video_{variant.video.name}.m3u8{query}")
        elif (sound := outline.default_sound) is not None:
            rendition = variant.sounds[outline.sounds.index(sound)]
            lines.append(f"stream_audio_{sound.index}_{rendition.name}.m3u8{query}")
    # These come last, as FFmpeg counts time from the first playlist: see `SEEK_MARGIN_S`.
    for renditions in dict.fromkeys(variant.sounds for variant in variants):
        lines += _audio_renditions(outline, renditions, query)
    lines += _text_renditions(texts, query)
    return _joined(lines)


def media_playlist(
    plan: SegmentPlan, names: Iterable[str], query: str, header: str | None = None
) -> bytes:
    lengths = [end - start for start, end in map(plan.span_s, range(len(plan)))]
    return _joined(
        [
            *_HEAD,
            f"#EXT-X-TARGETDURATION:{math.ceil(max(lengths))}",
            "#EXT-X-MEDIA-SEQUENCE:0",
            "#EXT-X-PLAYLIST-TYPE:VOD",
            *([f'#EXT-X-MAP:URI="{header}{query}"'] if header else []),
            *(
                f"#EXTINF:{length:.6f},\n{name}{query}"
                for length, name in zip(lengths, names, strict=True)
            ),
            "#EXT-X-ENDLIST",
        ]
    )


def _audio_renditions(
    outline: Outline, renditions: Sequence[Rendition], query: str
) -> Iterator[str]:
    names = _names([sound.label for sound in outline.sounds], "Sound")
    for sound, rendition, name in zip(outline.sounds, renditions, names, strict=True):
        is_copied = sound.is_copied_in(rendition)
        channels = (sound if is_copied else audio_quality(sound, rendition.quality)).channels
        yield (
            f'#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="{_group(renditions)}",{name},'
            f'DEFAULT={_yes(sound is outline.default_sound)},AUTOSELECT=YES,CHANNELS="{channels}",'
            f'URI="stream_audio_{sound.index}_{rendition.name}.m3u8{query}"'
        )


def _text_renditions(texts: Sequence[TextChoice], query: str) -> Iterator[str]:
    for text, name in zip(texts, _names([text.label for text in texts], "Subtitles"), strict=True):
        sdh = f'CHARACTERISTICS="{_SDH}",' if text.label.sdh else ""
        yield (
            f'#EXT-X-MEDIA:TYPE=SUBTITLES,GROUP-ID="subs",{name},DEFAULT=NO,AUTOSELECT=YES,'
            f'FORCED={_yes(text.label.forced)},{sdh}URI="stream_sub_{text.id}_webvtt.m3u8{query}"'
        )


def _attributes(outline: Outline, variant: Variant) -> Iterator[str]:
    yield f"BANDWIDTH={variant.peak_bit_rate}"
    if variant.average_bit_rate:
        yield f"AVERAGE-BANDWIDTH={variant.average_bit_rate}"
    tags = [
        sound.codec_tag if sound.is_copied_in(rendition) else AAC_CODEC_TAG
        for sound, rendition in zip(outline.sounds, variant.sounds, strict=True)
    ]
    if outline.picture is not None and variant.video is not None:
        tag, (width, height), hdr = _shown(outline.picture, variant.video)
        tags.insert(0, tag)
        yield f"RESOLUTION={width}x{height},FRAME-RATE={outline.picture.frame_rate:.3f}"
        yield f"VIDEO-RANGE={_RANGES.get(hdr, 'PQ')}"
    # A partial list would tell players that a stream is absent.
    if None not in tags:
        yield f'CODECS="{",".join(dict.fromkeys(map(str, tags)))}"'
    if variant.sounds:
        yield f'AUDIO="{_group(variant.sounds)}"'


def _shown(
    picture: Picture, rendition: Rendition
) -> tuple[str | None, tuple[int, int], str | None]:
    """Return a rendition's codec tag, size and kind of HDR."""
    if picture.is_copied_in(rendition):
        return picture.codec_tag, (picture.width, picture.height), picture.hdr
    quality = VIDEO_QUALITIES[rendition.quality]
    size = quality.size_for(picture)
    return encoded_tag(size, picture.frame_rate, quality.steady_bit_rate), size, None


def _group(renditions: Sequence[Rendition]) -> str:
    return "-".join(["audio", *dict.fromkeys(rendition.name for rendition in renditions)])


def _names(labels: Sequence[Label], nameless: str) -> Iterator[str]:
    """Yield LANGUAGE and NAME for each track. Names must differ within a group."""
    taken: set[str] = set()
    for label in labels:
        name = plain = _UNQUOTABLE.sub(" ", (name_of(label) or nameless).replace('"', "'"))
        count = 1
        while name in taken:
            count += 1
            name = f"{plain} {count}"
        taken.add(name)
        yield f'LANGUAGE="{_UNQUOTABLE.sub("", label.language or "und")}",NAME="{name}"'


def name_of(label: Label) -> str:
    """Return "English (SDH)" or "Portuguese - Commentary (Brazil)", saying nothing twice."""
    title = label.title or ""

    def unsaid(*words: str | None) -> list[str]:
        return [word for word in words if word and word.lower() not in title.lower()]

    language = unsaid(label.language and language_name(label.language))
    variant = label.variant and _VARIANT_NAMES.get(label.variant, label.variant)
    notes = unsaid(variant, "Forced" * label.forced, "SDH" * label.sdh)
    name = " - ".join(filter(None, [*language, title]))
    return f"{name} ({', '.join(notes)})" if name and notes else name or ", ".join(notes)


def _yes(value: bool) -> str:
    return "YES" if value else "NO"


def _joined(lines: Iterable[str]) -> bytes:
    return ("\n".join(lines) + "\n").encode()
