"""What `ister upload` shows: the preview and the progress."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec
from rich import filesize, progress
from rich.console import Console

from ister.plurals import counted
from upload.messages import OPEN, EntryStatus, Preview, PreviewEntry, SessionReport

LISTED_SKIPS = 20
_WORDS = {
    EntryStatus.RECOGNISED: "new",
    EntryStatus.EXISTS: "already there",
    EntryStatus.IGNORED: "not media of this library",
    EntryStatus.INVALID: "with a name that cannot be used",
    EntryStatus.DUPLICATE: "listed twice",
    EntryStatus.BUSY: "part of another upload",
}


def amount(file_count: int, size_bytes: int) -> str:
    return f"{counted(file_count, 'file')}, {filesize.decimal(size_bytes)}"


def preview_lines(preview: Preview, *, in_full: bool) -> Iterator[str]:
    expected = (EntryStatus.RECOGNISED, EntryStatus.EXISTS)
    listed = [
        entry
        for entry in preview.entries
        if in_full or entry.warning or entry.status not in expected
    ]
    yield from map(_entry_line, listed if in_full else listed[:LISTED_SKIPS])
    if not in_full and len(listed) > LISTED_SKIPS:
        yield f"And {len(listed) - LISTED_SKIPS:,} more; --preview lists them all."
    counts = Counter(entry.status for entry in preview.entries)
    found = ", ".join(f"{counts[s]:,} {words}" for s, words in _WORDS.items() if counts[s])
    yield f"Found {found}. To send: {amount(preview.upload_files, preview.upload_bytes)}."


@contextmanager
def progress_bar(session: SessionReport) -> Iterator[Callable[[int], None]]:
    """Yield the function that counts sent bytes."""
    columns = (
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
    )
    total = sum(file.size for file in session.files)
    left = sum(file.size - file.received_bytes for file in session.files if file.status in OPEN)
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as display:
        task = display.add_task("", total=total, completed=total - left)
        yield lambda byte_count: display.advance(task, byte_count)


def _entry_line(entry: PreviewEntry) -> str:
    status = " ".join(filter(None, (entry.status, entry.ignore_reason))).lower().replace("_", " ")
    facts = msgspec.to_builtins(entry.recognition) or {}
    meaning = ", ".join(f"{name}: {value}" for name, value in facts.items())
    note = entry.detail or ". ".join(filter(None, (meaning, entry.outcome, entry.warning)))
    return f"{entry.relative_path} -> {status}" + (f" ({note})" if note else "")
