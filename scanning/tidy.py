"""The `tidy` stage: what can only be decided once a whole scan is in."""

from datetime import timedelta

from django.utils import timezone

from ister.catalog.changes import Change, changing
from ister.catalog.kinds import LibraryType
from ister.catalog.models import Directory, File, Folder, Metadata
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
    with run.commit(), changing(library.pk) as change:
        if unsettled.exists():
            return False
        _forget_long_missing(change, directory)
        if library.type == LibraryType.MUSIC:
            settle_collaborations(change, library.pk)
    for _ in delete_abandoned_items(library.pk):
        run.check()
    return False


def _forget_long_missing(change: Change, directory: Directory) -> None:
    long_missing = File.objects.filter(missing_since__lt=timezone.now() - MISSING_FILES_KEPT)
    file_ids = [
        pk for pk, owner in long_missing.values_list("pk", "directory") if owner == directory.pk
    ]
    change.files.update(file_ids)
    change.described.update(
        Metadata.objects.filter(file__among=file_ids).values_list("item", flat=True)
    )
    bulk.delete(File, file_ids)
    gone = Folder.objects.filter(directory=directory, missing=True, is_playlist=False)
    while folder_ids := list(gone.filter(files=None, children=None).values_list("pk", flat=True)):
        bulk.delete(Folder, folder_ids)
