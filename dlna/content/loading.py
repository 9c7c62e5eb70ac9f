"""Reading one shared library into its part of the tree."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from dlna.config import DlnaConfig
from dlna.content import addresses
from dlna.content.files import Files, load_files, shared_files
from dlna.content.folders import FolderView
from dlna.content.libraries import SharedLibrary
from dlna.content.library_index import LibraryIndex
from dlna.content.lines import load_lines
from dlna.content.packing import Packer
from dlna.content.views import catalog_views
from dlna.content.works import Works
from dlna.upnp.objects import FOLDER
from ister.catalog.kinds import LIBRARIES, LibraryType
from ister.catalog.models import Directory, File, Line
from ister.catalog.queries.scope import Scope

# A library up to this size is read faster than a child process starts.
MAX_SMALL_FILES = 2_000
MAX_SMALL_LINES = 20_000


def is_large(library: SharedLibrary) -> bool:
    files = File.objects.filter(directory__library=library.pk)
    lines = Line.objects.filter(folder__directory__library=library.pk)
    return files[MAX_SMALL_FILES:].exists() or lines[MAX_SMALL_LINES:].exists()


def load_index(library: SharedLibrary, settings: DlnaConfig) -> LibraryIndex:
    top_id, library_type = f"{addresses.LIBRARY}{library.pk}", LibraryType(library.type)
    scope, spec = Scope((library.pk,), (library.revision,)), LIBRARIES[library_type]
    exact_names = settings.dlna_file_names
    files, packer, views = Files(), Packer(), []
    with _consistent_read():
        directories = list(Directory.objects.filter(library=library.pk).order_by("pk"))
        load_files(files, shared_files().filter(directory__in=directories), exact_names=exact_names)
        if spec.playlist_kind:  # Other types of library have no items that play.
            works = Works(scope, next(iter(spec.lists)), files, packer)
            views = catalog_views(top_id, library_type, works, packer)
            del works  # What follows can use its memory.
        lines = Line.objects.filter(folder__directory__in=directories)
        lines = lines if lines.exists() else lines.none()
        foreign = lines.filter(file__isnull=False).exclude(file__directory__in=directories)
        if borrows := foreign.exists():
            # Load the whole folders of other libraries' files, for their subtitles and pictures.
            beside = shared_files().filter(folder__in=foreign.values("file__folder"))
            load_files(files, beside, exact_names=exact_names)
        playlists = load_lines(lines, files, exact_names=exact_names)
        folders = FolderView(directories, files, playlists, settings, packer)

    folders_id = f"{top_id}.folders"
    entries = folders.top(folders_id)
    if spec.playlist_kind:
        views.append(packer.container(folders_id, "Folders", FOLDER, entries))
        entries = (view for view in views if view.children)
    return packer.finish(packer.container(top_id, library.name, FOLDER, entries), borrows=borrows)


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
