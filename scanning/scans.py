"""Asking for scans."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from ister.catalog.kinds import DirectoryPurpose, LibraryType
from ister.catalog.libraries import SCANNED_TYPES
from ister.catalog.models import Directory
from ister.catalog.nodes import library_directories
from ister.jobs import todo
from scanning.models import WalkRequest

_UNTIL_LISTED = ("walk", "read", "game_trees", "register", "sidecars", "tidy")


@transaction.atomic
def request_scan(
    directory: Directory, paths: Iterable[str] = ("",), *, confirmed_gone: bool = False
) -> None:
    """Have these files or folders looked at; by default, the whole directory.

    `confirmed_gone` is an admin's word that what looks like an absent disk there was deleted.
    """
    if directory.library and directory.library_type is LibraryType.PODCAST:
        return  # Its files are downloads, whose rows are written as they arrive.
    WalkRequest.objects.bulk_create(
        WalkRequest(directory=directory, path=path, confirmed_gone=confirmed_gone)
        for path in set(paths)
    )
    todo.request("walk", directory.pk)


def request_scans(library_ids: Iterable[int] | None = None) -> None:
    """Have these libraries scanned, or all of them, on whichever nodes hold their directories."""
    directories = Directory.objects.filter(purpose=DirectoryPurpose.LIBRARY)
    if library_ids is not None:
        directories = directories.filter(library__in=library_ids)
    for directory in directories:
        request_scan(directory)


def scanned_directories() -> QuerySet[Directory]:
    """Return the directories that this node scans: not those of podcasts' downloads."""
    return library_directories().filter(library__type__in=SCANNED_TYPES)


def is_scanning(library_ids: Iterable[int]) -> bool:
    """Say whether files of these libraries are still on their way into the catalog."""
    jobs = todo.pending_jobs().filter(stage__in=_UNTIL_LISTED, given_up=False)
    return jobs.filter(directory__library__in=list(library_ids)).exists()
