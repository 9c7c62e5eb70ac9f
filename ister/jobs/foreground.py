"""Runs jobs to completion in a command, with or without a server beside it."""

import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.db.models import Q

from ister.jobs import leases
from ister.jobs.models import Job
from ister.jobs.queues import own_queues
from ister.jobs.run import Run, Watcher
from ister.jobs.runner import Turn, take_turn
from ister.jobs.stage import depth, stages
from ister.jobs.todo import due_jobs, pending_jobs

_WAIT_FOR_OTHERS_S = 0.1


def drive(stage_names: Collection[str], directory_ids: Collection[int] | None = None) -> list[Job]:
    """Work until none of these stages is due. Return the jobs that failed or were put off."""
    chosen = Q(stage__in=list(stage_names), queue__in=own_queues())
    if directory_ids is not None:
        chosen &= Q(directory__in=list(directory_ids)) | Q(directory=None)
    order = {name: (stages()[name].lane, depth(stages()[name])) for name in stage_names}
    failed: set[int] = set()
    leases.forget_dead_processes()
    with _progress_display() as watcher:
        while due := list(
            due_jobs().filter(chosen).exclude(pk__in=failed).values_list("pk", "stage")
        ):
            for job_id, _ in sorted(due, key=lambda job: (order[job[1]], job[0])):
                turn = take_turn(job_id, watcher)
                if turn is Turn.FAILED:
                    failed.add(job_id)
                if turn is not Turn.BUSY:
                    break
            else:
                time.sleep(_WAIT_FOR_OTHERS_S)
    unfinished = pending_jobs().filter(chosen) | Job.objects.filter(pk__in=failed)
    return list(unfinished.select_related("directory"))


@contextmanager
def _progress_display() -> Iterator[Watcher]:
    if not sys.stderr.isatty():
        yield lambda run: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as display:
        tasks: dict[int, progress.TaskID] = {}

        def show(run: Run) -> None:
            if run.job.pk not in tasks:
                while tasks:
                    display.remove_task(tasks.popitem()[1])
                label = f"{run.job.directory or 'All libraries'}: {run.job.stage}"
                tasks[run.job.pk] = display.add_task(label, total=run.total)
            display.update(tasks[run.job.pk], completed=run.done, total=run.total)

        yield show
