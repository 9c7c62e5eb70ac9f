"""Asking for work, and taking the request back."""

from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from ister.jobs import nudges
from ister.jobs.models import Hold, Job
from ister.jobs.queues import queue_for
from ister.jobs.stage import Scope, Stage, stages

CLOCK_TOLERANCE = timedelta(minutes=5)  # Between nodes.


def request(
    stage_name: str, directory_id: int | None = None, subject: object = "", *, nudge: bool = True
) -> Job:
    """Ask for one more pass. Call it in the transaction that changed the data."""
    job = job_for(stages()[stage_name], directory_id, str(subject))
    Job.objects.filter(pk=job.pk).update(
        wanted=F("wanted") + 1, not_before=None, nudged_at=None, attempts=0, given_up=False
    )
    # One that is due already has had its nudge, or else the sweep finds it.
    if nudge and (job.wanted <= job.done or job.not_before or job.given_up):
        transaction.on_commit(lambda: nudges.send(job))
    return job


def job_for(stage: Stage, directory_id: int | None = None, subject: str = "") -> Job:
    queue = queue_for(stage, directory_id)
    if stage.scope is not Scope.DIRECTORY:
        directory_id = None
    job, _ = Job.objects.get_or_create(
        key=f"{stage.name}/{directory_id or queue}/{subject}",
        defaults={
            "stage": stage.name,
            "directory_id": directory_id,
            "subject": subject,
            "queue": queue,
        },
    )
    return job


def pending_jobs() -> QuerySet[Job]:
    """Return the jobs with work left, whether running, due or waiting."""
    return Job.objects.filter(wanted__gt=F("done"))


def due_jobs() -> QuerySet[Job]:
    waited = Q(not_before=None) | Q(not_before__lte=timezone.now())
    # A job that began before the clock was set back must not wait that much longer.
    started_in_the_future = Q(started_at__gt=timezone.now() + CLOCK_TOLERANCE)
    return pending_jobs().filter(waited | started_in_the_future)


def running_jobs() -> QuerySet[Job]:
    return Job.objects.filter(lease_until__gt=timezone.now())


def cancel(directory_ids: Iterable[int]) -> int:
    """Drop the directories' pending work. Running chunks lose their lease and commit no more."""
    jobs = pending_jobs().filter(directory__in=list(directory_ids))
    forgotten = dict.fromkeys(("serving", "cursor", "lease", "lease_until"))
    return jobs.update(done=F("wanted"), finished_at=timezone.now(), **forgotten)


def dead_letters() -> QuerySet[Job]:
    return Job.objects.filter(given_up=True)


def replay_dead_letters() -> int:
    """Request the jobs that were given up again. Each node's sweep finds its own."""
    return dead_letters().update(
        wanted=F("wanted") + 1, given_up=False, attempts=0, not_before=None, nudged_at=None
    )


def hold(directory_id: int, holder: str, duration: timedelta) -> None:
    """Start or renew a hold."""
    values = {"directory_id": directory_id, "expires_at": timezone.now() + duration}
    Hold.objects.update_or_create(holder=holder, defaults=values)


def release_hold(holder: str) -> None:
    """End a hold, and wake the jobs that were waiting for it."""
    held = Hold.objects.filter(holder=holder)
    waiting = pending_jobs().filter(directory__in=held.values("directory_id"), attempts=0)
    waiting.update(not_before=None, nudged_at=None)
    held.delete()


def is_held(directory_id: int) -> bool:
    return Hold.objects.filter(directory=directory_id, expires_at__gt=timezone.now()).exists()
