"""Streams, length and chapters of a container, from its header wherever that tells them."""

import re
from contextlib import suppress
from itertools import islice
from typing import Any, BinaryIO

import av
from av.stream import Disposition
from msgspec.structs import replace

from ister.media.audio_tags import Fields, fields_of
from ister.media.containers import HEADER_ONLY, NOT_MEDIA, format_of, open_container
from ister.media.facts import Facts, StreamFacts, Tags, UnreadableError
from ister.media.hdr import BY_TRANSFER, DOLBY_VISION, declares_own_colours, packet_has_own_colours
from ister.media.languages import (
    LANGUAGES_WITH_VARIANTS,
    Language,
    language_in_title,
    parse_language,
)
from ister.media.matroska import codec_ids, language_tags
from ister.media.mp4 import without_long_tables
from ister.media.restarts import evened_length_ms
from ister.media.text import clean_text
from scanning.readers.tags import chapter_marks

_MATROSKA_MAGIC = b"\x1a\x45\xdf\xa3"
_WITHOUT_FRAME_RATE = {"fpsprobesize": "0"}  # Finding it takes 20 to 40 frames.
_FORMAT_NAMES = {"mov": "mp4"}
_SAYS_SDH = re.compile(r"\b(?:sdh|cc|hearing impaired)\b", re.IGNORECASE)
_SAYS_FORCED = re.compile(r"(?<!non[- ])(?<!not )\bforced\b", re.IGNORECASE)
_DEFAULT, _FORCED = Disposition.default.value, Disposition.forced.value
_SDH, _PICTURE = Disposition.hearing_impaired.value, Disposition.attached_pic.value
_UNSPECIFIED_TRANSFER = 2
_MAX_PACKETS_BEFORE_VIDEO = 32
_HEVC_MAIN_10 = b"\x01\x02"  # How its configuration record starts.
_STILLS = _PICTURE | Disposition.timed_thumbnails.value


def read_video(stream: BinaryIO) -> Facts:
    facts = probe(stream)[0]
    if any(s.codec in ("hevc", "av1") for s in facts.streams) and declares_own_colours(stream):
        facts = replace(facts, hdr=DOLBY_VISION)
    if facts.format == "matroska" and any(found.codec == "unknown" for found in facts.streams):
        # FFmpeg has no name for WebVTT as mkvmerge stores it.
        webvtt = {n for n, name in enumerate(codec_ids(stream)) if name.startswith("S_TEXT/WEBVTT")}
        named = (replace(s, codec="webvtt") if s.index in webvtt else s for s in facts.streams)
        facts = replace(facts, streams=tuple(named))
    varies = any(found.language in LANGUAGES_WITH_VARIANTS for found in facts.streams)
    if not varies or facts.format != "matroska":
        return facts
    tags = dict(enumerate(language_tags(stream)))
    return replace(facts, streams=tuple(_tagged(s, tags.get(s.index, "")) for s in facts.streams))


def _tagged(stream: StreamFacts, tag: str) -> StreamFacts:
    code, script, region = parse_language(tag) or Language(None)
    is_finer = code == stream.language and (script or region)
    return replace(stream, script=script, region=region) if is_finer else stream


def probe(stream: BinaryIO) -> tuple[Facts, Fields]:
    """Return what FFmpeg finds, and the tags that it saw."""
    stream.seek(0)
    if format := _format_with_header(stream.read(12)):
        header, known_ms = without_long_tables(stream) if format == "mov" else (stream, None)
        with open_container(header, options=HEADER_ONLY, format=format) as container:
            facts, fields = _describe(container, known_ms)
        playable = [_is_playable(found) for found in facts.streams if found.type != "subtitle"]
        if facts.duration_ms and playable and all(playable):
            return facts, fields
    with open_container(stream, options=_WITHOUT_FRAME_RATE) as container:
        facts, fields = _describe(container, evened_length_ms(container))
    if not any(map(_is_playable, facts.streams)):
        raise UnreadableError(NOT_MEDIA)
    return facts, fields


def _format_with_header(magic: bytes) -> str | None:
    if magic.startswith(_MATROSKA_MAGIC):
        return "matroska"
    if magic[4:8] == b"ftyp":
        return "mov"
    return "wav" if magic[8:] == b"WAVE" else None


def _is_playable(stream: StreamFacts) -> bool:
    return bool(stream.width or (stream.sample_rate and stream.channels))


def _describe(container: Any, duration_ms: int | None = None) -> tuple[Facts, Fields]:
    streams = []
    has_cover = False
    for stream in container.streams:
        flags = stream.disposition.value
        has_cover = has_cover or bool(flags & _PICTURE)
        if stream.type in ("video", "audio", "subtitle") and not flags & _STILLS:
            streams.append(_stream_facts(stream, flags))
    picture = next((stream for stream in streams if stream.width), None)
    if duration_ms is None and (container.duration or 0) > 0:
        duration_ms = round(container.duration / 1000)
    starts = [
        (round(chapter["start"] * chapter["time_base"] * 1000), chapter["metadata"].get("title"))
        for chapter in container.chapters()
    ]
    fields = fields_of(container.metadata.items())
    title = clean_text(fields.get("title", [""])[0])
    format = format_of(container)
    facts = Facts(
        format=_FORMAT_NAMES.get(format, format),
        duration_ms=duration_ms,
        width=picture.width if picture else None,
        height=picture.height if picture else None,
        hdr=_hdr_of(container.streams[picture.index]) if picture else None,
        streams=tuple(streams),
        chapters=chapter_marks(starts, duration_ms),
        tags=Tags(title=title) if title else None,
        has_cover=has_cover,
    )
    return facts, fields


def _hdr_of(video: Any) -> str | None:
    decoder = video.codec_context
    is_main_10 = decoder.name == "hevc" and (decoder.extradata or b"").startswith(_HEVC_MAIN_10)
    if is_main_10 and decoder.color_trc == _UNSPECIFIED_TRANSFER:
        # Many containers do not say. Opening the decoder reads only the video's own header.
        decoder.thread_count = 1
        with suppress(av.FFmpegError):
            decoder.open(strict=False)
            if decoder.color_trc == _UNSPECIFIED_TRANSFER:
                packets = islice(video.container.demux(), _MAX_PACKETS_BEFORE_VIDEO)
                first = next((packet for packet in packets if packet.stream is video), b"")
                return DOLBY_VISION if packet_has_own_colours(bytes(first)) else None
    return BY_TRANSFER.get(decoder.color_trc)


def _stream_facts(stream: Any, flags: int) -> StreamFacts:
    kind, decoder, metadata = stream.type, stream.codec_context, stream.metadata
    title = clean_text(metadata.get("title") or metadata.get("name"))
    language = parse_language(metadata.get("language", ""))
    code, script, region = language_in_title(language, title) if language else (None, None, None)
    is_video = decoder is not None and kind == "video"
    is_audio = decoder is not None and kind == "audio"
    label = title if title and kind == "subtitle" else ""
    return StreamFacts(
        index=stream.index,
        type=kind,
        codec=decoder.codec.canonical_name if decoder else "unknown",
        language=code,
        script=script,
        region=region,
        title=title,
        width=decoder.width or None if is_video else None,
        height=decoder.height or None if is_video else None,
        channels=decoder.channels or None if is_audio else None,
        sample_rate=decoder.sample_rate or None if is_audio else None,
        bit_rate=decoder.bit_rate or None if decoder else None,
        default=bool(flags & _DEFAULT),
        forced=bool(flags & _FORCED or _SAYS_FORCED.search(label)),
        sdh=bool(flags & _SDH or _SAYS_SDH.search(label)),
    )
