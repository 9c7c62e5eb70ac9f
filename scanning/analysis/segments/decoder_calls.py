"""What the stage asks of a decoder process, in plain values and without importing NumPy or PyAV."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ister.catalog.kinds import StreamType
from ister.media.facts import StreamFacts
from scanning.analysis.segments.marks import EpisodeFile, Findings

# Raise it to have every season searched again, from new fingerprints.
SEGMENTS_VERSION = 1
_TALKED_OVER = re.compile("[ck]omment|descri|deskri", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class SeasonCall:
    files: tuple[EpisodeFile, ...]
    season_size: int
    budget_s: float

    def __call__(self) -> Findings:
        from scanning.analysis.segments.listening import search_season

        return search_season(self.files, self.season_size, self.budget_s)


@dataclass(frozen=True, slots=True)
class SoloCall:
    """Fingerprints one file's windows, which shows whether it is what crashes the decoder."""

    file: EpisodeFile

    def __call__(self) -> bytes:
        from scanning.analysis.segments.listening import fingerprint_alone

        return fingerprint_alone(self.file)


def choose_tracks(files: Sequence[Sequence[StreamFacts]]) -> list[int | None]:
    """Return each file's audio stream, in the season's commonest language, as themes are dubbed."""
    tracks = [[s for s in streams if s.type == StreamType.AUDIO] for streams in files]
    spoken = Counter(language for own in tracks for language in {s.language for s in own})
    leading = Counter(min(own, key=lambda s: not s.default).language for own in tracks if own)

    def rank(track: StreamFacts) -> tuple[object, ...]:
        language = track.language
        talked_over = bool(_TALKED_OVER.search(track.title or ""))
        return talked_over, -spoken[language], -leading[language], language or "", not track.default

    return [min(own, key=rank).index if own else None for own in tracks]
