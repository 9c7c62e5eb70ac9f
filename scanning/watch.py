"""Keeps the catalog current: a folder watch where one works, and a poll behind it."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from django.db import Error, connection
from django.utils import timezone

from ister import config
from ister.catalog.models import Directory
from ister.jobs.models import Job
from ister.jobs.run import stopping
from ister.jobs.todo import pending_jobs
from ister.logs import one_line
from ister.storage.base import StorageKind
from ister.storage.mounts import is_on_network
from ister.storage.names import STAGING_FOLDER, from_disk, to_disk
from scanning.config import ScanConfig
from scanning.models import FullWalk, WalkRequest
from scanning.scans import request_scan, scanned_directories

logger = logging.getLogger(__name__)
DEBOUNCE_S = 2
MAX_PATHS_PER_SCAN = 2000
POLL_WHEN_WATCHED = timedelta(minutes=15)
POLL_WHEN_UNWATCHED = timedelta(seconds=60)
POLL_WHEN_REMOTE = timedelta(hours=1)
RETRY_WATCH_S = 600
MAX_BREAKDOWNS = 3
_NETWORK = "It is on a network file system, which does not report changes."
_LIMIT = "The limit on watches is reached. Raise fs.inotify.max_user_watches with sysctl."


class Watcher:
    """`tend` is called every few seconds."""

    def __init__(self) -> None:
        self._watches: dict[int, _Watch] = {}

    def tend(self) -> None:
        enabled = config.read(ScanConfig).watch
        directories = list(scanned_directories())
        local = {d.pk: d for d in directories if enabled and d.kind == StorageKind.LOCAL}
        for pk, watch in list(self._watches.items()):
            if pk not in local or watch.is_stale():
                self._watches.pop(pk).stop.set()
                if pk in local:
                    self._watches[pk] = _Watch(local[pk], watch.breakdowns)
        for pk, directory in local.items():
            watch = self._watches.get(pk) or self._watches.setdefault(pk, _Watch(directory))
            if watch.problem != directory.watch_problem:
                directory.watch_problem = watch.problem
                Directory.objects.filter(pk=pk).update(watch_problem=watch.problem)
        walks = Job.objects.filter(stage="walk")
        finished = FullWalk.objects.values_list("directory_id", "finished_at")
        # Requests outlast a walk that was cancelled or given up. The next poll takes them up.
        abandoned = walks.filter(directory__in=WalkRequest.objects.values("directory_id"))
        walked = dict([*finished, *abandoned.values_list("directory_id", "finished_at")])
        requested = set((walks & pending_jobs()).values_list("directory_id", flat=True))
        for directory in directories:
            last = walked.get(directory.pk)
            is_due = last is None or (
                enabled and abs(timezone.now() - last) >= _poll_every(directory)
            )
            if is_due and directory.pk not in requested:
                request_scan(directory)


def _poll_every(directory: Directory) -> timedelta:
    if directory.kind != StorageKind.LOCAL:
        return POLL_WHEN_WATCHED if directory.error else POLL_WHEN_REMOTE
    return POLL_WHEN_UNWATCHED if directory.watch_problem or directory.error else POLL_WHEN_WATCHED


class _Watch:
    def __init__(self, directory: Directory, breakdowns: int = 0) -> None:
        self.breakdowns = breakdowns  # In a row, each soon after its watch began.
        self._directory = directory
        self._location = Path(to_disk(directory.location))
        self._root = self._location.parent if directory.single_file else self._location
        self._identity = self._identify()
        self._started = time.monotonic()
        self.stop = threading.Event()
        self.problem = _NETWORK if is_on_network(str(self._location)) else ""
        if not self.problem:
            threading.Thread(target=self._run, name="watch").start()

    def is_stale(self) -> bool:
        """A watch does not survive its folder being replaced or mounted over."""
        if self.problem == _NETWORK:  # Looking at a dead share could block the schedule.
            return time.monotonic() - self._started > RETRY_WATCH_S
        retry = bool(self.problem) and time.monotonic() - self._started > RETRY_WATCH_S
        if self._identify() != self._identity:
            request_scan(self._directory)
            return True
        return retry or self.stop.is_set()

    def _identify(self) -> tuple[int, int] | None:
        try:
            status = self._root.stat()
        except OSError:
            return None
        return status.st_dev, status.st_ino

    def _run(self) -> None:
        try:
            self._follow()
        except OSError as error:
            limited = any(word in str(error).lower() for word in ("limit", "too many", "no space"))
            problem = _LIMIT if limited else f"It cannot be watched: {error}"
            logger.warning("%s is polled every minute. %s", self._location, problem)
            self.problem = problem  # Last, as another thread publishes it at once.
        except (RuntimeError, Error) as error:
            # Any event on a name that is not UTF-8 ends a watch, even a scan's own look at it.
            soon = time.monotonic() - self._started < POLL_WHEN_UNWATCHED.total_seconds()
            self.breakdowns = self.breakdowns + 1 if soon else 1
            if self.breakdowns < MAX_BREAKDOWNS:
                self.stop.set()
            else:
                self.problem = one_line(f"The watch keeps failing ({error}). Rename that path.")
        finally:
            connection.close()

    def _follow(self) -> None:
        root = self._root.resolve()
        last_change: dict[str, float] = {}
        changes = changes_in(root, recursive=not self._directory.single_file)
        for count, batch in enumerate(changes):
            if self.stop.is_set() or stopping.is_set():
                return
            now = time.monotonic()
            if count == 0:  # What changed since a walk passed, even a running one, had no event.
                last_change[""] = now - DEBOUNCE_S
            for _, changed in batch:
                path = from_disk(changed.removeprefix(str(root)).lstrip("/"))
                if not path.startswith(STAGING_FOLDER):
                    last_change[path] = now
            if settled := [path for path, at in last_change.items() if now - at >= DEBOUNCE_S]:
                request_scan(
                    self._directory, settled if len(settled) < MAX_PATHS_PER_SCAN else [""]
                )
                for path in settled:
                    del last_change[path]


def changes_in(root: Path, *, recursive: bool) -> Iterator[set[tuple[Any, str]]]:
    """Yield what changed, or nothing, twice a second. Raises OSError at the limit on watches."""
    import watchfiles

    watch = partial(
        watchfiles.watch,
        watch_filter=None,
        debounce=500,
        step=250,
        rust_timeout=500,
        yield_on_timeout=True,
        recursive=recursive,
    )
    try:
        yield from watch(root)
    except PermissionError:
        # A watch ends its descent at the first closed folder, such as lost+found. So each branch
        # gets its own; and since the option hides every error, they are first tried without it.
        forks, branches = _around_closed_folders(root)
        if not (recursive and forks):
            raise
        if branches:
            next(watch(*branches))
        yield from watch(*forks, *branches, ignore_permission_denied=True)


def _around_closed_folders(root: Path) -> tuple[list[Path], list[Path]]:
    """Return the folders that have a closed one below them, and their wholly open subfolders."""
    closed: list[OSError] = []
    readable = [Path(folder) for folder, _, _ in os.walk(root, onerror=closed.append)]
    above = {folder for error in closed for folder in Path(error.filename).parents}
    forks = [folder for folder in readable if folder in above]
    return forks, [folder for folder in readable if folder.parent in above and folder not in above]
