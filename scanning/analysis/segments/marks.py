"""Marks, the plain values that a search takes and gives, and the marks that chapters name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ister.catalog.kinds import SegmentType
from ister.media.facts import ChapterMark
from ister.storage.source import Source

MIN_MS = 10_000
MAX_MS = {SegmentType.INTRO: 150_000, SegmentType.OUTRO: 300_000}
# Measured edges are a little off, and a theme of exactly a limit's length still counts.
_UNDER_MS, _OVER_MS = 400, 5_000
# Audio confirms a chapter when both edges are this close.
CONFIRMING_MS = 1_000

_NUMBER = r"(?:\W*\d+)?"
_TITLES = {
    SegmentType.INTRO: r"op|opening(?:\W+(?:credits|titles?|theme|song|sequence))?|main titles?"
    r"|title sequence|theme song",
    SegmentType.OUTRO: r"ed|outro|ending(?:\W+(?:credits|theme|song))?"
    r"|(?:(?:end|closing)\W+)?credits|end titles?",
}
# "Intro" is as often the scene before the titles.
_DOUBTFUL_TITLE = "intro(?:duction)?"

MarkKey = tuple[int, int, SegmentType]  # With the ids of the file and the episode.


@dataclass(frozen=True, slots=True)
class Mark:
    start_ms: int
    end_ms: int


@dataclass(frozen=True, slots=True)
class Slice:
    item_id: int
    position: int  # In the season.
    bounds: Mark
    settled: dict[SegmentType, Mark]


@dataclass(frozen=True, slots=True)
class EpisodeFile:
    id: int
    duration_ms: int
    slices: tuple[Slice, ...]
    fresh: bool
    source: Source | None  # None if this node cannot read it.
    stream_index: int
    fingerprint: bytes | None


@dataclass(slots=True)
class Findings:
    finished: bool = False
    marks: dict[MarkKey, Mark] = field(default_factory=dict)
    fingerprints: dict[int, bytes] = field(default_factory=dict)  # Those that changed.
    transient_errors: dict[int, Exception] = field(default_factory=dict)


def is_plausible(kind: SegmentType, length_ms: int) -> bool:
    return MIN_MS - _UNDER_MS <= length_ms <= MAX_MS[kind] + _OVER_MS


def _named(chapters: Iterable[ChapterMark], names: str) -> list[Mark]:
    # Titles come numbered ("02. Opening", "OP1") and with the song ("Ending: Blue").
    title = re.compile(rf"(?:chapter)?[\W\d]*(?:{names}){_NUMBER}\s*(?:$|[:(\[\"“「]|- )", re.I)
    return [Mark(c.start_ms, c.end_ms) for c in chapters if title.match(c.title or "")]


def from_chapters(kind: SegmentType, chapters: Iterable[ChapterMark], episode: Mark) -> Mark | None:
    """Return the one chapter that names itself this kind of theme, in its half of the episode."""
    middle = (episode.start_ms + episode.end_ms) // 2
    half = (episode.start_ms, middle) if kind is SegmentType.INTRO else (middle, episode.end_ms)
    marks = [
        mark
        for mark in _named(chapters, _TITLES[kind])
        if half[0] <= mark.start_ms < half[1] and is_plausible(kind, mark.end_ms - mark.start_ms)
    ]
    # Beside "Credits", a chapter named "Ending" is the last scene.
    if len(marks) > 1:
        marks = [mark for mark in marks if mark in _named(chapters, r"(?:\w+\W+)?credits")]
    return marks[0] if len(marks) == 1 else None


def snap_to_chapter(heard: Mark, chapters: Iterable[ChapterMark]) -> Mark:
    """Take the exact edges of a chapter named Intro, if that is what was heard."""
    for mark in _named(chapters, _DOUBTFUL_TITLE):
        error_ms = max(abs(mark.start_ms - heard.start_ms), abs(mark.end_ms - heard.end_ms))
        if error_ms <= CONFIRMING_MS:
            return mark
    return heard
