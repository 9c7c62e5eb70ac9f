"""Running a heavy stage on request, and switching it on or off for a library."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from ister.catalog.changes import changing
from ister.catalog.models import Directory, File, Library
from ister.catalog.nodes import library_directories
from ister.errors import IsterError
from ister.jobs import foreground, todo
from ister.jobs.stage import stages
from scanning.analysis.blurhash_sweeps import StoredPictureSweep
from scanning.analysis.segments.batches import episode_links
from scanning.analysis.segments.decoder_calls import SEGMENTS_VERSION
from scanning.analysis.stages import SWEEPS

HEAVY_STAGES = ("segments", "crop", "stills", "subtitles", "blurhash")
_Work = tuple[QuerySet[Any], int]  # Rows, and the version that finishes them.


@dataclass(frozen=True, slots=True)
class Report:
    total: int
    analysed: int
    left: int
    switched_off: list[str]  # Names of libraries.
    problems: list[str]


def switch(library: Library, stage_name: str, *, on: bool) -> None:
    """Switch a stage on or off for a library. Off keeps its results; on catches up."""
    _check(stage_name)
    with changing(library.pk):
        library.refresh_from_db()
        others = set(library.disabled_stages) - {stage_name}
        library.disabled_stages = sorted(others if on else {*others, stage_name})
        library.save(update_fields=["disabled_stages"])
        if on:
            for directory in library.directories.all():
                todo.request(stage_name, directory.pk)


def analyze(stage_name: str, library: Library | None = None, *, force: bool = False) -> Report:
    """Run a stage to its end in this process, on the directories that this node reaches."""
    _check(stage_name)
    reached = library_directories().filter(library=library) if library else library_directories()
    directories = [d for d in reached if stages()[stage_name].is_on_for(d)]
    off = {d.library.name for d in reached if d.library and stage_name in d.library.disabled_stages}
    stamp = f"{stage_name}_version"
    work = _work_of(stage_name, directories, library)

    def count_due() -> int:
        return sum(rows.filter(**{f"{stamp}__lt": version}).count() for rows, version in work)

    names = [stage_name]
    with transaction.atomic():
        for rows, _ in work if force else ():
            rows.update(**{stamp: 0})
        due = count_due()
        for directory in directories:
            todo.request(stage_name, directory.pk, nudge=False)
        if stage_name == "blurhash":
            todo.request("cache_blurhash", nudge=False)
            names.append("cache_blurhash")
    unfinished = foreground.drive(names, [directory.pk for directory in directories])
    problems = [f"{job.directory or 'The cache'}: {job.error}" for job in unfinished]
    left = count_due()
    total = sum(rows.count() for rows, _ in work)
    return Report(total, max(0, due - left), left, sorted(off), problems)


def _work_of(stage_name: str, directories: list[Directory], library: Library | None) -> list[_Work]:
    if stage_name == "segments":
        episodes = File.objects.filter(pk__in=episode_links().values("file"))
        return [(episodes.filter(directory__in=directories), SEGMENTS_VERSION)]
    sweeps = [kind(directory) for directory in directories for kind in SWEEPS[stage_name]]
    work = [(sweep.rows(), sweep.version) for sweep in sweeps]
    if stage_name == "blurhash":
        stored = StoredPictureSweep(None).rows()
        stored = stored.filter(item__library=library) if library else stored
        work.append((stored, StoredPictureSweep.version))
    return work


def _check(stage_name: str) -> None:
    if stage_name not in HEAVY_STAGES:
        raise IsterError(f"{stage_name!r} is no stage. Use {', '.join(HEAVY_STAGES)}.")
