"""The words of a song, plain or timed, from an LRC file or from tags."""

import re
from contextlib import suppress
from typing import BinaryIO

from msgspec import Struct

from ister.media.formats import Medium, format_of
from ister.media.streams import MIB, decoding, read_whole
from ister.media.text import clean_text, decode_text, unix_lines

MAX_LYRICS_BYTES = MIB
MAX_LINES = 10_000
_DAMAGED = "The file's lyrics cannot be read. Tag it again, or put an .lrc file beside it."
# [01:02], [01:02.50], [01:02:50] and [1:01:02.50].
_TIME = re.compile(
    r"\s*\[(?:(\d\d?):(?=\d\d?:\d\d[.,]))?(\d{1,3}):(\d\d?)(?:[.,:](\d{1,6}))?\]", re.ASCII
)
_WORD_TIME = re.compile(r"<\d{1,3}:\d\d(?:[.,:]\d{1,6})?>", re.ASCII)
_HEADER = re.compile(
    r"\s*\[(ar|al|ti|au|by|re|ve|id|la|lr|lang|length|offset|tool|encoding|#)\s*:(.*)\]\s*", re.I
)
_OFFSET = re.compile(r"\s*([-+]?\d{1,9})", re.ASCII)


class LyricLine(Struct, frozen=True):
    text: str
    start_ms: int | None = None


class Lyrics(Struct, frozen=True):
    lines: tuple[LyricLine, ...] = ()  # All timed and in order, or none.

    @property
    def is_synced(self) -> bool:
        return bool(self.lines) and self.lines[0].start_ms is not None

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines).strip()


def read_lyrics(name: str, stream: BinaryIO) -> Lyrics:
    """Return the lyrics of an LRC file or an audio file. Among several, timed ones win."""
    if format_of(name).medium is not Medium.AUDIO:
        return parse_lyrics(decode_text(read_whole(stream, MAX_LYRICS_BYTES, "The lyrics file")))
    with decoding(stream, _DAMAGED) as watched:
        found = [parse_lyrics(text[:MAX_LYRICS_BYTES]) for text in _tagged_texts(watched)]
    return max(found, key=lambda one: (one.is_synced, bool(one.lines)), default=Lyrics())


def parse_lyrics(text: str) -> Lyrics:
    plain: list[str] = []
    timed: list[tuple[int, str]] = []
    offset_ms = 0
    for line in unix_lines(text).split("\n")[:MAX_LINES]:
        if header := _HEADER.fullmatch(line):
            if header[1].lower() == "offset" and (number := _OFFSET.match(header[2])):
                offset_ms = int(number[1])
            continue
        starts: list[int] = []
        end = 0
        while len(timed) + len(starts) < MAX_LINES and (time := _TIME.match(line, end)):
            hours, minutes, seconds, fraction = time.groups("0")
            whole_s = (int(hours) * 60 + int(minutes)) * 60 + int(seconds)
            starts.append(whole_s * 1000 + round(float(f".{fraction}") * 1000))
            end = time.end()
        words = clean_text(" ".join(_WORD_TIME.sub("", line[end:]).split())) or ""
        if not starts and timed and words:  # A line that was wrapped, or a translation.
            starts = [timed[-1][0]]
        timed += [(start, words) for start in starts]
        plain.append(words)
    if not any(words for _, words in timed):
        whole = "\n".join(plain).strip()
        return Lyrics(tuple(map(LyricLine, whole.split("\n"))) if whole else ())
    timed.sort(key=lambda line: line[0])
    # A positive offset shows the lines sooner.
    return Lyrics(tuple(LyricLine(words, max(start - offset_ms, 0)) for start, words in timed))


def _tagged_texts(stream: BinaryIO) -> list[str]:
    from mutagen import MutagenError

    from ister.media.audio_tags import fields_of, load_by_content, recoded, text_pairs

    with suppress(MutagenError):
        file = load_by_content(stream)
        if file is not None and (texts := recoded(fields_of(text_pairs(file.tags))).get("lyrics")):
            return texts
    from ister.media.containers import open_container

    with open_container(stream) as container:
        return fields_of(container.metadata.items()).get("lyrics", [])
