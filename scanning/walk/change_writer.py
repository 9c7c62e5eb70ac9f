"""Collects what a walk finds and commits it in batches.

What vanished, and new files that may be the same ones, wait for the end: only a complete walk
can tell a move from a deletion, and a cancelled one must sweep nothing.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import compress, groupby
from typing import Any, NamedTuple

from django.db.models import Max

from ister.catalog.changes import changing
from ister.catalog.kinds import FileRole, FileState
from ister.catalog.models import Directory, File
from ister.catalog.nodes import library_directories
from ister.catalog.sources import storage_of
from ister.db import bulk
from ister.jobs import todo
from ister.jobs.run import Run
from ister.storage.base import Storage, StorageKind
from scanning.walk import rows
from scanning.walk.compare import Differences, ListedFile
from scanning.walk.folders import FolderTree, KnownFolder
from scanning.walk.moves import Trace, match_moves

BATCH_FILES = 5000
Placed = tuple[KnownFolder, ListedFile]


class _Source(NamedTuple):
    file_id: int
    directory_id: int
    path: str


class ChangeWriter:
    def __init__(self, run: Run, tree: FolderTree) -> None:
        self._run = run
        self._directory = run.directory
        self._tree = tree
        self._last_old_id = File.objects.aggregate(last=Max("pk"))["last"] or 0
        # What a move keeps beside the size: the time, or on S3 the ETag that stands for the inode.
        self._kept = "inode" if self._directory.kind == StorageKind.S3 else "mtime_ns"
        self.counts: Counter[str] = Counter()
        self._new: list[Placed] = []
        self._changed: list[int] = []
        self._restated: list[tuple[int, KnownFolder, ListedFile]] = []
        self._signatures: dict[KnownFolder, str] = {}
        # These wait for the end.
        self._maybe_moved: list[Placed] = []
        self._gone_files: set[int] = set()
        self._gone_folders: list[KnownFolder] = []
        self._late_signatures: dict[KnownFolder, str] = {}

    def note(self, folder: KnownFolder, signature: str, found: Differences) -> None:
        self._restated += [(pk, folder, seen) for pk, seen in found.changed + found.restated]
        self._changed += [file_id for file_id, _ in found.changed]
        self._gone_files.update(found.gone)
        self.counts.update(new=len(found.new), changed=len(found.changed) + len(found.restated))
        for part in bulk.chunked(found.new, BATCH_FILES):
            if len(self._new) >= BATCH_FILES:
                self._tree.change(folder, signature="")
                self._flush()
            self._new += [(folder, seen) for seen in part]
        (self._late_signatures if found.gone else self._signatures)[folder] = signature
        if len(self._restated) >= BATCH_FILES:
            self._flush()

    def note_gone(self, folder: KnownFolder) -> None:
        self._gone_folders += self._tree.subtree(folder)

    def close(self) -> None:
        self._flush()
        present = File.objects.exclude(state=FileState.MISSING)
        gone_folder_ids = [folder.id for folder in self._gone_folders]
        self._gone_files.update(
            row[0] for row in bulk.select(present, "folder", gone_folder_ids, "pk")
        )
        if not (self._maybe_moved or self._gone_files or self._gone_folders):
            return
        for arrivals in self._arrivals_in_portions():
            self._settle(arrivals)
        for folder in self._gone_folders:
            self._tree.change(folder, missing=True, signature="", error="", is_mount=False)
        for folder, signature in self._late_signatures.items():
            self._tree.change(folder, signature=signature)
        with self._commit() as changed:
            changed |= self._gone_files
            rows.mark_missing(self._directory.pk, self._gone_files)
        self.counts.update(gone=len(self._gone_files))

    def _arrivals_in_portions(self) -> Iterator[list[Placed]]:
        """Return the possible moves in batches, with look-alikes in the same batch."""

        def contents(arrival: Placed) -> tuple[int, int]:
            return getattr(arrival[1], self._kept), arrival[1].size

        in_order = sorted(self._maybe_moved, key=contents)
        return bulk.packed((alike for _, alike in groupby(in_order, contents)), BATCH_FILES)

    def _settle(self, portion: list[Placed]) -> None:
        """Give each arrival the row of the file that it was, or a new one."""
        portion.sort(key=lambda arrival: arrival[1].path)
        sources = self._find_moves(portion)
        origin_ids = {old.directory_id for old in sources.values()} - {self._directory.pk}
        origins = list(Directory.objects.filter(pk__in=origin_ids))
        with self._commit(origins) as changed:
            moved = self._take(sources)
            arrivals = dict(enumerate((folder.id, seen) for folder, seen in portion))
            rows.restate(self._directory.pk, [(pk, *arrivals.pop(n)) for n, pk in moved.items()])
            changed.update(moved.values(), rows.add(self._directory.pk, list(arrivals.values())))
            for origin in origins:
                todo.request("register", origin.pk)
        self._gone_files.difference_update(moved.values())
        self.counts.update(new=-len(moved), moved=len(moved))

    def _take(self, sources: dict[int, _Source]) -> dict[int, int]:
        """Return the rows of the moved arrivals, but none that another walk has taken since."""
        ids = [old.file_id for old in sources.values()]
        in_place = set(bulk.select(File.objects.all(), "pk", ids, "pk", "directory_id", "path"))
        moved = {n: old.file_id for n, old in sources.items() if old in in_place}
        # No listing has shown these to be gone. Were they only offline, one must find them again.
        rows.forget_listings_of(set(moved.values()) - self._gone_files)
        return moved

    def _flush(self) -> None:
        old = self._old_files_like(self._new, "size", self._kept)
        twins = {(size, kept) for _, size, kept in old}
        new = []
        for folder, seen in self._new:
            if (seen.size, getattr(seen, self._kept)) in twins and seen.state == FileState.OK:
                self._maybe_moved.append((folder, seen))
                self._late_signatures.setdefault(folder, "")
            else:
                new.append((folder, seen))
        for folder, signature in self._signatures.items():
            if folder in self._late_signatures:
                self._late_signatures[folder] = signature
            else:
                self._tree.change(folder, signature=signature)
        for folder in self._late_signatures:
            self._tree.change(folder, signature="")
        if new or self._restated or self._tree.unsaved:
            with self._commit() as changed:
                added = rows.add(self._directory.pk, [(folder.id, seen) for folder, seen in new])
                changed.update(added, (pk for pk, _, _ in self._restated))
                rows.restate(
                    self._directory.pk, [(pk, f.id, seen) for pk, f, seen in self._restated]
                )
                rows.start_new_revision(self._changed)
        self._new, self._changed, self._restated, self._signatures = [], [], [], {}

    @contextmanager
    def _commit(self, others: Iterable[Directory] = ()) -> Iterator[set[int]]:
        """Yield the set in which to note the files that changed."""
        library_ids = [directory.library_id for directory in (self._directory, *others)]
        with self._run.commit(), changing(*library_ids) as change:
            has_new_folders = bool(self._tree.unsaved)
            self._tree.save()
            yield change.files
            change.everything = has_new_folders and not change.files

    def _old_files_like(self, arrivals: list[Placed], *columns: str) -> list[tuple[Any, ...]]:
        values = {getattr(seen, self._kept) for _, seen in arrivals if seen.size} - {0}
        if not self._last_old_id:
            return []
        files = File.objects.exclude(role=FileRole.IGNORED).exclude(pk__gt=self._last_old_id)
        if self._kept == "inode":
            files = files.filter(directory__kind=StorageKind.S3)
        return bulk.select(files, self._kept, values, "pk", *columns)

    def _find_moves(self, arrivals: list[Placed]) -> dict[int, _Source]:
        """Return the old row of each moved arrival."""
        own_id = self._directory.pk
        arrived = [
            Trace(s.size, getattr(s, self._kept), s.inode, s.path.rpartition("/")[2], own_id)
            for _, s in arrivals
        ]
        contents = {trace[:2] for trace in arrived}
        storages = {d.pk: storage_of(d) for d in library_directories()}
        columns = ("size", self._kept, "inode", "path", "directory_id", "state")
        alike = [r for r in self._old_files_like(arrivals, *columns) if r[1:3] in contents]

        def has_left(row: tuple[Any, ...]) -> bool:
            pk, *_, path, directory_id, state = row
            known = state == FileState.MISSING or pk in self._gone_files
            return known or _is_absent(storages.get(directory_id), path)

        at_once = storage_of(self._directory).parallel_reads
        with ThreadPoolExecutor(at_once) as pool:  # On S3, each look is a request.
            left = list(compress(alike, (pool.map if at_once > 1 else map)(has_left, alike)))
        sources = [_Source(pk, directory_id, path) for pk, *_, path, directory_id, _ in left]
        vanished = [
            Trace(size, kept, inode, path.rpartition("/")[2], directory_id)
            for _, size, kept, inode, path, directory_id, _ in left
        ]
        return {new: sources[old] for new, old in match_moves(arrived, vanished).items()}


def _is_absent(storage: Storage | None, path: str) -> bool:
    """Say whether a file has left a place that no walk has seen since."""
    try:
        if storage is not None:
            storage.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
