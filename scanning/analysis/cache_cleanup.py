"""Deletes the cache files that no row names, and has those made again that are gone."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta

from django.apps import apps
from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.models import Directory, File, Stream
from ister.catalog.sources import storage_of
from ister.catalog.stores import own_directory
from ister.db import bulk
from ister.jobs import todo
from ister.storage.base import StorageKind
from ister.storage.names import from_disk, to_disk
from scanning.analysis.frame_sweeps import stills

# A job writes a file first and its row afterwards; this is the time it has for that.
GRACE = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Cleanup:
    paths: list[str]
    size_bytes: int
    dry_run: bool

    def __str__(self) -> str:
        from ister.plurals import counted

        verb = "Would delete" if self.dry_run else "Deleted"
        files = counted(len(self.paths), "unused cache file")
        return f"{verb} {files} ({self.size_bytes / 1e6:.1f} MB)."


def clean_cache(
    *, dry_run: bool, grace: timedelta = GRACE, check: Callable[[], None] = lambda: None
) -> Cleanup:
    """Delete old files that no row names. `check` is called between files, and may raise."""
    cache = own_directory(DirectoryPurpose.CACHE)
    storage = storage_of(cache)
    oldest_job = todo.running_jobs().aggregate(at=Min("started_at"))["at"] or timezone.now()
    cutoff_ns = min(timezone.now() - grace, oldest_job).timestamp() * 1e9
    named = set(_named_paths(cache))
    entries = dict(storage.files_under(""))
    # A link gives a file in use a second path.
    inodes_in_use = {entries[path].inode for path in named & entries.keys()} - {0}
    libraries = tuple(_other_directories_inside(cache))
    deleted, size_bytes = [], 0
    for path, entry in entries.items():
        if path in named or entry.inode in inodes_in_use or f"{path}/".startswith(libraries):
            continue
        check()
        try:
            # Asked anew, as a job may have written this path again since the listing.
            if storage.stat(path).mtime_ns >= cutoff_ns:
                continue
            if not dry_run:
                storage.delete(path)
        except FileNotFoundError:
            continue
        deleted.append(path)
        size_bytes += entry.size
    if not dry_run:
        _remake(cache, named - entries.keys())
    return Cleanup(sorted(deleted), size_bytes, dry_run)


def remake_all(cache: Directory) -> None:
    """Have what a cache holds made again, before that cache is forgotten."""
    _remake(cache, set(_named_paths(cache)))


def _named_paths(cache: Directory) -> Iterator[str]:
    """Yield the cache paths in every model's column pairs such as `directory` and `path`."""
    for model in apps.get_models():
        columns = {field.name: field for field in model._meta.concrete_fields}
        for name, field in columns.items():
            path_name = name.removesuffix("directory") + "path"
            if field.related_model is Directory and path_name in columns:
                rows = model._base_manager.filter(**{name: cache, f"{path_name}__isnull": False})
                yield from rows.values_list(path_name, flat=True).iterator()


def _other_directories_inside(cache: Directory) -> Iterator[str]:
    """Yield the directories that lie inside the cache folder. Their media is never deleted."""

    def real(directory: Directory) -> str:
        return from_disk(os.path.realpath(to_disk(directory.location))) + "/"

    root = real(cache)
    for directory in Directory.objects.filter(kind=StorageKind.LOCAL, node=cache.node_id):
        if directory != cache and real(directory).startswith(root):
            yield real(directory).removeprefix(root)


@transaction.atomic
def _remake(cache: Directory, lost: set[str]) -> None:
    for stage, rows, column in (
        ("stills", stills().filter(directory=cache), "path"),
        ("subtitles", Stream.objects.filter(text_directory=cache), "text_path"),
    ):
        files = bulk.select(rows, column, lost, "file", "file__directory")
        bulk.update(File, [f"{stage}_version"], [(0, file_id) for file_id, _ in files])
        for directory_id in {directory_id for _, directory_id in files}:
            todo.request(stage, directory_id)
