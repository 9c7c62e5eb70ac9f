"""Reads from the catalog the part of a season that is searched at once."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from django.db.models import QuerySet

from ister.catalog.kinds import FileRole, FileState, SegmentType
from ister.catalog.models import Directory, File, Item, ItemFile, Segment
from ister.catalog.nodes import reachable_directories
from ister.catalog.sources import spec_of
from ister.db import bulk
from ister.media.facts import Facts
from ister.storage.source import Source
from scanning.analysis.segments.decoder_calls import SEGMENTS_VERSION, choose_tracks
from scanning.analysis.segments.marks import (
    MIN_MS,
    EpisodeFile,
    Mark,
    MarkKey,
    Slice,
    from_chapters,
)
from scanning.models import DetectionOptOut, StoredFingerprint

# A daily show is searched in batches, each beside the nearest episodes that are done.
MAX_DUE_FILES = MAX_NEIGHBOURS = 30
MAX_DURATION_MS = 24 * 3600 * 1000


def episode_links() -> QuerySet[ItemFile]:
    return ItemFile.objects.filter(
        file__role=FileRole.EPISODE, file__state=FileState.OK, file__registered=True, is_extra=False
    )


def due_links(directory: Directory) -> QuerySet[ItemFile]:
    return episode_links().filter(
        file__directory=directory, file__segments_version__lt=SEGMENTS_VERSION
    )


def is_opted_out(season_id: int) -> bool:
    show = Item.objects.filter(pk=season_id).values("parent")
    return DetectionOptOut.objects.filter(show__in=show).exists()


def contents_of(file_ids: Collection[int]) -> dict[int, set[tuple[int, ...]]]:
    """Return all that a result depends on. It is dropped if this changes during the search."""
    columns = ("file__revision", "file__segments_version", "item", "start_ms", "duration_ms")
    found = bulk.grouped(episode_links(), "file", file_ids, *columns)
    return {file_id: set(rows) for file_id, rows in found.items()}


@dataclass(frozen=True, slots=True)
class Batch:
    season_id: int
    season_size: int
    rows: dict[int, File]
    due_ids: set[int]
    contents: dict[int, set[tuple[int, ...]]]
    files: tuple[EpisodeFile, ...]  # Those with sound to search.
    chapter_marks: dict[MarkKey, Mark]

    @property
    def needs_search(self) -> bool:
        slices = [part for file in self.files for part in file.slices]
        fresh = any(file.fresh for file in self.files)
        return fresh and any(len(part.settled) < len(SegmentType) for part in slices)


def _choose_files(
    season_id: int, directory: Directory, passed_over: Collection[int]
) -> tuple[dict[int, int], list[int], list[int]]:
    """Return each episode's position, the files to search, and those to compare them with."""
    links = episode_links().filter(item__parent=season_id)
    columns = ("item", "file", "file__directory", "file__segments_version")
    positions: dict[int, int] = {}
    due: dict[int, int] = {}
    done: dict[int, int] = {}
    for item_id, file_id, directory_id, version in links.order_by(
        "item__number", "item__key", "file"
    ).values_list(*columns):
        position = positions.setdefault(item_id, len(positions))
        if version >= SEGMENTS_VERSION:
            done[file_id] = position
        elif directory_id == directory.pk and file_id not in passed_over:
            due[file_id] = position
    # Equal batches, so that the last is not a lone episode.
    batch_count = math.ceil(len(due) / MAX_DUE_FILES) or 1
    chosen = list(due)[: math.ceil(len(due) / batch_count)]
    places = [due[file_id] for file_id in chosen]
    nearest = sorted(done, key=lambda f: min((abs(done[f] - p) for p in places), default=0))
    return positions, chosen, nearest[:MAX_NEIGHBOURS]


def _stored_fingerprints(rows: dict[int, File], due_ids: Collection[int]) -> dict[int, bytes]:
    return {
        stored.file_id: bytes(stored.data)
        for stored in StoredFingerprint.objects.filter(file__in=rows, version=SEGMENTS_VERSION)
        if stored.revision == rows[stored.file_id].revision
        and not (stored.finished and stored.file_id in due_ids)
    }


def _slices(
    rows: dict[int, File],
    facts: dict[int, Facts],
    positions: dict[int, int],
    neighbour_ids: list[int],
) -> tuple[dict[int, list[Slice]], dict[MarkKey, Mark]]:
    """Return each file's episodes with their settled marks, and the marks from chapters."""
    earlier = {
        (s.file_id, s.item_id, s.type): Mark(s.start_ms, s.end_ms)
        for s in Segment.objects.filter(file__in=neighbour_ids, manual=False)
    }
    chapter_marks = {}
    slices = defaultdict(list)
    for link in episode_links().filter(file__in=rows).order_by("start_ms"):
        if link.item_id not in positions:  # It is of another season, or a scan has just added it.
            continue
        duration_ms = link.duration_ms or rows[link.file_id].duration_ms or 0
        bounds = Mark(link.start_ms, link.start_ms + duration_ms)
        settled = {}
        for kind in SegmentType:
            key = (link.file_id, link.item_id, kind)
            if mark := from_chapters(kind, facts[link.file_id].chapters, bounds):
                settled[kind] = chapter_marks[key] = mark
            elif key in earlier:
                settled[kind] = earlier[key]
        slices[link.file_id].append(Slice(link.item_id, positions[link.item_id], bounds, settled))
    return slices, chapter_marks


def load(season_id: int, directory: Directory, unreadable_ids: Collection[int]) -> Batch:
    positions, due_ids, neighbour_ids = _choose_files(season_id, directory, unreadable_ids)
    # Read before the rows, so that a change in between can only drop a result.
    contents = contents_of(due_ids + neighbour_ids)
    rows = File.objects.select_related("directory").order_by("pk").in_bulk(contents)
    if is_opted_out(season_id):
        return Batch(season_id, len(positions), rows, set(due_ids), contents, (), {})
    facts = {file_id: row.facts for file_id, row in rows.items()}
    slices, chapter_marks = _slices(rows, facts, positions, neighbour_ids)
    readable = {directory.pk, *reachable_directories().values_list("pk", flat=True)}
    specs = lru_cache(spec_of)
    stored = _stored_fingerprints(rows, due_ids)
    tracks = choose_tracks([facts[file_id].streams for file_id in rows])
    files = tuple(
        EpisodeFile(
            row.pk,
            row.duration_ms,
            tuple(slices[row.pk]),
            fresh=row.pk in due_ids,
            source=Source(specs(row.directory), row.path, row.size)
            if row.directory_id in readable and row.pk not in unreadable_ids
            else None,
            stream_index=track,
            fingerprint=stored.get(row.pk),
        )
        for row, track in zip(rows.values(), tracks, strict=True)
        if track is not None and slices[row.pk] and row.duration_ms is not None
        if 2 * MIN_MS <= row.duration_ms <= MAX_DURATION_MS
    )
    return Batch(season_id, len(positions), rows, set(due_ids), contents, files, chapter_marks)
