"""The streams that subtitle and audio files add to their videos."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from ister.catalog.kinds import StreamType
from ister.media.facts import Facts, StreamFacts
from scanning.naming.meanings import Subtitle, TrackFile
from scanning.readers.sidecars import VOBSUB_INDEX, VOBSUB_PICTURES

# Players keep one track per index, so a sidecar's must be past any embedded stream's.
FIRST_SIDECAR_INDEX = 1000
_OF_STREAM = ("type", "codec", "channels", "sample_rate", "bit_rate")
_OF_LABEL = ("language", "script", "region", "title", "default", "forced", "sdh")
COLUMNS = ("file_id", "sidecar_id", "sidecar_index", "index", *_OF_STREAM, *_OF_LABEL)
_CODECS = {"srt": "subrip", "vtt": "webvtt", "ssa": "ass", "smi": "sami", "sub": "microdvd"}


class Tracks:
    """Collects rows of `COLUMNS`. `paths` are those of all the sidecars that are present."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.rows: list[tuple[Any, ...]] = []
        self._counts: Counter[int] = Counter()
        self._pair_paths = {p.lower() for p in paths if p.lower().endswith((".idx", ".sub"))}

    def lacks_other_half(self, path: str, facts: Facts) -> bool:
        other = {VOBSUB_INDEX: "sub", VOBSUB_PICTURES: "idx"}.get(facts.format or "")
        return bool(other) and f"{path[:-3].lower()}{other}" not in self._pair_paths

    def add(self, video_id: int, sidecar_id: int, track: TrackFile, facts: Facts) -> None:
        streams = _streams(track, facts)
        for stream in streams:
            index = FIRST_SIDECAR_INDEX + self._counts[video_id]
            self._counts[video_id] += 1
            described = (getattr(stream, column) for column in _OF_STREAM)
            label = _label(track, stream, is_alone=len(streams) == 1)
            self.rows.append((video_id, sidecar_id, stream.index, index, *described, *label))


def _streams(track: TrackFile, facts: Facts) -> list[StreamFacts]:
    if not isinstance(track, Subtitle):
        return [stream for stream in facts.streams if stream.type == StreamType.AUDIO]
    if facts.streams or facts.format == VOBSUB_PICTURES:
        return list(facts.streams)
    format = facts.format or "srt"
    return [StreamFacts(0, StreamType.SUBTITLE.value, _CODECS.get(format, format))]


def _label(track: TrackFile, stream: StreamFacts, *, is_alone: bool) -> tuple[Any, ...]:
    """The name wins, unless the file holds several tracks that state their own languages."""
    best, other = (track, stream) if is_alone else (stream, track)
    spoken = best if best.language else other
    # Muxers flag every first track as the default, so only the name's flag counts.
    flags = (track.default, track.forced, track.sdh)
    return spoken.language, spoken.script, spoken.region, best.title or other.title, *flags
