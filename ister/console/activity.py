"""What the workers are doing, by directory."""

from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from django.utils import timezone

from ister.catalog.models import Directory
from ister.console.words import stage_label
from ister.jobs import todo
from ister.jobs.models import Job

MAX_JOBS = 200
MIN_MEASURED_S = 2  # A rate over a shorter time is unreliable.


@dataclass(frozen=True, slots=True)
class Progress:
    label: str
    done: int
    total: int | None
    per_second: float | None
    error: str

    @property
    def left_ms(self) -> float | None:
        if not (self.total and self.per_second):
            return None
        return max(self.total - self.done, 0) / self.per_second * 1000

    @property
    def rate(self) -> str:
        if self.per_second is None:
            return ""
        if self.per_second >= 1:
            return f"{self.per_second:,.0f} a second"
        return f"{self.per_second * 60:.1f} a minute"


@dataclass(frozen=True, slots=True)
class Work:
    directory: Directory | None
    begun: list[Progress]
    waiting: list[str]


def current_work() -> list[Work]:
    """Return the jobs that run, are due or have failed, by directory."""
    jobs = todo.due_jobs() | todo.pending_jobs().exclude(error="")
    ordered = jobs.select_related("directory").order_by("directory", "pk")[:MAX_JOBS]
    now, found = timezone.now(), []
    for directory, group in groupby(ordered, lambda job: job.directory):
        own = list(group)
        begun = [job for job in own if job.serving is not None or job.error]
        waiting = dict.fromkeys(stage_label(job.stage) for job in own if job not in begun)
        found.append(Work(directory, [progress_of(job, now) for job in begun], list(waiting)))
    return found


def progress_of(job: Job, now: datetime) -> Progress:
    elapsed_s = (now - job.started_at).total_seconds() if job.started_at else 0
    is_measured = job.progress_done > 0 and elapsed_s >= MIN_MEASURED_S
    rate = job.progress_done / elapsed_s if is_measured else None
    return Progress(stage_label(job.stage), job.progress_done, job.progress_total, rate, job.error)
