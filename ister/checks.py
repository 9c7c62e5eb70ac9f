"""What is wrong with an installation: thorough checks, and alerts that are cheap to poll.

A feature lists its checks as `CHECKS` in a module named `doctor`.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass
from enum import StrEnum
from pathlib import Path

from ister.config import data_dir
from ister.discovery import modules_named
from ister.drafts import replacing
from ister.logs import one_line

# A note is renewed far sooner, so an older one is from a server that was stopped.
CRASH_NOTE_LIFETIME_S = 120
FULL_BELOW_BYTES = 64 * 2**20  # Or a fiftieth of a small disk.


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
    alerts = list(_full_disk())
    alerts += filter(None, (noted_alert(note.name) for note in data_dir().glob("alerts/[!.]*")))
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


def note_alert(alert: Alert) -> None:
    """Tell the node's other processes of a fault. Repeat it for as long as the fault lasts."""
    note = data_dir() / "alerts" / alert.code
    with suppress(OSError):  # A full disk has its own alert.
        if noted_alert(alert.code) == alert:
            note.touch()
            return
        note.parent.mkdir(exist_ok=True)
        with replacing(note) as draft:
            draft.write(json.dumps(astuple(alert)).encode())


def noted_alert(code: str) -> Alert | None:
    note = data_dir() / "alerts" / code
    with suppress(OSError, ValueError):
        if time.time() - note.stat().st_mtime < CRASH_NOTE_LIFETIME_S:
            return Alert(*json.loads(note.read_bytes()))
    return None


def clear_alert(code: str) -> None:
    with suppress(OSError):
        (data_dir() / "alerts" / code).unlink()


def _full_disk() -> Iterator[Alert]:
    try:
        disk = os.statvfs(data_dir())
    except OSError:
        return
    free, total = disk.f_bavail * disk.f_frsize, disk.f_blocks * disk.f_frsize
    lacks_inodes = disk.f_files > 0 and disk.f_favail == 0
    if free < min(FULL_BELOW_BYTES, total // 50) or lacks_inodes:
        room = "room for no more files" if lacks_inodes else f"{free >> 20} MiB left"
        detail = (
            f"The disk of {data_dir()} has {room}, so scans, edits and history may not be saved. "
            "Make room on it; Ister then goes on by itself."
        )
        yield Alert("disk-full", "The disk is full", detail)


def run_checks() -> Iterator[Finding]:
    for module in modules_named("doctor"):
        for check in module.CHECKS:
            try:
                yield from check()
            except Exception as error:  # One broken check must not hide the others.
                subject = check.__name__.removeprefix("check_").replace("_", " ")
                yield Finding(Level.ERROR, subject, one_line(str(error)))
