"""Read the text of an M3U, M3U8 or PLS playlist. The content decides which, never the name."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import StringIO
from itertools import islice
from typing import NamedTuple

from ister.media.facts import UnreadableError
from ister.media.formats import FORMATS, extension_of
from ister.net import hls

MAX_TEXT_BYTES = 64 * 1024 * 1024
MAX_ENTRIES = 500_000

_M3U_HEADER = re.compile(r"\s*+#EXT(?:M3U|INF)", re.IGNORECASE)
_PLS_HEADER = re.compile(r"(?:\s*+[;#][^\r\n]*+)*+\s*+(?:\[playlist\]|file1\s*=)", re.IGNORECASE)
_MARKUP = re.compile(r"\s*+<")
_URL = re.compile(r"[a-z][a-z0-9+.-]++://", re.IGNORECASE)
_NAME_END = re.compile(r"[?|]")
_UP_TO_TITLE = re.compile(r'(?:[^,"]++|"[^"]*+"|")*+,')
_SECONDS = re.compile(r"\s*+([0-9]{1,6}(?:\.[0-9]+)?)(?![0-9])")
_GUIDE_NAME = re.compile(r'tvg-name="([^"]*)"', re.IGNORECASE)
_PLS_KEY = re.compile(r"(file|title|length)\s*([0-9]{1,9})\s*=\s*(.*)", re.IGNORECASE | re.ASCII)


class PlaylistEntry(NamedTuple):
    target: str  # as written
    title: str = ""
    subtitle: str = ""
    duration_ms: int | None = None


@dataclass(frozen=True, slots=True)
class ParsedPlaylist:
    entries: tuple[PlaylistEntry, ...] = ()
    title: str = ""
    is_hls: bool = False  # one stream, whose segments are not entries


def parse_playlist(text: str) -> ParsedPlaylist:
    """Raise UnreadableError for anything else, such as an error page under a playlist's name."""
    if _MARKUP.match(text):
        raise UnreadableError("This is a web page or XML, not an M3U or PLS playlist.")
    text = text.rstrip("\0\x1a")  # padding, and the end mark of DOS editors
    if "\0" in text:
        raise UnreadableError("This is binary data, not an M3U or PLS playlist.")
    if hls.is_manifest(text):
        return ParsedPlaylist(is_hls=True)
    if _PLS_HEADER.match(text):
        return _parse_pls(_lines(text))
    playlist = _parse_m3u(_lines(text))
    if playlist.entries and not (_M3U_HEADER.match(text) or _names_media(playlist.entries)):
        raise UnreadableError("This is not a playlist: no line is a URL or names a media file.")
    return playlist


def _lines(text: str) -> Iterator[str]:
    # Not splitlines(), which also cuts at characters that titles may hold.
    return filter(None, map(str.strip, StringIO(text, newline=None)))


def _names_media(entries: Iterable[PlaylistEntry]) -> bool:
    return any(
        _URL.match(name) or extension_of(name) in FORMATS
        for entry in islice(entries, 1000)
        for name in (entry.target, *_NAME_END.split(entry.target, 1)[:1])
    )


def _parse_m3u(lines: Iterable[str]) -> ParsedPlaylist:
    entries: list[PlaylistEntry] = []
    list_title = title = subtitle = ""
    duration_ms = None
    for line in lines:
        line = line.lstrip("\ufeff")  # lists joined with `cat` have a mark at each seam
        if line.startswith("#"):
            tag, _, value = line.partition(":")
            tag = tag.upper()
            if tag == "#EXTINF":
                title, duration_ms = _title(value), _duration_ms(value)
            elif tag == "#DLNA-SUBTITLE":
                subtitle = _unquoted(value)
            elif tag == "#EXTVLCOPT" and value.lstrip()[:9].lower() == "sub-file=":
                subtitle = _unquoted(value.partition("=")[2])
            elif tag == "#PLAYLIST":
                list_title = value.strip()
        elif target := _unquoted(line):
            entries.append(PlaylistEntry(target, title, subtitle, duration_ms))
            _check_count(len(entries))
            title, subtitle, duration_ms = "", "", None
    if entries:
        last = entries[-1]
        entries[-1] = last._replace(title=last.title or title, subtitle=last.subtitle or subtitle)
    return ParsedPlaylist(tuple(entries), list_title)


def _parse_pls(lines: Iterable[str]) -> ParsedPlaylist:
    fields: dict[str, dict[int, str]] = {"file": {}, "title": {}, "length": {}}
    for match in filter(None, map(_PLS_KEY.match, lines)):
        values = fields[match[1].lower()]
        values[int(match[2])] = match[3]
        _check_count(len(values))
    titles, lengths = fields["title"], fields["length"]
    return ParsedPlaylist(
        tuple(
            PlaylistEntry(target, titles.get(number, ""), "", _duration_ms(lengths.get(number, "")))
            for number, written in sorted(fields["file"].items())
            if (target := _unquoted(written))
        )
    )


def _title(info: str) -> str:
    attributes = _UP_TO_TITLE.match(info)
    if attributes and (title := info[attributes.end() :].strip()):
        return title
    guide_name = _GUIDE_NAME.search(info)
    return guide_name[1].strip() if guide_name else ""


def _duration_ms(text: str) -> int | None:
    seconds = _SECONDS.match(text)
    return (round(float(seconds[1]) * 1000) or None) if seconds else None


def _unquoted(text: str) -> str:
    """Drop the quotes that Windows' "Copy as path" adds."""
    text = text.strip()
    return text[1:-1] if text[:1] == '"' == text[-1:] else text


def _check_count(count: int) -> None:
    if count > MAX_ENTRIES:
        raise UnreadableError(f"The playlist has more than {MAX_ENTRIES:,} entries. Split it.")
