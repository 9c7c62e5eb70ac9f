"""The import that the pages started. It runs on a thread of the web process.

A job would have to keep the password in the database, and a view may work for only ten seconds.
"""

import logging
import threading
from dataclasses import dataclass

from django.db import connections

from ister.errors import IsterError
from metadata.imports.report import Report
from metadata.imports.run import Import, run_import

logger = logging.getLogger(__name__)
_FAULT = "The import stopped; the log says why. What came so far stays, and a rerun adds the rest."


@dataclass(slots=True)
class Attempt:
    asked: Import
    typed: dict[str, str]  # The form without its secret, to fill it in again.
    doing: str = "Signing in"
    report: Report | None = None
    error: str = ""

    @property
    def is_running(self) -> bool:
        return not (self.report or self.error)


_lock = threading.Lock()
_latest: Attempt | None = None


def latest() -> Attempt | None:
    return _latest


def start(attempt: Attempt, secret: str) -> None:
    global _latest
    with _lock:
        if _latest and _latest.is_running:
            raise IsterError("An import is running. Wait until it has ended.")
        threading.Thread(target=_run, args=(attempt, secret), name="import", daemon=True).start()
        _latest = attempt


def _run(attempt: Attempt, secret: str) -> None:
    def note(doing: str) -> None:
        attempt.doing = doing

    try:
        attempt.report = run_import(attempt.asked, secret, note)
    except IsterError as error:
        attempt.error = str(error)
    except Exception:
        logger.exception("An import failed")
        attempt.error = _FAULT
    finally:
        connections.close_all()
