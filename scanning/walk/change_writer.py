"""Collects what a walk finds and commits it in batches.

What vanished, and new files that may be the same ones, wait for the end: only a complete walk
can tell a move from a deletion, and a cancelled one must sweep nothing.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any

from django.db.models import Max

from ister.catalog.changes import Change, changing
from ister.catalog.former_files import forget_files
from ister.catalog.kinds import HIDDEN_CAUSE, FileRole, FileState
from ister.catalog.models import Directory, File
from ister.db import bulk
from ister.jobs import todo
from ister.jobs.run import Run
from ister.storage.base import StorageKind
from scanning.read import read_ahead
from scanning.walk import missing, rows
from scanning.walk.compare import Differences, ListedFile
from scanning.walk.folders import FolderTree, KnownFolder
from scanning.walk.missing import Source
from scanning.walk.moves import Trace, match_moves

BATCH_FILES = 2500
_MIN_FILES_TO_READ_AHEAD = 100
Placed = tuple[KnownFolder, ListedFile]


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
        self._replaced: dict[int, Placed] = {}
        self._gone_files: set[int] = set()
        self._gone_folders: list[KnownFolder] = []
        self._late_signatures: dict[KnownFolder, str] = {}

    def note(self, folder: KnownFolder, signature: str, found: Differences) -> None:
        self._restated += [(pk, folder, seen) for pk, seen in found.changed + found.restated]
        self._changed += [file_id for file_id, _ in found.changed]
        self._gone_files.update(found.gone)
        self._replaced.update((pk, (folder, seen)) for pk, seen in found.replaced)
        changed = len(found.changed) + len(found.replaced) + len(found.restated)
        self.counts.update(new=len(found.new), changed=changed)
        for part in bulk.chunked(found.new, BATCH_FILES):
            if len(self._new) >= BATCH_FILES:
                self._tree.change(folder, signature="")
                self._flush()
            self._new += [(folder, seen) for seen in part]
        (self._late_signatures if found.gone or found.replaced else self._signatures)[folder] = (
            signature
        )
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
        if not (self._maybe_moved or self._replaced or self._gone_files or self._gone_folders):
            return
        self._write_plain_replacements()
        for arrivals in self._arrivals_in_portions():
            self._settle(arrivals)
        for folder in self._gone_folders:
            self._tree.change(folder, missing=True, hidden=False, ignore_rules="")
            self._tree.change(folder, signature="", error="", is_mount=False)
        for folder, signature in self._late_signatures.items():
            self._tree.change(folder, signature=signature)
        with self._commit() as change:
            change.files |= self._gone_files
            missing.mark_missing(self._directory.pk, self._gone_files)
        self.counts.update(gone=len(self._gone_files))

    def _contents(self, arrival: Placed) -> tuple[int, int]:
        return arrival[1].size, getattr(arrival[1], self._kept)

    def _write_plain_replacements(self) -> None:
        """Write the replaced files that were neither renumbered nor swapped."""
        twins = {
            row[1:] for row in self._old_files_like(self._replaced.values(), "size", self._kept)
        }
        arrived = twins.union(map(self._contents, self._maybe_moved))
        old = bulk.select(File.objects.all(), "pk", self._replaced, "pk", "size", self._kept)
        plain = [
            pk
            for pk, *was in old
            if tuple(was) not in arrived and self._contents(self._replaced[pk]) not in twins
        ]
        for file_ids in bulk.chunked(plain, BATCH_FILES):
            self._restated = [(pk, *self._replaced.pop(pk)) for pk in file_ids]
            self._changed = file_ids
            self._flush()

    def _arrivals_in_portions(self) -> Iterable[list[Placed]]:
        """Return the possible moves in batches, with look-alikes in the same batch."""
        if self._replaced:  # Written in parts, a chain of renames would put two rows at one path.
            return [[*self._maybe_moved, *self._replaced.values()]]
        in_order = sorted(self._maybe_moved, key=self._contents)
        return bulk.packed((alike for _, alike in groupby(in_order, self._contents)), BATCH_FILES)

    def _settle(self, portion: list[Placed]) -> None:
        """Give each arrival the row of the file that it was, or that it replaces, or a new one."""
        portion.sort(key=lambda arrival: arrival[1].path)
        sources = self._find_moves(portion)
        own_id = self._directory.pk
        origin_ids = {old.directory_id for old in sources.values()} - {own_id}
        origins = list(Directory.objects.filter(pk__in=origin_ids))
        with self._commit(origins) as change:
            moved = self._take(sources)
            staying = self._replaced.keys() - moved.values()
            at_path = {self._replaced[pk][1].path: pk for pk in staying}
            occupied = {n: at_path[s.path] for n, (_, s) in enumerate(portion) if s.path in at_path}
            overwritten = [occupied.pop(n) for n in moved if n in occupied]
            forget_files(change, self._directory, overwritten)
            arrivals = dict(enumerate((folder.id, seen) for folder, seen in portion))
            kept = moved | occupied
            rows.restate(own_id, [(pk, *arrivals.pop(n)) for n, pk in kept.items()])
            rows.start_new_revision(list(occupied.values()))
            change.files.update(kept.values(), rows.add(own_id, list(arrivals.values())))
            for origin in origins:
                todo.request("register", origin.pk)
        self._gone_files.difference_update(moved.values())
        onto_old = len(self._replaced) - len(occupied)
        self.counts.update(new=onto_old - len(moved), changed=-onto_old, moved=len(moved))

    def _take(self, sources: dict[int, Source]) -> dict[int, int]:
        """Return the rows of the moved arrivals, but none that another walk has taken since."""
        ids = [old.file_id for old in sources.values()]
        in_place = set(bulk.select(File.objects.all(), "pk", ids, "pk", *Source._fields[1:]))
        moved = {n: old.file_id for n, old in sources.items() if old in in_place}
        # No listing has shown these to be gone. Were they only offline, one must find them again.
        rows.forget_listings_of(set(moved.values()) - self._gone_files)
        return moved

    def _flush(self) -> None:
        old = self._old_files_like(self._new, "size", self._kept)
        twins = {(size, kept) for _, size, kept in old}
        new = []
        for folder, seen in self._new:
            if twins and self._contents((folder, seen)) in twins and _can_have_moved(seen):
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
            with self._commit() as change:
                added = rows.add(self._directory.pk, [(folder.id, seen) for folder, seen in new])
                change.files.update(added, (pk for pk, _, _ in self._restated))
                rows.restate(
                    self._directory.pk, [(pk, f.id, seen) for pk, f, seen in self._restated]
                )
                rows.start_new_revision(self._changed)
            if len(new) >= _MIN_FILES_TO_READ_AHEAD:
                read_ahead(self._run, zip(added, (seen for _, seen in new), strict=True))
        self._new, self._changed, self._restated, self._signatures = [], [], [], {}

    @contextmanager
    def _commit(self, others: Iterable[Directory] = ()) -> Iterator[Change]:
        library_ids = [directory.library_id for directory in (self._directory, *others)]
        with self._run.commit(), changing(*library_ids) as change:
            change.folders = bool(self._tree.unsaved)
            self._tree.save()
            yield change

    def _old_files_like(self, arrivals: Iterable[Placed], *columns: str) -> list[tuple[Any, ...]]:
        values = {getattr(seen, self._kept) for _, seen in arrivals if seen.size} - {0}
        if not self._last_old_id:
            return []
        files = File.objects.exclude(role=FileRole.IGNORED).exclude(pk__gt=self._last_old_id)
        if self._kept == "inode":
            files = files.filter(directory__kind=StorageKind.S3)
        return bulk.select(files, self._kept, values, "pk", *columns)

    def _find_moves(self, portion: list[Placed]) -> dict[int, Source]:
        """Return the old row of each moved arrival."""
        own_id = self._directory.pk
        places = [n for n, arrival in enumerate(portion) if _can_have_moved(arrival[1])]
        arrived = [
            Trace(
                *self._contents(portion[n]), portion[n][1].inode, _name(portion[n][1].path), own_id
            )
            for n in places
        ]
        contents, renamed = {t[:2] for t in arrived}, {t[:3] for t in arrived}
        traces, left, unseen = {}, [], []
        columns = (*Source._fields[1:], "size", self._kept, "state")
        for *row, size, kept, state in self._old_files_like(portion, *columns):
            old = Source(*row)
            if (size, kept) not in contents:
                continue
            traces[old] = Trace(size, kept, old.inode, _name(old.path), old.directory_id)
            if state == FileState.MISSING or old.file_id in self._gone_files:
                left.append(old)
            elif old.file_id not in self._replaced:
                unseen.append(old)
            elif traces[old][:3] in renamed:  # With another inode it is a backup, and no move.
                left.append(old)
        left += missing.moved_away(unseen, self._directory, {trace.inode for trace in arrived})
        pairs = match_moves(arrived, [traces[old] for old in left])
        return {places[new]: left[old] for new, old in pairs.items()}


def _can_have_moved(file: ListedFile) -> bool:
    is_hidden_media = file.cause == HIDDEN_CAUSE and file.role != FileRole.IGNORED
    return file.state == FileState.OK or is_hidden_media


def _name(path: str) -> str:
    return path.rpartition("/")[2]
