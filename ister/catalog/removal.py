"""Removing libraries and directories. Nothing here touches media.

A large one goes in short transactions, so that others can write meanwhile. Until the last, it is
still listed: if the removal is killed, another one finishes it, and a scan undoes it.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ister.catalog.changes import Change, changing
from ister.catalog.former_files import forget_files
from ister.catalog.libraries import refuse_declared
from ister.catalog.models import Directory, Library, Line
from ister.catalog.orphans import delete_abandoned_items
from ister.catalog.search.index import index_pending
from ister.db import bulk

FILES_A_STEP = 1000
LINES_A_STEP = 25_000


def remove_directory(directory: Directory) -> None:
    """Forget its files. Items with someone's history stay, hidden, for their return."""
    assert directory.library is not None
    list(removal_steps(directory.library, [directory]))


def remove_library(library: Library) -> int:
    """Return how many items stay, hidden, until their files are added again."""
    list(removal_steps(library, library.directories.all()))
    with changing(library.pk) as change:
        change.everything = True
        for directory in library.directories.all():  # Any added meanwhile.
            _delete_directory(directory, library)
        library.items.update(visible=False)
        library.removed, library.dlna = True, False
        library.save(update_fields=["removed", "dlna"])
        return library.items.count()


def removal_steps(library: Library, directories: Iterable[Directory]) -> Iterator[None]:
    """Remove the directories, and yield after each transaction."""
    refuse_declared(library)
    for directory in list(directories):
        yield from _emptying(directory)
        _delete_directory(directory, library)
        yield
    for _ in delete_abandoned_items(library.pk):
        yield
        while index_pending():  # Or the next search would have to, for all of them at once.
            yield
        yield


def _emptying(directory: Directory) -> Iterator[None]:
    lines = Line.objects.filter(folder__directory=directory).values_list("pk", flat=True)
    for line_ids in bulk.chunked(lines, LINES_A_STEP):
        with _changing(directory):
            bulk.delete(Line, line_ids)
        yield
    for file_ids in bulk.chunked(directory.files.values_list("pk", flat=True), FILES_A_STEP):
        with _changing(directory) as change:
            forget_files(change, directory, file_ids, removed=True)
        yield


@contextmanager
def _changing(directory: Directory) -> Iterator[Change]:
    with changing(directory.library_id) as change:
        change.everything = True
        # A scan would pass over the folders that look as they did.
        directory.folders.exclude(signature="").update(signature="")
        yield change


def _delete_directory(directory: Directory, library: Library) -> None:
    with _changing(directory) as change:
        library.refresh_from_db(fields=["former_locations"])
        library.former_locations = sorted({*library.former_locations, directory.location})
        library.save(update_fields=["former_locations"])
        scanned_meanwhile = list(directory.files.values_list("pk", flat=True))
        forget_files(change, directory, scanned_meanwhile, removed=True)
        bulk.delete(Directory, [directory.pk])
