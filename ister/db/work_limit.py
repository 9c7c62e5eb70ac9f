"""A limit on the work of one request, whose SQL is cancelled when it runs out."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any, TypeVar

from django.db import connection, connections

from ister.errors import IsterError

MAX_WORK_S = 10
# After the client has left. A page's last word, such as its position, still gets written.
MAX_UNWANTED_WORK_S = 0.5
_LOOK_EVERY_S = 0.2
_WRITES = ("INSERT", "UPDATE", "DELETE")
_running = threading.local()
Result = TypeVar("Result")


class WorkLimitError(IsterError):
    http_status = 422

    def __init__(self) -> None:
        super().__init__(f"The request passes the limit of {MAX_WORK_S} s of work. Ask for less.")


class Work:
    """One request. Its work is its thread's CPU time, and the time that PostgreSQL spends on it."""

    def __init__(self) -> None:
        self.caller: object = None  # Who has signed in, once someone has.
        self.is_admin = False
        self.is_cancelled = False
        self._has_written = False
        self._lock = threading.Lock()
        self._database: Any = None  # Set while it runs.
        self._clock = 0
        self._offset_s = 0.0
        self._waiting_since: float | None = None

    async def run(
        self, threads: Executor, task: Callable[[], Result], is_wanted: Callable[[], bool]
    ) -> Result:
        """Run a blocking task on a thread, and cancel it if it works for too long."""
        loop = asyncio.get_running_loop()
        timer: asyncio.TimerHandle

        def look() -> None:
            nonlocal timer
            if self._spent_s() > (MAX_WORK_S if is_wanted() else MAX_UNWANTED_WORK_S):
                threading.Thread(target=self._cancel, name="cancel").start()
            timer = loop.call_later(_LOOK_EVERY_S, look)

        timer = loop.call_later(_LOOK_EVERY_S, look)
        try:
            return await loop.run_in_executor(threads, self._do, task)
        except asyncio.CancelledError:
            threading.Thread(target=self._cancel, name="cancel").start()
            raise
        finally:
            timer.cancel()

    def _do(self, task: Callable[[], Result]) -> Result:
        self._clock = time.pthread_getcpuclockid(threading.get_ident())
        self._offset_s = -time.thread_time()
        _running.work, self._database = self, connections["default"]
        # Not the context manager, which would drop the wrappers that a new connection adds.
        self._database.execute_wrappers.append(self._execute)
        try:
            return task()
        finally:
            with self._lock:
                self._database.execute_wrappers.remove(self._execute)
                _running.work = self._database = None

    def _execute(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        if self.is_cancelled and not sql.startswith(("ROLLBACK", "RELEASE", "PRAGMA")):
            raise WorkLimitError
        self._has_written = self._has_written or sql.startswith(_WRITES)
        if connection.vendor == "sqlite":
            return execute(sql, *arguments)
        self._waiting_since = began = time.monotonic()
        try:
            return execute(sql, *arguments)
        finally:
            self._waiting_since = None
            self._offset_s += time.monotonic() - began

    def _spent_s(self) -> float:
        # An admin's change, such as removing a library, runs to its end.
        if self._database is None or (self.is_admin and self._has_written):
            return 0
        since = self._waiting_since
        waited_s = time.monotonic() - since if since else 0
        return time.clock_gettime(self._clock) + self._offset_s + waited_s

    def _cancel(self) -> None:
        with self._lock, suppress(Exception):  # The connection may be closed or broken.
            if self._database is not None and not (self.is_admin and self._has_written):
                self.is_cancelled = True
                raw = self._database.connection
                raw.interrupt() if self._database.vendor == "sqlite" else raw.cancel()


def note_caller(caller: object, *, is_admin: bool = False) -> None:
    """Say who has signed in for the request of this thread."""
    if work := getattr(_running, "work", None):
        work.caller, work.is_admin = caller, is_admin


def check_work() -> None:
    """Raise WorkLimitError if the request of this thread was cancelled."""
    if (work := getattr(_running, "work", None)) and work.is_cancelled:
        raise WorkLimitError
