"""Finds what went wrong with files and folders, and has it tried again."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from ister.catalog.identity import sort_key
from ister.catalog.kinds import FileState
from ister.catalog.models import Directory, File, Folder, Library
from ister.console.causes import Cause, cause_named
from ister.jobs import todo
from ister.storage.names import ancestors
from scanning.scans import request_scan

MAX_TERM_WORDS = 8
_WORST_FIRST = [FileState.FAILED, FileState.MISSING, FileState.SKIPPED, FileState.OK]


@dataclass(frozen=True, slots=True)
class Group:
    code: str
    state: FileState
    count: int

    @property
    def cause(self) -> Cause:
        return cause_named(self.code)


def troubled_files(library: Library | None = None) -> QuerySet[File]:
    files = File.objects.filter(cause__gt="")  # Spelt as in the index that holds only these.
    return files.filter(directory__in=library.directories.all()) if library else files


def groups_of(library: Library | None) -> list[Group]:
    counted = troubled_files(library).values_list("cause", "state").annotate(count=Count("*"))
    groups = [Group(code, FileState(state), count) for code, state, count in counted.order_by()]
    return sorted(groups, key=lambda g: (_WORST_FIRST.index(g.state), -g.count, g.code))


def unavailable_folders(library: Library | None = None) -> QuerySet[Folder]:
    """Return the folders that cannot be listed. A playlist's error is shown with its file."""
    folders = Folder.objects.filter(missing=False, is_playlist=False).exclude(error="")
    return folders.filter(directory__library=library) if library else folders


def why_unreachable(files: list[File]) -> list[str]:
    """Return for each file the error of a folder above it that cannot be listed, or ""."""
    rows = unavailable_folders().values_list("directory", "path", "error") if files else []
    errors = {(directory_id, path): error for directory_id, path, error in rows}
    above = ([(file.directory_id, path) for path in ancestors(file.path)] for file in files)
    return [next(filter(None, map(errors.get, folders)), "") for folders in above]


def count_urgent() -> int:
    failed = troubled_files().filter(state=FileState.FAILED)
    return failed.count() + unavailable_folders().count() + todo.dead_letters().count()


def files_named(term: str) -> QuerySet[File]:
    """Return files in any state whose path has each word, as dots often stand for spaces."""
    files = File.objects.filter(directory__library__isnull=False)
    name = term.replace("\0", "").replace("\\", "/").rstrip("/").rpartition("/")[2]
    for word in name.split()[:MAX_TERM_WORDS]:
        files = files.filter(Q(path__icontains=word) | Q(sort_name__contains=sort_key(word)))
    return files


@transaction.atomic
def retry(files: QuerySet[File]) -> None:
    """Scan their directories, and read the failed ones again even if they have not changed."""
    files.filter(state=FileState.FAILED).update(read_version=0)
    for directory in Directory.objects.filter(pk__in=files.values("directory")):
        request_scan(directory)
