"""Requests periodic stages, and nudges due jobs that nobody is working on."""

from datetime import timedelta

from django.db.models import F, Q
from django.db.models.functions import Now
from django.utils import timezone

from ister.catalog.nodes import library_directories
from ister.jobs import leases, nudges
from ister.jobs.models import Job
from ister.jobs.queues import own_jobs
from ister.jobs.stage import Scope, stages
from ister.jobs.todo import due_jobs, job_for

RENUDGE_AFTER = timedelta(seconds=15)
NUDGES_PER_SWEEP = 20


def request_periodic() -> None:
    """Request the periodic stages that are due. Of several nodes, only one UPDATE succeeds."""
    now = timezone.now()
    directories = list(library_directories())
    for stage in stages().values():
        if stage.every is None:
            continue
        targets: list[int | None] = [None]
        if stage.scope is Scope.DIRECTORY:
            targets = [directory.pk for directory in directories if stage.is_on_for(directory)]
        # A finish in the future means that the clock was set back.
        recent = Q(finished_at__range=(now - stage.every, now + stage.every))
        for directory_id in targets:
            idle = Job.objects.filter(pk=job_for(stage, directory_id).pk, wanted=F("done"))
            if idle.exclude(recent).exists():
                idle.exclude(recent).update(wanted=F("wanted") + 1, attempts=0, given_up=False)


def nudge_forgotten() -> None:
    leases.forget_dead_processes()
    now = timezone.now()
    free = due_jobs().filter(Q(lease=None) | Q(lease_until__lt=Now()), stage__in=list(stages()))
    forgotten = free.exclude(nudged_at__range=(now - RENUDGE_AFTER, now))
    if not forgotten.exists():
        return
    jobs = forgotten.filter(own_jobs()).select_related("directory__library")
    by_urgency = sorted(jobs, key=lambda job: (stages()[job.stage].lane, job.pk))
    for job in by_urgency[:NUDGES_PER_SWEEP]:
        Job.objects.filter(pk=job.pk).update(nudged_at=now)
        if not nudges.send(job, to_this_node=True):
            return
