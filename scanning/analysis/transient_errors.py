"""Errors that say nothing about a file's content: outages, and faults of Ister's own.

The file stays due, the others go on, and the job fails only at the end of its pass.
"""

from typing import TypeGuard

from ister.errors import IsterError
from ister.jobs.run import Run
from ister.media.facts import MissingToolError, UnreadableError
from ister.storage.base import describe


def is_transient(error: Exception | None) -> TypeGuard[Exception]:
    is_bad_content = isinstance(error, UnreadableError) and not isinstance(error, MissingToolError)
    return error is not None and not is_bad_content


def note_transient_error(run: Run, path: str, error: Exception) -> None:
    if isinstance(error, FileNotFoundError | MissingToolError):
        return  # No retry would help: it is left for the pass after the next scan.
    if isinstance(error, OSError):
        run.cursor["setback"] = f"Cannot read {path}: {describe(error)}"
    else:
        run.cursor["setback"] = f"Ister itself failed on {path}: {error!r}"


def end_pass(run: Run) -> bool:
    """Raise the pass's last transient error, if any, and have the retry start over."""
    if message := run.cursor.get("setback"):
        run.cursor = None
        with run.commit():
            pass
        raise IsterError(message)
    return False
