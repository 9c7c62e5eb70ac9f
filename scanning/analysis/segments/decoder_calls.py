"""What the stage asks of a decoder process, in plain values and without importing NumPy or PyAV."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ister.catalog.kinds import SegmentType, StreamType
from ister.media.facts import StreamFacts
from ister.storage.source import Source
from scanning.analysis.segments.marks import Mark, MarkKey

# Raise it to have every season searched again, from new fingerprints.
SEGMENTS_VERSION = 1
_TALKED_OVER = re.compile("[ck]omment|descri|deskri", re.IGNORECASE)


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
    setbacks: dict[int, Exception] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class SeasonOrder:
    files: tuple[EpisodeFile, ...]
    season_size: int
    budget_s: float

    def __call__(self) -> Findings:
        from scanning.analysis.segments.listening import search_season

        return search_season(self)


@dataclass(frozen=True, slots=True)
class SoloOrder:
    """Fingerprints one file's windows, which shows whether it is what crashes the decoder."""

    file: EpisodeFile

    def __call__(self) -> bytes:
        from scanning.analysis.segments.listening import fingerprint_alone

        return fingerprint_alone(self.file)


def choose_tracks(files: Sequence[Sequence[StreamFacts]]) -> list[int | None]:
    """Each file's audio stream, in the language that most of the season has: themes are dubbed."""
    tracks = [[s for s in streams if s.type == StreamType.AUDIO] for streams in files]
    spoken = Counter(language for own in tracks for language in {s.language for s in own})
    leading = Counter(min(own, key=lambda s: not s.default).language for own in tracks if own)

    def rank(track: StreamFacts) -> tuple[object, ...]:
        language = track.language
        talked_over = bool(_TALKED_OVER.search(track.title or ""))
        return talked_over, -spoken[language], -leading[language], language or "", not track.default

    return [min(own, key=rank).index if own else None for own in tracks]
