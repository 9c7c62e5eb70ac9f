"""The one runner: claim, work, commit, go again. Workers and commands both drive it."""

import logging
from datetime import timedelta
from enum import Enum, auto

from django.db import OperationalError, connection, transaction
from django.db.models import F
from django.utils import timezone

from ister.catalog.nodes import this_node
from ister.errors import IsterError
from ister.jobs import decoders, leases
from ister.jobs.models import Failure, Job
from ister.jobs.run import Interrupted, Run, Watcher
from ister.jobs.stage import Lane, RetryLater, Stage, followers, stages
from ister.jobs.todo import CLOCK_TOLERANCE, due_jobs, request
from ister.logs import is_database_outage, one_line

logger = logging.getLogger(__name__)
MAX_ATTEMPTS = 5
FIRST_RETRY_S = 5
KEPT_FAILURES = 500


class Turn(Enum):
    IDLE = auto()  # Nothing was due.
    BUSY = auto()  # Someone else holds the lease.
    MORE = auto()
    FINISHED = auto()
    STOPPED = auto()  # Cancelled, or told to wait.
    FAILED = auto()


def take_turn(job_id: int, watcher: Watcher | None = None) -> Turn:
    """Do one chunk of a job, if it is due and free."""
    seen = due_jobs().filter(pk=job_id).first()
    if seen is None or seen.stage not in stages():
        return Turn.IDLE
    lease = leases.claim(due_jobs(), seen)
    if lease is None:
        return Turn.BUSY
    try:
        with leases.kept_alive(job_id, lease):
            return _work(stages()[seen.stage], job_id, lease, watcher)
    finally:
        leases.release(job_id, lease)


def _work(stage: Stage, job_id: int, lease: str, watcher: Watcher | None) -> Turn:
    Job.objects.filter(pk=job_id, lease=lease, serving=None).update(
        serving=F("wanted"), started_at=timezone.now(), progress_done=0, progress_total=None
    )
    job = Job.objects.select_related("directory__library").filter(pk=job_id, lease=lease).first()
    if job is None:
        return Turn.STOPPED
    if job.started_at and job.started_at > timezone.now() + CLOCK_TOLERANCE:
        leases.renew(job_id, lease, started_at=timezone.now(), not_before=None)
    niceness = decoders.SCAN_NICENESS if stage.lane is Lane.SCAN else decoders.IDLE_NICENESS
    run = Run(job, lease, stage.chunk_s, niceness, watcher)
    try:
        run.advance(0)
        if (job.directory is None or stage.is_on_for(job.directory)) and stage.work(run):
            run.save(cursor=run.cursor, attempts=0, error="")
            return Turn.MORE
        return _finish(run)
    except Interrupted:
        return Turn.STOPPED
    except RetryLater as wait:
        not_before = timezone.now() + timedelta(seconds=wait.delay_s)
        leases.renew(job_id, lease, not_before=not_before, error=str(wait))
        return Turn.STOPPED
    except Exception as error:
        if is_database_outage(error) and not connection.in_atomic_block:
            connection.close_if_unusable_or_obsolete()
        return _fail(run, lease, error)


def _finish(run: Run) -> Turn:
    job = run.job
    with transaction.atomic():
        finished = {"finished_at": timezone.now(), "attempts": 0, "error": ""}
        run.save(cursor=None, done=job.serving, serving=None, **finished)
        for follower in followers(stages()[job.stage], job.directory):
            # The chain that brought this job here carries them, so they need no nudge.
            request(follower.name, job.directory_id, nudge=False)
    return Turn.MORE if due_jobs().filter(pk=job.pk).exists() else Turn.FINISHED


def _fail(run: Run, lease: str, error: Exception) -> Turn:
    job = run.job
    expected = isinstance(error, OSError | IsterError | OperationalError)
    message = one_line(str(error) if expected else f"{type(error).__name__}: {error}")
    changes: dict[str, object] = {"attempts": job.attempts + 1, "error": message}
    if job.attempts + 1 >= MAX_ATTEMPTS:
        changes |= {"done": job.serving, "serving": None, "cursor": None, "given_up": True}
        changes["finished_at"] = timezone.now()
    else:
        changes["not_before"] = timezone.now() + timedelta(seconds=FIRST_RETRY_S * 4**job.attempts)
    with transaction.atomic():
        if not leases.renew(job.pk, lease, **changes):
            return Turn.STOPPED  # Its directory was removed under it, or it was cancelled.
        record_failure(job.stage, job.queue, message)
    if not (expected and run.in_foreground):  # A command reports its failed jobs itself.
        logger.error("%s failed: %s", job.stage, message, exc_info=None if expected else error)
    return Turn.FAILED


def record_failure(stage: str, queue: str, message: str) -> None:
    failure = Failure.objects.create(
        stage=stage, queue=queue, node_name=this_node().name, message=message
    )
    Failure.objects.filter(pk__lte=failure.pk - KEPT_FAILURES).delete()
