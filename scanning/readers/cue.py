"""Cue sheets: the tracks inside an album's audio files, and the files of a disc image."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

from ister.media.audio_tags import Fields
from ister.media.facts import CueTrack, Facts, Tags, UnreadableError
from ister.media.text import clean_text, distinct, read_metadata_text
from scanning.readers.tags import tags_of

FRAMES_PER_SECOND = 75

_COMMAND = re.compile(
    r"(?:REM\s+(?=DATE|GENRE|DISCNUMBER|COMPOSER|REPLAYGAIN))?(\w+)\s+(.*)", re.IGNORECASE
)
_FILE_TYPES = ("WAVE", "MP3", "AIFF", "BINARY", "MOTOROLA", "FLAC", "APE", "WAV", "OGG")
_TIME = re.compile(r"(\d{1,5}):(\d\d?)[:.](\d\d?)", re.ASCII)
_SHARED_FIELDS = {
    "DATE": "date",
    "GENRE": "genre",
    "COMPOSER": "composer",
    "SONGWRITER": "composer",
}
_ALBUM_FIELDS = _SHARED_FIELDS | {
    "TITLE": "album",
    "PERFORMER": "albumartist",
    "DISCNUMBER": "discnumber",
    "REPLAYGAIN_ALBUM_GAIN": "replaygainalbumgain",
    "REPLAYGAIN_ALBUM_PEAK": "replaygainalbumpeak",
}
_TRACK_FIELDS = _SHARED_FIELDS | {
    "TITLE": "title",
    "PERFORMER": "artist",
    "REPLAYGAIN_TRACK_GAIN": "replaygaintrackgain",
    "REPLAYGAIN_TRACK_PEAK": "replaygaintrackpeak",
}


@dataclass(slots=True)
class _Track:
    line: int
    is_audio: bool
    fields: Fields = field(default_factory=dict)
    file: str = ""
    start_ms: int | None = None


def read_cue_sheet(stream: BinaryIO) -> Facts:
    text = read_metadata_text(stream, "The cue sheet")
    return Facts(format="cue", cue_tracks=parse_cue_tracks(text), references=cue_files(text))


def cue_files(text: str) -> tuple[str, ...]:
    return distinct(_file(rest) for _, command, rest in _commands(text) if command == "FILE")


def parse_cue_tracks(text: str) -> tuple[CueTrack, ...]:
    album: Fields = {}
    tracks: list[_Track] = []
    file = ""
    for line, command, rest in _commands(text):
        if command == "FILE":
            file = _file(rest)
        elif command == "TRACK":
            number, *kind = rest.upper().split()
            tracks.append(_Track(line, kind in ([], ["AUDIO"]), {"tracknumber": [number]}))
        elif not tracks:
            if command in _ALBUM_FIELDS:
                album[_ALBUM_FIELDS[command]] = [_unquoted(rest)]
        elif command in _TRACK_FIELDS:
            tracks[-1].fields[_TRACK_FIELDS[command]] = [_unquoted(rest)]
        elif command == "INDEX" and rest.split()[0].lstrip("0") == "1":
            # A track's gap (INDEX 00) may lie in the file before.
            tracks[-1].file, tracks[-1].start_ms = file, _start_ms(rest.split()[-1], line)
    shared = album | {"artist": album.get("albumartist", [])}
    return _checked([track for track in tracks if track.is_audio], shared)


def _checked(tracks: list[_Track], shared: Fields) -> tuple[CueTrack, ...]:
    found: list[CueTrack] = []
    for track in tracks:
        if track.start_ms is None:
            raise UnreadableError(
                f"The track on line {track.line} of the cue sheet has no start. "
                "Add a line such as INDEX 01 00:00:00."
            )
        if found and found[-1].file == track.file and found[-1].start_ms >= track.start_ms:
            raise UnreadableError(
                f"The track on line {track.line} of the cue sheet does not start after the one "
                "before it. Correct its INDEX 01."
            )
        found.append(CueTrack(track.file, track.start_ms, tags_of(shared | track.fields) or Tags()))
    if not found:
        raise UnreadableError("The cue sheet lists no audio track. Replace it, or delete it.")
    return tuple(found)


def _commands(text: str) -> Iterator[tuple[int, str, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if match := _COMMAND.match(line.strip()):
            yield number, match[1].upper(), match[2]


def _unquoted(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] + text[-1] in ('""', "“”", "''")
    return text[1:-1] if is_quoted else text


def _file(rest: str) -> str:
    *name, kind = rest.rsplit(None, 1)
    if name and (kind.upper() in _FILE_TYPES or name[0].endswith('"')):
        rest = name[0]
    return clean_text(_unquoted(rest).replace("\\", "/")) or ""


def _start_ms(text: str, line: int) -> int:
    time = _TIME.fullmatch(text)
    if time is None:
        raise UnreadableError(
            f"Line {line} of the cue sheet has the time {text[:20]!r}. "
            "Write it as minutes:seconds:frames."
        )
    minutes, seconds, frames = map(int, time.groups())
    return (minutes * 60 + seconds) * 1000 + round(frames * 1000 / FRAMES_PER_SECOND)
