"""What is wrong with an installation: thorough checks, and alerts that are cheap to poll.

A feature lists its checks as `CHECKS` in a module named `doctor`.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from ister.config import data_dir
from ister.discovery import modules_named
from ister.logs import one_line

# A supervisor renews its note far sooner, so an older one is from a server that was stopped.
CRASH_NOTE_LIFETIME_S = 120


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    ERROR = "error"


@dataclass(frozen=True, slots=True)
class Finding:
    """Unless all is well, `message` says what to fix."""

    level: Level
    subject: str
    message: str


@dataclass(frozen=True, slots=True)
class Alert:
    """A fault of the running server, for Home, `doctor` and `/health`."""

    code: str
    summary: str  # Anyone may read this and the code.
    detail: str  # The cause and the remedy, for admins only.


def crash_notes_folder() -> Path:
    """Return where the supervisor leaves the last error of each child that keeps dying."""
    return data_dir() / "crashes"


def current_alerts() -> list[Alert]:
    """Return this node's alerts. It runs on each `/health`, so it must stay quick."""
    alerts = []
    for note in sorted(crash_notes_folder().glob("*")):
        with suppress(OSError):  # It is deleted when the child recovers.
            if time.time() - note.stat().st_mtime < CRASH_NOTE_LIFETIME_S:
                detail = (
                    f"{note.read_text()} The server's log has more. Fix that cause, or install "
                    "Ister again if a package is missing; the process then restarts by itself."
                )
                summary = f"The {note.name} process keeps stopping"
                alerts.append(Alert(f"{note.name}-failing", summary, detail))
    return alerts


def run_checks() -> Iterator[Finding]:
    for module in modules_named("doctor"):
        for check in module.CHECKS:
            try:
                yield from check()
            except Exception as error:  # One broken check must not hide the others.
                subject = check.__name__.removeprefix("check_").replace("_", " ")
                yield Finding(Level.ERROR, subject, one_line(str(error)))
