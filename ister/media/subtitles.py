"""Subtitle files to cues, and cues to the SRT and WebVTT that players take."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from typing import TYPE_CHECKING

from ister.media.ass import Styles, with_usual_fields
from ister.media.facts import UnreadableError
from ister.media.streams import MIB, check_size
from ister.media.text import decode_text, unix_lines

if TYPE_CHECKING:
    from pysubs2 import SSAEvent, SSAFile, SSAStyle

MAX_SUBTITLE_BYTES = 64 * MIB
DEFAULT_FRAME_RATE = 24000 / 1001
PIECE_LENGTH = 500_000

_VOBSUB_MAGIC = b"\0\0\x01\xba"
_STYLE_TAG = re.compile(r"(</?[ibu]>)")
_VTT_CUE = re.compile(r"^[\d:. \t]+-->.*(?:\n(?!.*-->).+)*", re.MULTILINE)
_VTT_WORD_TIME = re.compile(r"<[\d:.]+>")
_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*+\n){2,}+")
_LOOSE_TIME = r"(?:(\d\d?): ?)?(\d\d?): ?(\d\d?)(?:[,.:] ?(\d{1,3}))?"
_LOOSE_SPAN = re.compile(
    rf"^(?![\d:]{{8}},\d{{3}} --> [\d:]{{8}},\d) *{_LOOSE_TIME} *--?> *{_LOOSE_TIME}(?![\d:]).*",
    re.MULTILINE,
)
_BEFORE_CUE = re.compile(
    r"\n(?=Dialogue: ?\w+(?:=0)?,\d)|\n\n(?=(?:\d{1,9}\n)?[\d:.,]{9,12} --> \d)"
)
_HEAD_LENGTH = 4096
_SUBVIEWER_SPAN = re.compile(r"^[\d:]{7,8}\.\d+,[\d:]{7,8}\.\d+ *$", re.MULTILINE)
_SUBVIEWER_BREAK = re.compile(r"\[br\]", re.IGNORECASE)
_VTT_TOP = re.compile(r"(-->.* line:(?:[0-4]|[0-3]?\d(?:\.\d+)?%)(?![\d.%]).*\n)")
_TOP = r"{\an8}"
_CAPITAL_TAG = re.compile(r"</?[IBU]>")
_MAX_OVERRIDES = 50
_OVERRIDE = re.compile(r"\{[^{}]*\}")
_DRAWING = re.compile(r"\\p\d")
_NO_CUES = (
    "The file holds no subtitles in SRT, WebVTT, ASS, SSA, MicroDVD or SAMI form. "
    "Save it again in one of these."
)


@dataclass(frozen=True, slots=True)
class Cue:
    start_ms: int
    end_ms: int
    text: str  # Lines joined by "\n". The only markup is <i>, <b> and <u>.
    at_top: bool = False


@dataclass(frozen=True, slots=True)
class Subtitles:
    format: str  # srt, vtt, ass, ssa, microdvd, sami...
    cues: tuple[Cue, ...]


@dataclass(frozen=True, slots=True)
class ExtractedSubtitle:
    stream_index: int
    srt: bytes = b""  # Also empty for a sound stream that shows nothing.
    failure: str | None = None
    ass: bytes = b""  # Only of a stream in ASS or SSA that shows something.


def check_not_pictures(data: bytes) -> None:
    if data.startswith(_VOBSUB_MAGIC):
        raise UnreadableError(
            "These are VobSub subtitles, which are pictures and not text. "
            "Convert them to SRT, or merge them into the video file."
        )


def parse_subtitles(
    data: bytes, *, frame_rate: float | None = None, language: str | None = None
) -> Subtitles:
    """Read a sidecar by its content. `frame_rate` times a MicroDVD file that states none."""
    check_size(len(data), MAX_SUBTITLE_BYTES, "The subtitle file")
    check_not_pictures(data)
    # pysubs2 takes quadratic time over a run of blank lines.
    text = _BLANK_LINES.sub("\n\n", subtitle_text(data, language))
    if _SUBVIEWER_SPAN.search(text, 0, _HEAD_LENGTH):
        text = _SUBVIEWER_BREAK.sub("\n", text)
    elif text.startswith("["):
        text = with_usual_fields(text)
    cues: list[Cue] = []
    for piece in _pieces(text):
        try:
            parsed = _load(piece, frame_rate or DEFAULT_FRAME_RATE)
        except Exception as error:
            raise UnreadableError(_NO_CUES) from error
        cues += _cues(parsed)
    if not cues:
        raise UnreadableError(_NO_CUES)
    cues.sort(key=attrgetter("start_ms", "end_ms"))
    # Typesetting repeats a line on several layers.
    unique = dict.fromkeys(cues) if parsed.format in ("ass", "ssa") else cues
    return Subtitles(str(parsed.format), tuple(unique))


def subtitle_text(data: bytes, language: str | None = None) -> str:
    return unix_lines(decode_text(data, language)).replace("\0", "").replace("\ufeff", "").lstrip()


def _pieces(text: str) -> Iterator[str]:
    """Cut a long file between cues, as pysubs2 takes thirty times a text's size to hold it."""
    first = _BEFORE_CUE.search(text)
    head = text[: first.end()] if first and text.startswith("[") else ""
    head = "WEBVTT\n\n" if text.startswith("WEBVTT") else head
    start = 0
    while cut := _BEFORE_CUE.search(text, max(start, len(head)) + PIECE_LENGTH):
        yield (head if start else "") + text[start : cut.start()]
        start = cut.end()
    yield (head if start else "") + text[start:]


def _cues(parsed: "SSAFile") -> Iterator[Cue]:
    styles = Styles(parsed)
    for event in parsed.events:
        style = styles.named(event.style)
        shown = shown_text(event, style)
        if shown and not event.is_comment:
            unescaped = html.unescape(shown) if parsed.format == "vtt" else shown
            yield Cue(event.start, event.end, unescaped, styles.is_at_top(event.text, style))


def _load(text: str, frame_rate: float) -> "SSAFile":
    from pysubs2 import SSAFile
    from pysubs2.exceptions import UnknownFPSError

    if text.startswith("WEBVTT"):
        # pysubs2 would show notes, cue names and word timings as text of the cue before.
        cues = _VTT_CUE.findall(_VTT_WORD_TIME.sub("", text))
        placed = _VTT_TOP.sub(lambda line: line[0] + _TOP, "\n\n".join(cues))
        return SSAFile.from_string(placed, format_="vtt")
    if "<sami" in text[:1024].lower():
        parsed = SSAFile.from_string(text, format_="sami")
        for event, following in pairwise(parsed.events):
            # A blank entry is SAMI's way to end a cue, where pysubs2 guesses from the length.
            if not following.plaintext.strip():
                event.end = following.start
        return parsed
    if text.startswith("[Script Info]") and " Styles]" not in text:
        return SSAFile.from_string(text, format_="ass")  # pysubs2 tells the format by its styles.
    if text[:1].isdecimal() and "->" in text:
        text = _tidy_srt(text)
    try:
        return SSAFile.from_string(text)
    except UnknownFPSError:
        return SSAFile.from_string(text, fps=frame_rate)


def _tidy_srt(text: str) -> str:
    """Spell times and tags as pysubs2 needs them, since people and translators do not."""

    def span(found: re.Match[str]) -> str:
        parts = found.groups("0")
        return " --> ".join("{:0>2}:{:0>2}:{:0>2},{}".format(*parts[n : n + 4]) for n in (0, 4))

    text = _CAPITAL_TAG.sub(lambda tag: tag[0].lower(), _LOOSE_SPAN.sub(span, text))
    # pysubs2 takes a cue's last line for the next one's number, if it can be.
    return f"{text}\n\n0"


def shown_text(event: "SSAEvent", style: "SSAStyle") -> str:
    """Return the text of an ASS event as a cue has it."""
    from pysubs2.formats.substation import parse_tags

    text = event.text
    if text.count("{") > _MAX_OVERRIDES:  # Lettering effects, which take quadratic time to parse.
        text = _OVERRIDE.sub(lambda found: found[0] if _DRAWING.search(found[0]) else "", text)
        text = text if text.count("{") <= _MAX_OVERRIDES else ""
    parts = []
    for fragment, look in parse_tags(text, style) if "{" in text else [(text, style)]:
        if look.drawing or not fragment:
            continue
        # A bold style is a choice of font, while bold within a line is emphasis.
        marks = (("i", look.italic), ("b", look.bold and not style.bold), ("u", look.underline))
        for tag, wanted in marks:
            if wanted:
                fragment = f"<{tag}>{fragment}</{tag}>"
        parts.append(fragment)
    lines = re.split(r"\\[Nn]|\n", "".join(parts).replace(r"\h", " "))
    return "\n".join(filter(None, map(str.strip, lines)))


def to_srt(cues: Iterable[Cue], *, shift_ms: int = 0, keep_place: bool = False) -> bytes:
    """Return the cues as SRT. `keep_place` marks those at the top, which some TVs would print."""
    top = _TOP if keep_place else ""
    return "".join(
        f"{number}\n{_span(cue, ',')}\n{top * cue.at_top}{cue.text}\n\n"
        for number, cue in enumerate(_shifted(cues, shift_ms), 1)
    ).encode()


def to_webvtt(cues: Iterable[Cue], *, shift_ms: int = 0, header: str = "") -> bytes:
    """Return the cues as WebVTT. `header` is an extra line, such as HLS's X-TIMESTAMP-MAP."""
    head = f"WEBVTT\n{header}\n\n" if header else "WEBVTT\n\n"
    blocks = (
        f"{_span(cue, '.')}{' line:0' * cue.at_top}\n{_escaped(cue.text)}\n\n"
        for cue in _shifted(cues, shift_ms)
    )
    return (head + "".join(blocks)).encode()


def _shifted(cues: Iterable[Cue], shift_ms: int) -> Iterable[Cue]:
    for cue in cues:
        if cue.end_ms + shift_ms > 0:
            # A blank line would end the cue in both formats.
            text = "\n".join(line for line in cue.text.split("\n") if line.strip())
            yield Cue(max(cue.start_ms + shift_ms, 0), cue.end_ms + shift_ms, text, cue.at_top)


def _escaped(text: str) -> str:
    return "".join(
        part if position % 2 else html.escape(part, quote=False)
        for position, part in enumerate(_STYLE_TAG.split(text))
    )


def _span(cue: Cue, decimal_mark: str) -> str:
    return " --> ".join(
        f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}"
        f"{decimal_mark}{ms % 1000:03}"
        for ms in (cue.start_ms, cue.end_ms)
    )
