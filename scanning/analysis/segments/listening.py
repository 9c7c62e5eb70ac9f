"""A season's search as a decoder process runs it: opens files on demand and watches the time."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial

import numpy as np

from ister.catalog.kinds import SegmentType
from ister.media.containers import open_container
from ister.media.facts import UnreadableError
from scanning.analysis.segments.decoding import TrackReader
from scanning.analysis.segments.episodes import Episode, HopRange, Recording
from scanning.analysis.segments.fingerprints import HOP_MS, UNHEARD, Fingerprint, Sound
from scanning.analysis.segments.marks import EpisodeFile, Findings, Mark
from scanning.analysis.segments.matching import PHASES, probes
from scanning.analysis.segments.season import detect

MAX_OPEN_FILES = 6
# In a longer season, an episode without a theme keeps only its probes.
MAX_SEASON_KEPT_WHOLE = 4


class _OutOfTime(Exception):
    pass


class _Outage(Exception):
    def __init__(self, file_id: int, error: OSError) -> None:
        self.file_id, self.error = file_id, error


class _OpenFiles:
    """Opens files on demand. The time budget starts at the first read, so each turn advances."""

    def __init__(self, budget_s: float) -> None:
        self._budget_s = budget_s
        self._deadline: float | None = None
        self._open: dict[int, tuple[ExitStack, TrackReader | None]] = {}

    def read(self, file: EpisodeFile, start_ms: int, stop_ms: int) -> Sound | None:
        if self._deadline is None:
            self._deadline = time.monotonic() + self._budget_s
        elif time.monotonic() > self._deadline:
            raise _OutOfTime
        if file.id not in self._open and len(self._open) >= MAX_OPEN_FILES:
            self._close(next(iter(self._open)))
        with _blaming(file.id):
            opened = self._open.pop(file.id) if file.id in self._open else _open_track(file)
            _, reader = self._open[file.id] = opened
            return reader.read(start_ms, stop_ms) if reader else None

    def close(self) -> None:
        """Close the files, and raise any outage that FFmpeg took for the end of a file."""
        with ExitStack() as closing:
            for file_id in list(self._open):
                closing.callback(self._close, file_id)

    def _close(self, file_id: int) -> None:
        with _blaming(file_id):
            self._open.pop(file_id)[0].close()


@contextmanager
def _blaming(file_id: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _Outage(file_id, error) from error


def _open_track(file: EpisodeFile) -> tuple[ExitStack, TrackReader | None]:
    assert file.source is not None
    with suppress(UnreadableError), ExitStack() as stack:
        container = stack.enter_context(open_container(stack.enter_context(file.source.open())))
        reader = TrackReader(container, file.stream_index)
        return stack.pop_all(), reader
    return ExitStack(), None


def _span(mark: Mark) -> HopRange:
    return HopRange(round(mark.start_ms / HOP_MS), round(mark.end_ms / HOP_MS))


def _episodes(file: EpisodeFile, files: _OpenFiles) -> list[Episode]:
    fingerprint = Fingerprint.blank(file.duration_ms // HOP_MS + 1)
    if file.fingerprint is not None:
        fingerprint = Fingerprint.from_bytes(file.fingerprint)
    recording = Recording(fingerprint, partial(files.read, file) if file.source else None)
    return [
        Episode(
            part.position,
            recording,
            _span(part.bounds),
            file.fresh,
            {kind: _span(mark) for kind, mark in part.settled.items()},
        )
        for part in file.slices
    ]


def _thin_out(
    episodes: list[Episode], found: dict[SegmentType, dict[Episode, HopRange]], keep_whole: bool
) -> None:
    """Shrink the fingerprints to what later searches use: the theme, or where to seek one."""
    levels = episodes[0].recording.fingerprint.levels
    kept = np.zeros(len(levels), bool)
    for episode in episodes:
        for kind in SegmentType:
            spans = [window.widened(PHASES) for window in episode.windows(kind)]
            if theme := episode.settled.get(kind) or found[kind].get(episode):
                spans = [theme.widened(PHASES)]
            elif not keep_whole:
                spans = [probe for window in episode.windows(kind) for probe in probes(window)]
            for span in spans:
                kept[max(span.start, 0) : span.stop] = True
    levels[~kept] = UNHEARD


def _search(episode_files: Sequence[EpisodeFile], season_size: int, budget_s: float) -> Findings:
    files, findings = _OpenFiles(budget_s), Findings()
    by_file = [(file, _episodes(file, files)) for file in episode_files]
    season = sorted((e for _, own in by_file for e in own), key=lambda e: e.position)
    try:
        with suppress(_OutOfTime):
            found = {kind: detect(kind, season) for kind in SegmentType}
            findings.finished = True
    finally:
        files.close()
    for file, episodes in by_file:
        if findings.finished:
            _thin_out(episodes, found, season_size <= MAX_SEASON_KEPT_WHOLE)
            findings.marks |= {
                (file.id, part.item_id, kind): Mark(
                    span.start * HOP_MS, min(span.stop * HOP_MS, file.duration_ms)
                )
                for part, episode in zip(file.slices, episodes, strict=True)
                for kind in SegmentType
                if (span := found[kind].get(episode))
            }
        if (data := episodes[0].recording.fingerprint.to_bytes()) != file.fingerprint:
            findings.fingerprints[file.id] = data
    return findings


def search_season(
    episode_files: Sequence[EpisodeFile], season_size: int, budget_s: float
) -> Findings:
    """Search for themes. After an outage report only that, as the sound read is in doubt."""
    try:
        return _search(episode_files, season_size, budget_s)
    except _Outage as outage:
        return Findings(transient_errors={outage.file_id: outage.error})


def fingerprint_alone(file: EpisodeFile) -> bytes:
    files = _OpenFiles(math.inf)
    episodes = _episodes(replace(file, fingerprint=None), files)
    try:
        with ExitStack() as stack:
            stack.callback(files.close)
            for episode in episodes:
                for kind in SegmentType:
                    for window in episode.windows(kind):
                        episode.listen(window.widened(PHASES))
    except _Outage as outage:
        raise outage.error from None
    return episodes[0].recording.fingerprint.to_bytes()
