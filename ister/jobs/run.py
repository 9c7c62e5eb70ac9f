"""What a stage is given to do one chunk."""

import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction

from ister.catalog.models import Directory
from ister.jobs import decoders, leases
from ister.jobs.decoders import In, Out, Outcome
from ister.jobs.models import Job

_REPORT_EVERY_S = 1.0
# Set when the process is asked to stop: chunks then end at their next check.
stopping = threading.Event()


class Interrupted(BaseException):
    """The lease was lost or the process is stopping. Not an Exception: nobody may swallow it."""


Watcher = Callable[["Run"], None]  # Shows progress.


class Run:
    def __init__(
        self, job: Job, lease: str, chunk_s: float, niceness: int, watcher: Watcher | None
    ) -> None:
        self.job = job
        self.chunk_s = chunk_s
        self.subject = job.subject
        # Any JSON value; None at the start of a pass. Saved by each commit.
        self.cursor: Any = job.cursor
        self.done = job.progress_done
        self.total = job.progress_total
        self._lease = lease
        self._niceness = niceness
        self._watcher = watcher
        self._deadline = time.monotonic() + chunk_s
        self._reported_at = time.monotonic()

    @property
    def directory(self) -> Directory:
        assert self.job.directory is not None, f"{self.job.stage} has no directory"
        return self.job.directory

    @property
    def in_foreground(self) -> bool:
        """Someone is waiting at a command for this, so it may take every core."""
        return self._watcher is not None

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() >= self._deadline or stopping.is_set()

    @contextmanager
    def commit(self) -> Iterator[None]:
        """A transaction that saves the cursor too, and commits only while the lease is held."""
        with transaction.atomic():
            yield
            self.save(cursor=self.cursor)

    def advance(self, count: int = 1, *, total: int | None = None) -> None:
        """Report progress through the pass."""
        self.done += count
        if total is not None:
            self.total = total
        if self._watcher is not None:
            self._watcher(self)
        self.check()

    def check(self) -> None:
        """End the chunk if it was cancelled or the process is stopping. Cheap enough for loops."""
        if stopping.is_set():
            raise Interrupted
        if time.monotonic() - self._reported_at >= _REPORT_EVERY_S:
            self.save()

    def decode(
        self, function: Callable[[In], Out], inputs: Iterable[In], **options: Any
    ) -> Generator[Outcome[In, Out], None, None]:
        """See `decoders.decode`."""
        return decoders.decode(
            function, inputs, niceness=self._niceness, on_wait=self.check, **options
        )

    def save(self, **changes: object) -> None:
        """Write the progress and the changes to the job's row, or end the chunk if it is lost."""
        self._reported_at = time.monotonic()
        progress = {"progress_done": self.done, "progress_total": self.total}
        if not leases.renew(self.job.pk, self._lease, **progress, **changes):
            raise Interrupted
