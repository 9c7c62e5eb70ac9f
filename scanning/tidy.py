"""The `tidy` stage: what can only be decided once a whole scan is in."""

from datetime import timedelta

from django.utils import timezone

from ister.catalog.kinds import LibraryType
from ister.catalog.models import Directory, File, Folder, Library
from ister.catalog.orphans import delete_abandoned_items
from ister.db import bulk
from ister.db.schema import refresh_statistics
from ister.jobs.run import Run
from ister.jobs.todo import pending_jobs
from scanning.register.collaborations import settle_collaborations

MISSING_FILES_KEPT = timedelta(days=30)
_EARLIER_STAGES = ("walk", "read", "game_trees", "register")


def tidy(run: Run) -> bool:
    directory = run.directory
    library = directory.library
    assert library is not None
    refresh_statistics()
    # A file that left one directory may be about to turn up in another. Its tidy comes later.
    unsettled = pending_jobs().filter(directory__library=library, stage__in=_EARLIER_STAGES)
    with run.commit():
        Library.lock(library.pk)
        if unsettled.exists():
            return False
        changed = _forget_long_missing(directory)
        if library.type == LibraryType.MUSIC:
            changed |= settle_collaborations(library.pk)
        if delete_abandoned_items(library.pk) or changed:
            Library.mark_changed(library.pk)
    return False


def _forget_long_missing(directory: Directory) -> bool:
    long_missing = File.objects.filter(missing_since__lt=timezone.now() - MISSING_FILES_KEPT)
    file_ids = [
        pk for pk, owner in long_missing.values_list("pk", "directory") if owner == directory.pk
    ]
    bulk.delete(File, file_ids)
    gone = Folder.objects.filter(directory=directory, missing=True, is_playlist=False)
    while folder_ids := list(gone.filter(files=None, children=None).values_list("pk", flat=True)):
        bulk.delete(Folder, folder_ids)
    return bool(file_ids)
