"""Leases on jobs: only the process that holds one may work on its job.

A lease expires unless it is renewed. On one machine nobody has to wait for that: each process
holds a file lock for its lifetime, so a dead holder is recognised at once.
"""

import atexit
import fcntl
import logging
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import IO

from django.db import Error, connection
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from ister.catalog.nodes import this_node
from ister.datafolder import subfolder
from ister.jobs.models import Job

logger = logging.getLogger(__name__)
LEASE = timedelta(seconds=30)
RENEWAL_S = 5


def claim(jobs: QuerySet[Job], seen: Job) -> str | None:
    """Take the job `seen` if it is still among `jobs` and free. The database's clock decides."""
    free = Q(lease=None) | Q(lease_until__lt=Now())
    if holder_is_dead(seen):
        free |= Q(lease=seen.lease)
    lease = f"{Path(_process_lock(subfolder('processes')).name).name}:{secrets.token_hex(4)}"
    taken = jobs.filter(free, pk=seen.pk).update(
        lease=lease, lease_until=Now() + LEASE, node_name=this_node().name, nudged_at=None
    )
    return lease if taken else None


def renew(job_id: int, lease: str, /, **changes: object) -> bool:
    """Extend the lease and apply the changes, or return False if it was lost."""
    changes = {"lease_until": Now() + LEASE, **changes}
    return bool(Job.objects.filter(pk=job_id, lease=lease).update(**changes))


def release(job_id: int, lease: str) -> None:
    """Give the lease back. If the database is away, keep trying in the background."""

    def attempt() -> bool:
        try:
            renew(job_id, lease, lease_until=None, lease=None)
        except Error:
            return False
        return True

    def keep_trying() -> None:
        for _ in range(LEASE.seconds):
            time.sleep(1)
            released = attempt()
            connection.close()
            if released:
                return

    if not attempt():
        threading.Thread(target=keep_trying, name="release", daemon=True).start()


def holder_is_dead(job: Job) -> bool:
    return job.lease is not None and _is_dead(subfolder("processes") / job.lease.partition(":")[0])


def forget_dead_processes() -> None:
    for path in subfolder("processes").iterdir():
        if _is_dead(path):
            Job.objects.filter(lease__startswith=f"{path.name}:").update(
                lease=None, lease_until=None, nudged_at=None
            )
            path.unlink(missing_ok=True)


@contextmanager
def kept_alive(job_id: int, lease: str) -> Iterator[None]:
    finished = threading.Event()

    def keep_renewing() -> None:
        while not finished.wait(RENEWAL_S):
            try:
                renew(job_id, lease)
            except Error as error:
                logger.debug("Cannot renew a lease: %s", error)
            finally:
                connection.close()

    threading.Thread(target=keep_renewing, name="lease", daemon=True).start()
    try:
        yield
    finally:
        finished.set()


@cache
def _process_lock(folder: Path) -> IO[str]:
    while True:
        path = folder / secrets.token_hex(8)
        file = path.open("w")
        fcntl.flock(file, fcntl.LOCK_EX)
        if path.exists():  # A sweep may have deleted it before it was locked.
            # The file stays: a full disk may have kept a lease from being given back.
            atexit.register(file.close)
            return file
        file.close()


def _is_dead(process_lock: Path) -> bool:
    """Return whether the file is there but unlocked. Without one, the process may be remote."""
    try:
        with process_lock.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        return False
    return True
