"""Bringing a library's index up to date from the catalog's record of changes.

A new index is made in the same way, with every work and file counted as changed.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from django.db import connection
from django.db.models import QuerySet, Sum

from dlna.config import DlnaConfig
from dlna.content import addresses, index_files
from dlna.content.files import Files, Sidecar, TooLargeError, files_taking, shared_files
from dlna.content.folders import FolderView, layout_of
from dlna.content.index import State, as_json
from dlna.content.index_writer import ROOT, IndexWriter
from dlna.content.libraries import SharedLibrary
from dlna.content.lines import load_lines
from dlna.content.views import Views
from dlna.content.works import Works, load_people, namesakes, works_holding
from dlna.upnp.objects import FOLDER, DidlEntry
from ister.catalog.changes import Change, changes_since
from ister.catalog.kinds import LIBRARIES, LibraryType
from ister.catalog.models import Directory, File, Library, Line
from ister.catalog.queries.dependents import files_using, items_naming, items_using
from ister.catalog.queries.scope import Scope
from ister.db import bulk

# Up to this much is read faster than a child process starts.
MAX_SMALL_FILES = 2_000
MAX_SMALL_LINES = 20_000
WORKS_AT_A_TIME = 300
FILES_AT_A_TIME = 4000


class Order(NamedTuple):
    library: SharedLibrary
    settings: DlnaConfig
    path: Path | None = None  # Of the index so far.
    # A database that was restored while the server was stopped can repeat a revision.
    may_be_restored: bool = False


class _UnpatchableError(Exception):
    pass


def update_index(order: Order, *, only_small: bool = False) -> Path:
    """Patch the index or else make a new one, and return its file."""
    if order.path:
        with (
            suppress(_UnpatchableError, sqlite3.DatabaseError),
            index_files.patching(order.path) as database,
            _consistent_read(),
        ):
            _Update(IndexWriter(database), order, only_small).patch()
            return order.path
    if only_small and _is_large(order.library):
        raise TooLargeError
    path = index_files.new_path(order.library)
    with index_files.creating(path) as database, _consistent_read():
        _Update(IndexWriter(database), order, only_small).fill()
    return path


class _Update:
    """The index keeps notes of what it read, as the catalog cannot say what a thing was before."""

    def __init__(self, writer: IndexWriter, order: Order, only_small: bool) -> None:
        library, settings = order.library, order.settings
        self._writer, self._order, self._only_small = writer, order, only_small
        revision = Library.with_removed.values_list("revision", flat=True).get(pk=library.pk)
        directories = list(Directory.objects.filter(library=library.pk).order_by("pk"))
        self._state = State(index_files.label(library, settings), layout_of(directories), revision)
        self._scope = Scope((library.pk,), (revision,))
        self._own_files = shared_files().filter(directory__in=directories)
        self._lines = Line.objects.filter(folder__directory__in=directories)
        self._foreign_lines = self._lines.exclude(file__directory__in=directories)
        limit = MAX_SMALL_FILES if only_small else None
        self._files = Files(exact_names=settings.dlna_file_names, limit=limit)
        top_id = f"{addresses.LIBRARY}{library.pk}"
        top = writer.share(ROOT, "", DidlEntry(top_id, library.name, FOLDER))
        self._views = None
        if LIBRARIES[library.type].playlist_kind:  # Other types have no items that play.
            self._views = Views(writer, top, LibraryType(library.type))
            top = self._views.folders
        view_id = f"{top_id}.folders"
        self._folders = FolderView(writer, top, view_id, directories, self._files, settings)

    def fill(self) -> None:
        if views := self._views:
            works = self._scope.items().filter(kind=views.kind).order_by("sort_name")
            self._write_works(views, works.values_list("pk", flat=True))
        named = self._lines.exclude(file=None).values_list("file", flat=True)
        self._write_files({*self._own_files.values_list("pk", flat=True), *named})
        self._write_lines(self._lines.filter(file=None), {})
        self._writer.finish(self._state)

    def patch(self) -> None:
        was, now = self._writer.state(), self._state
        change = changes_since(self._order.library.pk, was.revision, now.revision)
        if change.everything or was._replace(revision=now.revision) != now:
            raise _UnpatchableError
        file_ids = self._changed_files(change.files)
        if views := self._views:
            work_ids = self._changed_works(Change(change.items, file_ids), views.kind)
            file_ids |= self._write_works(views, work_ids)
        # Another library's files change without a record here.
        self._write_files(file_ids.union(self._writer.notes("borrowed")))
        if self._order.may_be_restored:
            totals = self._own_files.aggregate(Sum("pk"), Sum("revision"))
            if tuple(totals.values()) != self._writer.note_totals("revision"):
                raise _UnpatchableError
        self._writer.finish(now)

    def _changed_files(self, file_ids: set[int]) -> set[int]:
        """Add the files whose picture or subtitles came, went or changed."""
        self._files.load(file_ids)
        noted = self._writer.notes("sidecar", file_ids).values()
        before = {msgspec.json.decode(text, type=Sidecar) for text in noted}
        sidecars = before ^ {each for pk, each in self._files.sidecars.items() if pk in file_ids}
        self._folders.load(each.folder_id for each in sidecars)  # For the folders' own pictures.
        return file_ids | files_taking(sidecars) | files_using(each.pk for each in sidecars)

    def _changed_works(self, change: Change, kind: str) -> set[int]:
        item_ids = change.items | items_using(change.files)
        # Each new track notes its artist, which seldom changes how the artist's others look.
        noted = self._writer.notes("person", item_ids)
        people = {pk: as_json(one) for pk, one in load_people(self._scope, noted).items()}
        self._writer.note("person", people, replacing=noted)
        item_ids |= items_naming([pk for pk in noted if noted[pk] != people.get(pk)])
        former_works = self._writer.notes("work", item_ids).values()
        # An item that is gone may have been a work.
        return {*works_holding(item_ids, kind), *former_works, *item_ids}

    def _write_works(self, views: Views, changed_ids: Iterable[int]) -> set[int]:
        """Return the files that these works played, or play now."""
        writer, with_year = self._writer, namesakes(self._scope, views.kind)
        had_year = writer.notes("namesake").keys()
        writer.note("namesake", dict.fromkeys(with_year), replacing=had_year - with_year)
        work_ids = dict.fromkeys([*changed_ids, *(with_year ^ had_year)])
        file_ids = writer.withdraw(f"{addresses.ITEM}{pk}" for pk in work_ids)
        for batch in bulk.chunked(work_ids, WORKS_AT_A_TIME):
            works = Works(self._scope, views.kind, batch, self._files)
            for work in works.tops:
                views.add(work, works.nodes(work, with_year=work.pk in with_year), works.people)
            writer.note("work", works.work_of_part, replacing=works.work_of_part)
            writer.note("person", {pk: as_json(one) for pk, one in works.people.items()})
        views.renew_recent(self._scope)
        return file_ids.union(self._files.revisions)

    def _write_files(self, file_ids: Collection[int]) -> None:
        writer, files = self._writer, self._files
        writer.withdraw(f"{addresses.FILE}{pk}" for pk in file_ids)
        for batch in bulk.chunked(sorted(file_ids), FILES_AT_A_TIME):
            files.load(batch)
            playable = {pk: files[pk] for pk in batch if pk in files}
            works = writer.works_playing(batch)
            self._folders.load(file.folder_id for file in playable.values())
            for pk, file in playable.items():
                if work := works.get(pk):
                    file.entry.ref_id, file.entry.details = work.id, work.details
                self._folders.add_file(pk, file)
            entries = {pk: file.entry for pk, file in playable.items()}
            self._write_lines(self._lines.filter(file__among=batch), entries)

            own = dict(bulk.select(self._own_files, "pk", batch, "pk", "revision"))
            writer.note("revision", own, replacing=batch)
            sidecars = {pk: as_json(files.sidecars[pk]) for pk in own if pk in files.sidecars}
            writer.note("sidecar", sidecars, replacing=batch)
            borrowed = bulk.select(self._foreign_lines, "file", batch, "file", "pk")
            writer.note("borrowed", dict(borrowed), replacing=batch)

    def _write_lines(self, lines: QuerySet[Line], playable: dict[int, DidlEntry]) -> None:
        if not (folder_ids := list(lines.values_list("folder", flat=True).distinct())):
            return
        if self._only_small and lines[MAX_SMALL_LINES:].exists():
            raise TooLargeError
        self._folders.load(folder_ids)
        for line in load_lines(lines, playable, exact_names=self._order.settings.dlna_file_names):
            self._folders.add_line(line)


def _is_large(library: SharedLibrary) -> bool:
    files = File.objects.filter(directory__library=library.pk)
    lines = Line.objects.filter(folder__directory__library=library.pk)
    return files[MAX_SMALL_FILES:].exists() or lines[MAX_SMALL_LINES:].exists()


@contextmanager
def _consistent_read() -> Iterator[None]:
    """Let all queries see the same catalog, or a file that a scan moves could be in none.

    `atomic` would take SQLite's write lock, and on PostgreSQL would give no such promise.
    """
    if connection.in_atomic_block:
        yield
        return
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")
