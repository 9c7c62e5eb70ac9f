"""The children that convert media, forked from a server process that has FFmpeg loaded.

That server holds 40 MB. So it ends while nobody plays, and the next child starts it again.
"""

import atexit
import multiprocessing
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import forkserver, resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from tempfile import TemporaryDirectory
from typing import Any

KEPT_FOR_VIEWERS_S = 600
_LOOK_EVERY_S = 5
_CONTEXT = multiprocessing.get_context("forkserver")


class _Server:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._needed_until = 0.0
        self._folder: TemporaryDirectory[str] | None = None

    def keep(self, seconds: float) -> None:
        with self._lock:
            self._needed_until = max(self._needed_until, time.monotonic() + seconds)
            if self._folder is None:
                # For its socket. Python would reuse one folder, which a cleaner of /tmp removes.
                self._folder = TemporaryDirectory(prefix="ister-")
                own: Any = multiprocessing.current_process()
                own._config["tempdir"] = self._folder.name

    def end_if_idle(self) -> None:
        with self._lock:
            is_due = time.monotonic() >= self._needed_until
            if self._folder is None or not is_due or multiprocessing.active_children():
                return
            # Python has no public way to end the two processes that it started for this.
            with self._folder, suppress(OSError):
                forkserver._forkserver._stop()  # type: ignore[attr-defined]
                resource_tracker._resource_tracker._stop()  # type: ignore[attr-defined]
            self._folder = None


_server = _Server()
_starting = threading.Lock()
atexit.register(_starting.acquire)  # A child that is left half started prints a traceback.


def fork(
    work: Callable[..., None], *arguments: Any, kept_s: float = KEPT_FOR_VIEWERS_S
) -> tuple[BaseProcess, Connection]:
    """Start `work(connection, *arguments)`. Return the child, and the connection's other end."""
    _server.keep(kept_s)
    ours, theirs = _CONTEXT.Pipe()
    with theirs, _starting:
        process = _CONTEXT.Process(target=work, args=(theirs, *arguments), daemon=True)
        process.start()
    return process, ours


def end_server_when_idle() -> None:
    def watch() -> None:
        while True:
            time.sleep(_LOOK_EVERY_S)
            _server.end_if_idle()

    threading.Thread(target=watch, name="forking", daemon=True).start()
