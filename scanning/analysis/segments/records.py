"""Writes what the search of a batch found."""

from collections.abc import Collection
from typing import Any

from django.db.models import Q

from ister.catalog.changes import Change
from ister.catalog.kinds import FileState, SegmentType
from ister.catalog.models import File, Segment
from ister.db import bulk
from scanning.analysis.segments.batches import Batch, contents_of, episode_links, is_opted_out
from scanning.analysis.segments.decoder_calls import SEGMENTS_VERSION
from scanning.analysis.segments.marks import Findings, snap_to_chapter
from scanning.models import StoredFingerprint


def _inherit_manual_marks(file_ids: Collection[int]) -> None:
    """Copy an admin's marks to the file that replaces the one that they were set for."""
    links = list(episode_links().filter(file__in=file_ids))
    gone = Q(file=None) | Q(file__state=FileState.MISSING)
    marks = Segment.objects.filter(gone, manual=True, item__in=[link.item_id for link in links])
    for mark in marks.order_by("-pk"):
        for link in links:
            place: dict[str, Any] = {
                "file_id": link.file_id,
                "item_id": mark.item_id,
                "type": mark.type,
            }
            if link.item_id == mark.item_id and not Segment.objects.filter(**place, manual=True):
                times = {"start_ms": mark.start_ms, "end_ms": mark.end_ms}
                values = {**times, "manual": True, "removed": mark.removed}
                Segment.objects.update_or_create(defaults=values, **place)
    marks.filter(file=None).delete()


def _write_marks(batch: Batch, findings: Findings, current: set[int]) -> None:
    marks = dict(batch.chapter_marks)
    for key, mark in findings.marks.items():
        is_intro = key[2] is SegmentType.INTRO
        marks[key] = snap_to_chapter(mark, batch.rows[key[0]].facts.chapters) if is_intro else mark
    if is_opted_out(batch.season_id):
        marks = {}
    due = batch.due_ids & current
    _inherit_manual_marks(due)
    segments = Segment.objects.filter(file__in=current)
    replaceable = Q(file__in=due, manual=False)
    standing = set(segments.exclude(replaceable).values_list("file", "item", "type"))
    columns = ("file_id", "item_id", "type", "start_ms", "end_ms")
    wanted = [
        (file_id, item_id, kind.value, mark.start_ms, mark.end_ms)
        for (file_id, item_id, kind), mark in marks.items()
        if file_id in current and (file_id, item_id, kind) not in standing
    ]
    bulk.reconcile(
        Segment, columns, segments.filter(replaceable).values_list(*columns, "pk"), wanted, 3
    )


def save(batch: Batch, findings: Findings, change: Change) -> None:
    change.files.update(batch.rows)
    now = contents_of(batch.rows)
    current = {file_id for file_id in now if now[file_id] == batch.contents[file_id]}
    for file_id in current & findings.fingerprints.keys():
        values = {"revision": batch.rows[file_id].revision, "version": SEGMENTS_VERSION}
        found = {"finished": file_id not in batch.due_ids, "data": findings.fingerprints[file_id]}
        StoredFingerprint.objects.update_or_create({**values, **found}, file_id=file_id)
    if findings.finished:
        _write_marks(batch, findings, current)
        StoredFingerprint.objects.filter(file__in=current).update(finished=True)
        File.objects.filter(pk__in=batch.due_ids & current).update(
            segments_version=SEGMENTS_VERSION
        )
