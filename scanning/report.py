"""How a directory's last scan went: its files by state, and what could not be read."""

from collections import Counter
from collections.abc import Iterable

from django.db.models import Count

from ister.catalog.kinds import FileRole, FileState
from ister.catalog.models import Directory, File, Folder
from ister.logs import without_secrets
from ister.storage.base import StorageKind
from ister.storage.names import ancestors, join, legible


def count_states(directory: Directory) -> Counter[str]:
    """Count the files in each state. All but `ok` have a cause, which is indexed."""
    troubled = directory.files.filter(cause__gt="").exclude(state=FileState.OK)
    counts = Counter(dict(troubled.values_list("state").annotate(count=Count("*")).order_by()))
    counts[FileState.OK.value] = directory.files.count() - counts.total()
    return +counts


def unavailable_folders(directories: Iterable[Directory]) -> list[tuple[str, str]]:
    """Return the place and the error of each outermost folder or playlist that failed to list."""
    wanted = list(directories)
    troubled = Folder.objects.filter(directory__in=wanted, missing=False, is_playlist=False)
    folders = list(troubled.exclude(error="").select_related("directory").order_by("pk"))
    places = {(folder.directory_id, folder.path) for folder in folders}
    found = [
        (_place(folder.directory, folder.path), folder.error)
        for folder in folders
        if places.isdisjoint((folder.directory_id, above) for above in ancestors(folder.path))
    ]
    return list(dict.fromkeys([*found, *_playlists_with(wanted, "playlist")]))


def partly_used_playlists(directories: Iterable[Directory]) -> list[tuple[str, str]]:
    """Return the place of each playlist that plays without some entries, and which those are."""
    return _playlists_with(list(directories), "playlist-entries")


def _playlists_with(directories: list[Directory], cause: str) -> list[tuple[str, str]]:
    files = File.objects.filter(directory__in=directories, role=FileRole.PLAYLIST, cause=cause)
    return [
        (_place(file.directory, file.path), file.reason)
        for file in files.select_related("directory").order_by("pk")
    ]


def _place(directory: Directory, path: str) -> str:
    root = directory.shown_location
    if path and directory.single_file:
        is_local = directory.kind == StorageKind.LOCAL
        root, path = (root.rpartition("/")[0], path) if is_local else (root, "")
    return without_secrets(legible(join(root, path) if path else root))
