"""Whether a file is present, moved, gone or unavailable.

A file is gone once its folder lists without it. A folder that cannot be listed is unavailable, as
is a root or mount point that is suddenly empty: its files stay as they are and give nothing away.
"""

import os
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from ister.catalog.changes import Change
from ister.catalog.fields import paths_below
from ister.catalog.former_files import forget_files
from ister.catalog.kinds import FileRole, FileState
from ister.catalog.models import Directory, File, Folder
from ister.catalog.nodes import library_directories
from ister.catalog.sources import storage_of
from ister.db import bulk
from ister.storage.base import FOLDER_KINDS, Entry, EntryKind, Storage, StorageKind
from ister.storage.names import ancestors, to_disk
from scanning.models import Upkeep
from scanning.naming.litter import is_litter
from scanning.walk import rows

MISSING_FILES_KEPT = timedelta(days=30)
# A longer wait between two scans may be a clock that jumped, so no more of it counts.
LONGEST_COUNTED_WAIT = timedelta(days=1)
_NO_TIME = timedelta(0)


class Source(NamedTuple):
    """A file's row, from which a new file may have moved."""

    file_id: int
    directory_id: int
    path: str
    inode: int


def sign_of_absence(entries: list[Entry], *, is_disk: bool) -> str | None:
    """Return why a listing looks like that of an offline disk. `is_disk`: a root or mount point."""
    if entries and all(entry.kind is EntryKind.BROKEN for entry in entries):
        return f"Nothing in it can be opened ({entries[0].problem})"
    if is_disk and all(is_litter(e.name, is_folder=e.kind in FOLDER_KINDS) for e in entries):
        return "It is suddenly empty"
    return None


def holds_media(directory: Directory, folder_path: str) -> bool:
    """Say whether the catalog would lose files with this folder."""
    files = File.objects.filter(paths_below(folder_path), directory=directory)
    return files.exclude(Q(state=FileState.MISSING) | Q(role=FileRole.IGNORED)).exists()


def left_since_walk(storage: Storage, path: str) -> bool:
    """Say whether an unreadable file is gone. Only on a local disk does a failed stat show that."""
    if storage.spec.kind == StorageKind.LOCAL:
        try:
            storage.stat(path)
        except OSError:
            return True
    return False


def moved_away(sources: Sequence[Source], to: Directory, inodes: Collection[int]) -> list[Source]:
    """Return the files that have left their place, though no walk has seen that yet.

    `inodes` are those of the new files in the directory `to`.
    """
    left: list[Source] = []
    for directory in library_directories().filter(pk__in={s.directory_id for s in sources}):
        storage = storage_of(directory)
        absent = _not_found(storage, [s for s in sources if s.directory_id == directory.pk])
        above = {folder for source in absent for folder in ancestors(source.path)}
        offline = _unavailable(directory, storage, above)
        for source in absent:
            folder = next((path for path in ancestors(source.path) if path in offline), None)
            # A rename may leave a root empty or take it along. It keeps the disk and the inode.
            if folder is None or (source.inode in inodes and _share_disk(directory, folder, to)):
                left.append(source)
    return left


def _not_found(storage: Storage, sources: list[Source]) -> list[Source]:
    def is_absent(source: Source) -> bool:
        try:
            storage.stat(source.path)
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        return False

    at_once = storage.parallel_reads
    with ThreadPoolExecutor(at_once) as pool:  # On S3, each look is a request.
        return list(compress(sources, (pool.map if at_once > 1 else map)(is_absent, sources)))


def _unavailable(directory: Directory, storage: Storage, paths: Collection[str]) -> set[str]:
    """Return those of the folders that are unavailable now."""
    disks = directory.folders.filter(Q(path="") | Q(is_mount=True) | ~Q(error=""))
    found = set()
    for (path,) in bulk.select(disks, "path", paths, "path"):
        try:
            if sign_of_absence(storage.list(path), is_disk=True):
                found.add(path)
        except OSError:
            found.add(path)
    return found


def _share_disk(directory: Directory, folder: str, other: Directory) -> bool:
    if not directory.kind == other.kind == StorageKind.LOCAL:
        return False
    place = Path(to_disk(directory.location), to_disk(folder))
    try:
        nearest = next(path for path in (place, *place.parents) if os.path.lexists(path))
        return nearest.stat().st_dev == Path(to_disk(other.location)).stat().st_dev
    except OSError:
        return False


def mark_missing(directory_id: int, file_ids: Collection[int]) -> None:
    """Mark files as missing. A skipped file's row is deleted, as nothing hangs on it."""
    rows.flag_folders_of(file_ids)
    if file_ids:
        # The walk of another directory may have found some of them there in the meantime.
        files = File.objects.filter(pk__among=file_ids, directory=directory_id)
        files.filter(role=FileRole.IGNORED, links=None).delete()
        files.update(
            state=FileState.MISSING,
            cause="missing",
            reason="The file is no longer there. Its history is kept for its return.",
            missing_since=Upkeep.objects.get(directory=directory_id).walked_at,
            registered=False,
        )


@transaction.atomic
def count_time(directory: Directory) -> None:
    """Note the time of a walk, and keep a jump of the clock from counting against missing files."""
    now = timezone.now()
    upkeep, _ = Upkeep.objects.get_or_create(directory=directory, defaults={"walked_at": now})
    waited = now - upkeep.walked_at
    if uncounted := waited - min(max(waited, _NO_TIME), LONGEST_COUNTED_WAIT):
        missing = directory.files.filter(missing_since__isnull=False)
        missing.update(missing_since=F("missing_since") + uncounted)
    Upkeep.objects.filter(pk=upkeep.pk).update(walked_at=now)


def forget_long_missing(change: Change, directory: Directory) -> None:
    """Delete the rows of files that have been missing for 30 days, and of their folders."""
    upkeep = Upkeep.objects.filter(directory=directory).first()
    if upkeep is None or directory.error:
        return
    long_missing = File.objects.filter(missing_since__lt=upkeep.walked_at - MISSING_FILES_KEPT)
    owners = long_missing.values_list("pk", "directory")
    forget_files(change, directory, [pk for pk, owner in owners if owner == directory.pk])
    gone = directory.folders.filter(missing=True, hidden=False, is_playlist=False)
    while folder_ids := list(gone.filter(files=None, children=None).values_list("pk", flat=True)):
        bulk.delete(Folder, folder_ids)
