"""Checks that the directories can be scanned and watched."""

from collections.abc import Iterator
from pathlib import Path

from ister.catalog.models import Folder
from ister.catalog.nodes import library_directories
from ister.catalog.sources import storage_of
from ister.checks import Finding, Level
from ister.storage.base import StorageKind, describe
from scanning import report
from scanning.scans import scanned_directories

_WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")


def check_directories() -> Iterator[Finding]:
    directories = list(scanned_directories())
    if not directories:
        yield Finding(Level.WARNING, "libraries", "There are none. Add one: ister scan ~/Media")
    for directory in directories:
        subject = f"directory {directory.shown_location}"
        try:
            storage_of(directory).list("")
        except OSError as error:
            remedy = "Mount it, or check its permissions, address and keys."
            yield Finding(Level.ERROR, subject, f"Cannot be listed: {describe(error)}. {remedy}")
            continue
        counts = report.count_states(directory)
        yield Finding(Level.OK, subject, f"{counts['ok']:,} files")
        if counts["failed"]:
            message = f"{counts['failed']:,} failed. See `ister files --state failed`."
            yield Finding(Level.WARNING, subject, message)
        if directory.watch_problem:
            yield Finding(Level.WARNING, subject, f"Polled every minute. {directory.watch_problem}")
    for place, error_text in report.unavailable_folders(directories):
        yield Finding(Level.WARNING, f"folder {place}", error_text)
    for place, note in report.partly_used_playlists(directories):
        yield Finding(Level.WARNING, f"playlist {place}", note)


def check_watch_limit() -> Iterator[Finding]:
    if not _WATCH_LIMIT.exists():
        return
    limit = int(_WATCH_LIMIT.read_text())
    local = library_directories().filter(kind=StorageKind.LOCAL)
    needed = Folder.objects.filter(directory__in=local, missing=False, is_playlist=False).count()
    if needed < 0.9 * limit:
        yield Finding(Level.OK, "watch limit", f"{needed:,} of {limit:,} watches needed")
    else:
        remedy = f"sysctl fs.inotify.max_user_watches={2 * needed}"
        yield Finding(
            Level.WARNING, "watch limit", f"{needed:,} of {limit:,} needed. Run: {remedy}"
        )


def check_codecs() -> Iterator[Finding]:
    import av

    lacking = {"h264", "hevc", "aac", "ac3", "eac3", "mp3", "flac"} - av.codecs_available
    if lacking:
        message = f"PyAV lacks {', '.join(sorted(lacking))}. Install its binary wheel."
        yield Finding(Level.ERROR, "codecs", message)
    else:
        yield Finding(Level.OK, "codecs", f"PyAV {av.__version__}")


CHECKS = [check_directories, check_watch_limit, check_codecs]
