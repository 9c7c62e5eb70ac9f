"""Turns every text subtitle stream of a video into a file, in one pass over the video."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, BinaryIO, cast

import av
from av.container import InputContainer
from av.stream import Discard
from av.subtitles.codeccontext import SubtitleCodecContext
from av.subtitles.subtitle import AssSubtitle

from ister.media.ass import Styles, whole_script
from ister.media.containers import open_container, origin_ms
from ister.media.facts import UnreadableError
from ister.media.matroska import text_tracks_only
from ister.media.streams import check_size, size_of
from ister.media.subtitles import (
    MAX_SUBTITLE_BYTES,
    Cue,
    ExtractedSubtitle,
    shown_text,
    subtitle_text,
    to_srt,
)
from ister.media.text import decode_text

UNTIMED_CUE_MS = 4000
# Below this, blocks are so small that reading them is faster than stepping over them.
MIN_BYTES_PER_S_TO_SKIP = 500_000

_ASS_FIELDS_BEFORE_TEXT = 8
_MP4_PAUSE = bytes(2)  # An empty text, which lies between any two cues.
_SEPARATOR = "\n\f\n"
_BLANK_LINES = re.compile(rb"\n\s*\n")
_NO_DECODING = {"codec_whitelist": "none"}  # Probing would decode a video frame.
_PLAIN_ITALICS = re.compile(r"\{\\i1\}([^{\\]+)(?:\{\\i0\})?")
_DAMAGED = "The subtitle stream is damaged. Put a subtitle file next to the video instead."


@dataclass(slots=True)
class _Track:
    decoder: SubtitleCodecContext
    tick_ms: float
    spans_ms: list[tuple[int, int]] = field(default_factory=list)
    payloads: list[bytes] = field(default_factory=list)
    size: int = 0

    @property
    def is_ass(self) -> bool:
        return self.decoder.name in ("ass", "ssa")

    def add(self, packet: "av.Packet[Any]", zero_ms: int) -> None:
        self.size += packet.size
        if packet.pts is None or self.size > MAX_SUBTITLE_BYTES:
            return
        if (payload := bytes(packet)) and (
            payload != _MP4_PAUSE or self.decoder.name != "mov_text"
        ):
            start_ms = round(packet.pts * self.tick_ms) - zero_ms
            end_ms = start_ms + round((packet.duration or 0) * self.tick_ms)
            self.spans_ms.append((start_ms, end_ms))
            self.payloads.append(payload)


def extract_subtitles(
    stream: BinaryIO, *, seeks_are_cheap: bool = False
) -> tuple[ExtractedSubtitle, ...]:
    """Return one result for each text stream. A stream that fails leaves the others whole."""
    size = size_of(stream)
    with open_container(stream, options=_NO_DECODING) as container:
        zero_ms = origin_ms(container)
        first = next(container.demux(), av.Packet())
        if first.pts is not None and first.time_base:
            # FFmpeg takes the first subtitle for the start of a video that has very few frames.
            zero_ms = min(zero_ms, max(0, round(first.pts * first.time_base * 1000)))
        seconds = (container.duration or 0) / av.time_base
        if not (seeks_are_cheap and size > seconds * MIN_BYTES_PER_S_TO_SKIP):
            return _extract(container, zero_ms, [first])
    with open_container(text_tracks_only(stream) or stream, options=_NO_DECODING) as container:
        return _extract(container, zero_ms, [])


def _extract(
    container: InputContainer, zero_ms: int, already_read: list["av.Packet[Any]"]
) -> tuple[ExtractedSubtitle, ...]:
    tracks = {}
    for candidate in container.streams:
        if track := _text_track(candidate):
            tracks[candidate.index] = track
        else:
            candidate.discard = Discard.all
    if not tracks:
        return ()
    for packet in chain(already_read, container.demux(*tracks)):
        if track := tracks.get(packet.stream.index):
            track.add(packet, zero_ms)
    return tuple(_convert(index, track) for index, track in tracks.items())


def cues_of(
    stream: av.stream.Stream, packets: Iterable["av.Packet[Any]"], zero_ms: int
) -> list[Cue]:
    """Return the cues in some of a stream's packets; none if it is not text."""
    if (track := _text_track(stream)) is None:
        return []
    for packet in packets:
        track.add(packet, zero_ms)
    return _cues(track, _events(track))


def _text_track(stream: av.stream.Stream) -> _Track | None:
    if stream.type != "subtitle":
        return None
    decoder = stream.codec_context
    if decoder is None:
        # FFmpeg has no name for WebVTT as mkvmerge stores it.
        decoder = av.CodecContext.create("webvtt", "r")
    tick_ms = float((stream.time_base or 0) * 1000)
    return _Track(cast(SubtitleCodecContext, decoder), tick_ms) if decoder.codec.text_sub else None


def _convert(index: int, track: _Track) -> ExtractedSubtitle:
    try:
        check_size(track.size, MAX_SUBTITLE_BYTES, "The subtitle stream")
        events = list(_events(track))
        srt = to_srt(_cues(track, events), keep_place=True)
        script = whole_script(_header(track), events) if srt and track.is_ass else ""
        return ExtractedSubtitle(index, srt, ass=script.encode())
    except UnreadableError as error:
        return ExtractedSubtitle(index, failure=str(error))


def _cues(track: _Track, events: Iterable[tuple[int, int, str]]) -> list[Cue]:
    from pysubs2 import SSAEvent

    styles = Styles.of_header(_header(track))
    cues = []
    for start_ms, end_ms, event in events:
        fields = event.split(",", _ASS_FIELDS_BEFORE_TEXT)
        style, text = styles.named(fields[2]), fields[-1]
        at_top = styles.is_at_top(text, style)
        text = text.replace(r"\N", "\n").strip()
        if (italics := _PLAIN_ITALICS.fullmatch(text)) and not style.underline:
            text = f"<i>{italics[1]}</i>"  # Nearly all markup, at a tenth of the general cost.
        elif "{" in text or "\\" in text or style.italic or style.underline:
            text = shown_text(SSAEvent(text=text), style)
        if text:
            cues.append(Cue(start_ms, end_ms, text, at_top))
    # Typesetting repeats a line on several layers.
    return sorted(dict.fromkeys(cues), key=lambda cue: cue.start_ms)


def _events(track: _Track) -> Iterator[tuple[int, int, str]]:
    """Yield each cue as FFmpeg's decoders give it, which is as an ASS event."""
    damaged = 0
    next_starts_ms = [*(start_ms for start_ms, _ in track.spans_ms[1:]), None]
    for (start_ms, end_ms), next_ms, payload in zip(
        track.spans_ms, next_starts_ms, _in_utf8(track), strict=False
    ):
        if end_ms <= start_ms and not track.is_ass:
            end_ms = min(start_ms + UNTIMED_CUE_MS, next_ms or start_ms + UNTIMED_CUE_MS)
        if track.decoder.name == "srt":
            payload = _BLANK_LINES.sub(b"\n", payload.strip())  # The decoder would stop there.
        try:
            events = cast(list[AssSubtitle], track.decoder.decode(av.Packet(payload)))
        except av.FFmpegError:
            damaged += 1
            continue
        for event in events:
            if end_ms > start_ms and event.ass.count(b",") >= _ASS_FIELDS_BEFORE_TEXT:
                yield start_ms, end_ms, event.ass.decode(errors="replace")
    if damaged * 2 > len(track.payloads):
        raise UnreadableError(_DAMAGED)


def _in_utf8(track: _Track) -> list[bytes]:
    """Return the track's texts in UTF-8. A legacy encoding is guessed from all at once."""
    if track.decoder.name == "mov_text":
        return track.payloads  # These are binary records.
    whole = _SEPARATOR.encode().join(payload.rstrip(b"\0") for payload in track.payloads)
    if b"\0" in whole:
        raise UnreadableError(_DAMAGED)
    try:
        whole.decode()
    except UnicodeDecodeError:
        return [text.encode() for text in decode_text(whole).split(_SEPARATOR)]
    return track.payloads


def _header(track: _Track) -> str:
    return subtitle_text(track.decoder.extradata or b"") if track.is_ass else ""
