"""Answers each name under /hls/{file}/ with its content."""

import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from cachetools import LRUCache, cached

from ister.errors import NotFoundError
from ister.media.facts import UnreadableError
from ister.media.subtitles import Cue, parse_subtitles, to_srt
from ister.streaming.hls import tasks, timeline
from ister.streaming.hls.encoders import Encoders, Job, Opener
from ister.streaming.hls.outline import AUDIO_QUALITY, COPY, VIDEO_QUALITIES, Outline
from ister.streaming.hls.playlists import TextChoice, Wishes, master_playlist, media_playlist
from ister.streaming.hls.timeline import WHOLE, SegmentPlan, Span, even_plan, webvtt_segment

SPRITE_CODECS = {"hdmv_pgs_subtitle", "pgssub", "dvd_subtitle", "dvdsub"}
BITMAP_CODECS = {*SPRITE_CODECS, "dvb_subtitle", "dvbsub", "dvb_teletext", "xsub", "arib_caption"}
CONTENT_TYPES = {
    "m3u8": "application/vnd.apple.mpegurl",
    "ts": "video/mp2t",
    "vtt": "text/vtt; charset=utf-8",
    "srt": "application/x-subrip; charset=utf-8",
    "json": "application/json",
    "png": "image/png",
}

_NO_SUCH_PART = "The file has no such playlist, segment or subtitle."
_DVD_SIZE = (720, 576)
_NUMBER = r"([0-9]{1,9})"
_VIDEO = f"video_({'|'.join(VIDEO_QUALITIES)})"
_AUDIO = f"audio_{_NUMBER}_({COPY}|{AUDIO_QUALITY})"
_ID = r"([0-9a-zA-Z-]{1,40})"


@dataclass(frozen=True, slots=True)
class Subtitle:
    choice: TextChoice
    codec: str
    index: int
    # Reads a sidecar, or the text that was extracted earlier. Without it the video is read.
    read: Callable[[], bytes | None] | None = None


@dataclass(frozen=True, slots=True)
class Parts:
    """One viewer's access to one file. `query` follows every URI in a playlist."""

    encoders: Encoders
    file_id: str
    opener: Opener
    folder: Path
    subtitles: Callable[[], Sequence[Subtitle]] = tuple
    viewer: str = ""
    wishes: Wishes = field(default_factory=Wishes)
    query: str = ""
    span: Span = WHOLE
    # For the parts of a stretch. What is known about the whole file is in `folder`.
    span_folder: Path | None = None

    def get(self, name: str) -> bytes | Path:
        for pattern, answer in _ANSWERS:
            if match := re.fullmatch(pattern, name):
                return answer(self, *match.groups())
        raise NotFoundError(_NO_SUCH_PART)

    def stretch(self) -> tuple[Path, str]:
        """Return the span as a file of its own, and the extension of its format."""
        task = tasks.CutStretch(self._outline())
        return self._made(task, tasks.STRETCH_NAME), task.extension

    def _master(self) -> bytes:
        texts = [one.choice for one in self.subtitles() if one.codec not in BITMAP_CODECS]
        return master_playlist(self._outline(), texts, self.wishes, self.query)

    def _webvtt(self, stream_id: str, number: str | None = None) -> bytes | Path:
        text, outline = self._text(stream_id), self._outline()
        plan = even_plan(outline.duration_s, timeline.SUBTITLE_SEGMENT_S)
        if number and (cues := self._known_cues(text)) is not None and int(number) < len(plan):
            return webvtt_segment(self.span.cues(cues), plan, int(number))
        clock = outline.picture or outline.sounds[0]
        return self._answer(
            tasks.TextTrack(clock.index, text.index, stream_id, plan, self.span), number
        )

    def _srt_playlist(self, stream_id: str) -> bytes:
        self._text(stream_id)
        whole = SegmentPlan((0,), self._outline().duration_s)
        return media_playlist(whole, [f"sub_{stream_id}.srt"], self.query)

    def _srt(self, stream_id: str) -> bytes:
        text = self._text(stream_id)
        cues = self._known_cues(text)
        if cues is None:
            from ister.media.embedded_subtitles import ExtractedSubtitle

            path = self._made(tasks.ExtractTexts(), tasks.extracted_name(text.index))
            extracted = msgspec.json.decode(path.read_bytes(), type=ExtractedSubtitle)
            if extracted.failure:
                raise UnreadableError(extracted.failure)
            cues = _parsed(extracted.srt, None, None)
        return to_srt(self.span.cues(cues), shift_ms=timeline.STREAM_OFFSET_MS)

    def _sprite_index(self, stream_id: str) -> Path:
        return self._made(self._sprite_task(stream_id), f"bsub_{stream_id}.json")

    def _sprite_sheet(self, stream_id: str, number: str) -> Path:
        name = f"bsub_{stream_id}_{number}.png"
        if name not in msgspec.json.decode(self._sprite_index(stream_id).read_bytes())["sheets"]:
            raise NotFoundError(_NO_SUCH_PART)
        return self._made(self._sprite_task(stream_id), name)

    def _outline(self) -> Outline:
        return self._whole_outline().within(self.span)

    def _whole_outline(self) -> Outline:
        path = self._made(tasks.ReadOutline(), tasks.OUTLINE_NAME)
        return msgspec.json.decode(path.read_bytes(), type=Outline)

    def _video(self, quality: str, number: str | None = None) -> bytes | Path:
        outline = self._outline()
        if outline.picture is None:
            raise NotFoundError("The file has no video.")
        if quality == COPY and outline.picture.copyable:
            task = tasks.PlanKeyframes(outline.picture.index, self._whole_outline().duration_s)
            stored = self._made(task, tasks.KEYFRAMES_NAME).read_bytes()
            plan = msgspec.json.decode(stored, type=SegmentPlan).until(outline.duration_s)
        else:
            plan = even_plan(outline.duration_s, timeline.ENCODED_SEGMENT_S)
        return self._answer(tasks.VideoTrack(outline, quality, plan), number)

    def _audio(self, index: str, quality: str, number: str | None = None) -> bytes | Path:
        outline = self._outline()
        for sound in outline.sounds:
            if sound.index == int(index):
                end_s = sound.end_s if sound.is_copied_in(quality) else outline.duration_s
                plan = even_plan(end_s, timeline.AUDIO_SEGMENT_S)
                return self._answer(tasks.AudioTrack(outline, sound, quality, plan), number)
        raise NotFoundError(f"The file has no audio stream {int(index)}.")

    def _text(self, stream_id: str) -> Subtitle:
        for subtitle in self.subtitles():
            if subtitle.choice.id == stream_id and subtitle.codec not in BITMAP_CODECS:
                return subtitle
        raise NotFoundError("The file has no such text subtitle.")

    def _known_cues(self, text: Subtitle) -> Sequence[Cue] | None:
        data = text.read() if text.read else None
        if data is None:
            return None
        picture = self._outline().picture
        return _parsed(data, picture.frame_rate if picture else None, text.choice.language)

    def _sprite_task(self, stream_id: str) -> tasks.DrawSprites:
        for subtitle in self.subtitles():
            if subtitle.choice.id == stream_id and subtitle.codec in SPRITE_CODECS:
                picture = self._outline().picture
                size = picture.stored_size if picture else _DVD_SIZE
                return tasks.DrawSprites(subtitle.index, f"bsub_{stream_id}", size)
        raise NotFoundError("The file has no such PGS or VobSub subtitle.")

    def _answer(self, track: tasks.Track, number: str | None) -> bytes | Path:
        """Return a segment of the track or, without a number, its playlist."""
        if number is None:
            names = map(track.segment_name, range(len(track.plan)))
            return media_playlist(track.plan, names, self.query)
        if int(number) >= len(track.plan):
            raise NotFoundError(f"The last segment is number {len(track.plan) - 1}.")
        return self._made(track, track.segment_name(int(number)), int(number))

    def _made(self, task: tasks.Task, name: str, step: int = 0) -> Path:
        own = self.span_folder if isinstance(task, tasks.Track | tasks.CutStretch) else None
        job = Job(self.file_id, self.opener, own or self.folder, task, self.viewer)
        return self.encoders.part(job, name, step)


_ANSWERS: list[tuple[str, Callable[..., bytes | Path]]] = [
    (rf"seg_{_VIDEO}_{_NUMBER}\.ts", Parts._video),
    (rf"seg_{_AUDIO}_{_NUMBER}\.ts", Parts._audio),
    (rf"seg_sub_{_ID}_{_NUMBER}\.vtt", Parts._webvtt),
    (r"master\.m3u8", Parts._master),
    (rf"stream_{_VIDEO}\.m3u8", Parts._video),
    (rf"stream_{_AUDIO}\.m3u8", Parts._audio),
    (rf"stream_sub_{_ID}_webvtt\.m3u8", Parts._webvtt),
    (rf"stream_sub_{_ID}_srt\.m3u8", Parts._srt_playlist),
    (rf"sub_{_ID}\.srt", Parts._srt),
    (rf"bsub_{_ID}\.json", Parts._sprite_index),
    (rf"bsub_{_ID}_{_NUMBER}\.png", Parts._sprite_sheet),
]


# Every segment needs the whole text, and parsing a film's takes tens of milliseconds. Requests
# for one text wait for a single parse, as one near the size limit takes a gigabyte meanwhile.
@cached(LRUCache(8), condition=threading.Condition())
def _parsed(data: bytes, frame_rate: float | None, language: str | None) -> Sequence[Cue]:
    return parse_subtitles(data, frame_rate=frame_rate, language=language).cues if data else ()
