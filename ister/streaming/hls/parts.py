"""Answers each name under /hls/{file}/ with its content."""

import dataclasses
import re
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import msgspec
from cachetools import LRUCache, cached
from msgspec.structs import replace

from ister.errors import NotFoundError
from ister.media.facts import UnreadableError
from ister.media.formats import extension_of
from ister.media.hdr import DOLBY_VISION, ONLY_THE_ORIGINAL
from ister.media.subtitles import (
    Cue,
    ExtractedSubtitle,
    parse_subtitles,
    subtitle_text,
    to_srt,
    to_webvtt,
)
from ister.streaming.cache import mark_used
from ister.streaming.hls import tasks, timeline
from ister.streaming.hls.encoders import Encoders, Job
from ister.streaming.hls.outline import (
    AUDIO_QUALITIES,
    COPY,
    FMP4,
    MKV,
    SEGMENT_EXTENSIONS,
    TS,
    VIDEO_QUALITIES,
    Label,
    Outline,
    Rendition,
    Sound,
)
from ister.streaming.hls.playlists import TextChoice, master_playlist, media_playlist
from ister.streaming.hls.timeline import WHOLE, SegmentPlan, Span, even_plan, webvtt_segment
from ister.streaming.hls.variants import KeepsUp, Wishes, needs_the_file, variants_of

SPRITE_CODECS = {"hdmv_pgs_subtitle", "pgssub", "dvd_subtitle", "dvdsub"}
BITMAP_CODECS = {*SPRITE_CODECS, "dvb_subtitle", "dvbsub", "dvb_teletext", "xsub", "arib_caption"}
CONTENT_TYPES = {
    "m3u8": "application/vnd.apple.mpegurl",
    "ts": "video/mp2t",
    "m4s": "video/iso.segment",
    "mp4": "video/mp4",
    "mkv": "video/x-matroska",
    "vtt": "text/vtt; charset=utf-8",
    "srt": "application/x-subrip; charset=utf-8",
    "ass": "text/x-ssa; charset=utf-8",
    "json": "application/json",
    "png": "image/png",
}

_NO_SUCH_PART = "The file has no such playlist, segment or subtitle."
_DVD_SIZE = (720, 576)
_NUMBER = r"([0-9]{1,9})"
_CONTAINER = f"(?:_({FMP4}|{MKV}))?"
_VIDEO = f"video_({'|'.join(VIDEO_QUALITIES)}){_CONTAINER}(?:_burn{_NUMBER})?"
_AUDIO = f"audio_{_NUMBER}_({'|'.join([COPY, *AUDIO_QUALITIES])}){_CONTAINER}"
_TRACK_PART = (
    rf"(?:stream|init|seg)_(?P<track>(?:video|audio)_\w+?)(?:_(?P<number>{_NUMBER}))?\.\w+"
)
_ID = r"([0-9a-zA-Z-]{1,40})"


@dataclass(frozen=True, slots=True)
class Subtitle:
    choice: TextChoice
    codec: str
    index: int
    # Reads a sidecar, or the text that was extracted earlier. Without it the video is read.
    read: Callable[[], bytes | None] | None = None
    version: str = ""  # Changes with a sidecar, and with its language, which hints at the encoding.
    # Finds bitmap subtitles that lie beside the video, and the parts of their file.
    find_bitmaps: Callable[[], tuple[tasks.BitmapFile, "Parts"]] | None = None
    is_sidecar: bool = False


@dataclass(frozen=True, slots=True)
class Dub:
    """A sound that lies in a file of its own."""

    index: int  # Among the streams of the video.
    own_index: int
    label: Label
    parts: "Parts"  # Of that file.


@dataclass(frozen=True, slots=True)
class Parts:
    """One viewer's access to one file. `query` follows every URI in a playlist."""

    encoders: Encoders
    file_id: str
    opener: tasks.Opener
    folder: Path
    subtitles: Callable[[], Sequence[Subtitle]] = tuple
    dubs: Callable[[], Sequence[Dub]] = tuple
    viewer: str = ""
    wishes: Wishes = field(default_factory=Wishes)
    query: str = ""
    keeps_up: KeepsUp = lambda picture, size: True
    span: Span = WHOLE
    # For the parts of a stretch. What is known about the whole file is in `folder`.
    span_folder: Path | None = None

    def get(self, name: str) -> bytes | Path:
        if match := re.fullmatch(_TRACK_PART, name):
            return self._track_part(name, match["track"], match["number"])
        for pattern, answer in _ANSWERS:
            if match := re.fullmatch(pattern, name):
                return answer(self, *match.groups())
        raise NotFoundError(_NO_SUCH_PART)

    def stretch(self) -> tuple[Path, str]:
        """Return the span as a file of its own, and the extension of its format."""
        task = tasks.CutStretch(self._outline())
        return self._made(task, tasks.STRETCH_NAME), task.extension

    def whole_text(self, stream_id: str, form: str, shift_ms: int = 0) -> Path:
        """Return a text subtitle as "srt" or "vtt", or as "ass" if that is what it is."""
        text = self._text(stream_id)
        if form not in ("srt", "vtt") and not (form == "ass" and text.codec in ("ass", "ssa")):
            raise NotFoundError("A subtitle comes as .srt or .vtt, and one in ASS also as .ass.")
        path = self._text_path(text, f"{shift_ms}.{form}")
        return self.encoders.cache.keep(path, partial(self._converted, text, form, shift_ms))

    def plays_best_as_file(self) -> bool:
        """Return whether mpv should open the file itself, as it does AVI and rotated video."""
        if not needs_the_file(self._outline(), self.wishes) or self.dubs():
            return False
        # mpv would list the file's own subtitles beside those that the player loads.
        return all(subtitle.is_sidecar for subtitle in self.subtitles())

    def edit_list(self, file_url: str) -> bytes:
        """Return the span in mpv's EDL format, by which mpv cuts it from the whole file itself."""
        outline = self._outline()
        times = f"{outline.origin_s + self.span.start_s:.3f},{outline.duration_s:.3f}"
        entry = f"%{len(file_url.encode())}%{file_url},{times}"
        return f"# mpv EDL v0\n!no_chapters\n{entry}\n".encode()

    def _master(self) -> bytes:
        outline = self._outline()
        dubbed = (self._dubbed(dub, outline) for dub in self.dubs())
        outline = replace(outline, sounds=(*outline.sounds, *filter(None, dubbed)))
        # mpv loads subtitles by itself, and loses its place after a rendition that it cannot read.
        subtitles = () if self.wishes.is_native else self.subtitles()
        texts = [one.choice for one in subtitles if one.codec not in BITMAP_CODECS]
        if self.wishes.burn:
            self._bitmaps(self.wishes.burn)
        variants = variants_of(outline, self.wishes, self.keeps_up)
        return master_playlist(outline, variants, texts, self.query)

    def _webvtt(self, stream_id: str, number: str | None = None) -> bytes | Path:
        text, outline = self._text(stream_id), self._outline()
        plan = even_plan(outline.duration_s, timeline.SUBTITLE_SEGMENT_S)
        if number and int(number) < len(plan):
            path = self._text_path(text, f"part{int(number)}.vtt")
            if mark_used(path):
                return path
            if (cues := self._known_cues(text)) is not None:
                make = partial(webvtt_segment, self.span.cues(cues), plan, int(number))
                return self.encoders.cache.keep(path, make)
        clock = outline.picture or outline.sounds[0]
        return self._answer(
            tasks.TextTrack(clock.index, text.index, stream_id, plan, outline.span), number
        )

    def _srt_playlist(self, stream_id: str) -> bytes:
        self._text(stream_id)
        whole = SegmentPlan((0,), self._outline().duration_s)
        return media_playlist(whole, [f"sub_{stream_id}.srt"], self.query)

    def _srt(self, stream_id: str) -> Path:
        return self.whole_text(stream_id, "srt", timeline.STREAM_OFFSET_MS)

    def _converted(self, text: Subtitle, form: str, shift_ms: int) -> bytes:
        if form == "ass":
            data = text.read() if text.read else None
            script = subtitle_text(data or b"", text.choice.label.language)
            # Extracted text may be stored as SRT.
            is_script = data and (text.is_sidecar or script.startswith("["))
            return script.encode() if is_script else self._extracted(text).ass
        cues = self._known_cues(text)
        if cues is None:
            cues = _parsed(self._extracted(text).srt, None, None)
        return (to_srt if form == "srt" else to_webvtt)(self.span.cues(cues), shift_ms=shift_ms)

    def _extracted(self, text: Subtitle) -> ExtractedSubtitle:
        path = self._made(tasks.ExtractTexts(), tasks.extracted_name(text.index))
        extracted = msgspec.json.decode(path.read_bytes(), type=ExtractedSubtitle)
        if extracted.failure:
            raise UnreadableError(extracted.failure)
        return extracted

    def _text_path(self, text: Subtitle, name: str) -> Path:
        return (self.span_folder or self.folder) / f"text_{text.choice.id}_{text.version}_{name}"

    def _sprite_index(self, stream_id: str) -> bytes:
        index = msgspec.json.decode(self._sprites(stream_id, f"bsub_{stream_id}.json").read_bytes())
        shift_ms = round(self.span.start_s * 1000)
        cues = (cue for cue in index["cues"] if cue["e"] > shift_ms)
        index["cues"] = [c | {"s": max(0, c["s"] - shift_ms), "e": c["e"] - shift_ms} for c in cues]
        return msgspec.json.encode(index)

    def _sprite_sheet(self, stream_id: str, number: str) -> Path:
        name = f"bsub_{stream_id}_{number}.png"
        if name not in msgspec.json.decode(self._sprite_index(stream_id))["sheets"]:
            raise NotFoundError(_NO_SUCH_PART)
        return self._sprites(stream_id, name)

    def _outline(self) -> Outline:
        return self._whole_outline().within(self.span)

    def _whole_outline(self) -> Outline:
        path = self._made(tasks.ReadOutline(), tasks.OUTLINE_NAME)
        return msgspec.json.decode(path.read_bytes(), type=Outline)

    def _track_part(self, name: str, label: str, number: str | None) -> bytes | Path:
        """Return the playlist, the header or a segment of a picture or a sound."""
        track: tasks.VideoTrack | tasks.AudioTrack
        maker = self
        if match := re.fullmatch(_VIDEO, label):
            burn, maker = self._burn(match[3]) if match[3] else (None, self)
            track = self._video(Rendition(match[1], match[2] or TS, match[3]), burn)
        elif match := re.fullmatch(_AUDIO, label):
            track, maker = self._audio(int(match[1]), Rendition(match[2], match[3] or TS))
        else:
            raise NotFoundError(_NO_SUCH_PART)
        header = None if track.container == TS else tasks.WriteHeader(track)
        if header is not None and name == header.name:
            return maker._made(header, name)
        extension = "m3u8" if number is None else SEGMENT_EXTENSIONS[track.container]
        if not name.startswith("seg_" if number else "stream_") or extension_of(name) != extension:
            raise NotFoundError(_NO_SUCH_PART)
        return maker._answer(track, number, header.name if header else None)

    def _video(self, rendition: Rendition, burn: tasks.Burn | None) -> tasks.VideoTrack:
        outline = self._outline()
        if outline.picture is None:
            raise NotFoundError("The file has no video.")
        if outline.picture.is_copied_in(rendition):
            whole = self._whole_outline()
            task = tasks.PlanKeyframes(outline.picture.index, whole.duration_s, whole.span)
            stored = self._made(task, tasks.KEYFRAMES_NAME).read_bytes()
            plan = msgspec.json.decode(stored, type=SegmentPlan).until(outline.duration_s)
        elif outline.picture.hdr == DOLBY_VISION:
            raise UnreadableError(ONLY_THE_ORIGINAL)
        elif rendition.container == TS:
            plan = even_plan(outline.duration_s, timeline.ENCODED_SEGMENT_S)
        else:
            raise NotFoundError("Encoded video comes only as a transport stream.")
        return tasks.VideoTrack(outline, rendition.quality, plan, rendition.container, burn)

    def _audio(self, index: int, rendition: Rendition) -> tuple[tasks.AudioTrack, "Parts"]:
        """Return a sound's track, and the parts of the file that it lies in."""
        outline, maker = self._outline(), self
        sound = next((sound for sound in outline.sounds if sound.index == index), None)
        for dub in () if sound else self.dubs():
            if dub.index == index:
                sound, maker = self._dubbed(dub, outline), dub.parts
                outline = replace(outline, span=Span(self.span.start_s, outline.duration_s))
        if sound is None:
            raise NotFoundError(f"The file has no audio stream {index}.")
        end_s = sound.end_s if sound.is_copied_in(rendition) else outline.duration_s
        plan = even_plan(end_s, timeline.AUDIO_SEGMENT_S)
        return tasks.AudioTrack(outline, sound, rendition.quality, plan, rendition.container), maker

    def _dubbed(self, dub: Dub, outline: Outline) -> Sound | None:
        """Return a dub as a sound of `outline`. One that cannot be read stops no film."""
        with suppress(NotFoundError, UnreadableError):
            own = dub.parts._whole_outline().within(Span(self.span.start_s, outline.duration_s))
            for sound in own.sounds:
                if sound.index == dub.own_index:
                    known = {"label": dub.label, "sidecar_index": dub.own_index}
                    return replace(sound, index=dub.index, **known)
        return None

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
        return _parsed(data, picture.frame_rate if picture else None, text.choice.label.language)

    def _bitmaps(self, stream_id: str) -> tuple[int, tasks.BitmapFile | None, "Parts"]:
        """Return a bitmap subtitle's index, its own file if it has one, and where it lies."""
        for subtitle in self.subtitles():
            if subtitle.choice.id == stream_id and subtitle.codec in SPRITE_CODECS:
                file, maker = subtitle.find_bitmaps() if subtitle.find_bitmaps else (None, self)
                return subtitle.index, file, maker
        raise NotFoundError("The file has no such PGS or VobSub subtitle.")

    def _sprites(self, stream_id: str, name: str) -> Path:
        index, file, maker = self._bitmaps(stream_id)
        picture = self._outline().picture
        size = picture.stored_size if picture else _DVD_SIZE
        return maker._made(tasks.DrawSprites(index, f"bsub_{stream_id}", size, file), name)

    def _burn(self, stream_id: str) -> tuple[tasks.Burn, "Parts"]:
        """Return what to draw, and this video's parts in the folder that follows the subtitle."""
        index, file, own = self._bitmaps(stream_id)
        burn = tasks.Burn(stream_id, index, file, own.opener if file else None)
        return burn, dataclasses.replace(own, opener=self.opener)

    def _answer(
        self, track: tasks.Track, number: str | None, header: str | None = None
    ) -> bytes | Path:
        """Return a segment of the track or, without a number, its playlist."""
        if number is None:
            names = map(track.segment_name, range(len(track.plan)))
            return media_playlist(track.plan, names, self.query, header)
        if int(number) >= len(track.plan):
            raise NotFoundError(f"The last segment is number {len(track.plan) - 1}.")
        return self._made(track, track.segment_name(int(number)), int(number))

    def _made(self, task: tasks.Task, name: str, step: int = 0) -> Path:
        is_own = isinstance(task, tasks.Track | tasks.WriteHeader | tasks.CutStretch)
        own = self.span_folder if is_own else None
        job = Job(self.file_id, self.opener, own or self.folder, task, self.viewer)
        return self.encoders.part(job, name, step)


_ANSWERS: list[tuple[str, Callable[..., bytes | Path]]] = [
    (rf"seg_sub_{_ID}_{_NUMBER}\.vtt", Parts._webvtt),
    (r"master\.m3u8", Parts._master),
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
