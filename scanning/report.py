"""How a directory's last scan went: its files by state, and what could not be read."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.db.models import Count

from ister.catalog.kinds import HIDDEN_CAUSE, FileRole, FileState
from ister.catalog.models import Directory, File, Folder
from ister.logs import without_secrets
from ister.storage.base import StorageKind
from ister.storage.names import ancestors, join, legible


def summary_of(directories: list[Directory], seconds: float) -> dict[str, Any]:
    """Return what `ister scan --json` prints."""
    by_library: dict[Any, Counter[str]] = {}
    for directory in directories:
        by_library.setdefault(directory.library, Counter()).update(count_states(directory))

    def totals(counts: Counter[str]) -> dict[str, int]:
        return {"files": counts.total(), **{state.value: counts[state] for state in FileState}}

    return {
        **totals(sum(by_library.values(), Counter())),
        "hidden": File.objects.filter(
            cause__gt="", cause=HIDDEN_CAUSE, directory__in=directories
        ).count(),
        "seconds": round(seconds, 2),
        "libraries": [
            {"name": library.name, "type": library.type, **totals(counts)}
            for library, counts in by_library.items()
        ],
        "problems": [
            {"location": place, "error": error} for place, error in unavailable_folders(directories)
        ],
        "partly_used": [
            {"location": place, "note": note} for place, note in partly_used_playlists(directories)
        ],
    }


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
