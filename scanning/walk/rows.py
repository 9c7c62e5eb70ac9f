"""Writes what a walk found to the file rows. Each function runs inside the walk's commit."""

from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import F
from django.utils import timezone

from ister.catalog import bulk
from ister.catalog.identity import sort_key
from ister.catalog.kinds import FileRole, FileState
from ister.catalog.models import File, Folder, Image, Segment, Stream
from ister.catalog.models.files import STAGE_STAMPS
from ister.media.formats import format_of
from ister.storage.names import legible
from scanning.walk.compare import Sighting

_COLUMNS = (*Sighting._fields, "sort_name", "medium", "registered", "folder_id", "directory_id")


def stored_files(folder_ids: Collection[int]) -> dict[str, tuple[int, Sighting]]:
    rows = bulk.select(File.objects.all(), "folder", folder_ids, "pk", *Sighting._fields)
    return {row[1]: (row[0], Sighting(*row[1:])) for row in rows}


def add(directory_id: int, files: Sequence[tuple[int, Sighting]]) -> None:
    """Insert rows, each given with its folder's id."""
    bulk.insert(File, _COLUMNS, [_values(directory_id, *file) for file in files])
    _flag_folders({folder_id for folder_id, _ in files})


def restate(directory_id: int, files: Sequence[tuple[int, int, Sighting]]) -> None:
    """Give rows a new place or verdict, and have them read again. Analysis results stay."""
    _flag_folders_of([file_id for file_id, _, _ in files])
    bulk.update(
        File,
        (*_COLUMNS, "missing_since", "read_version"),
        [(*_values(directory_id, folder, file), None, 0, pk) for pk, folder, file in files],
    )
    _flag_folders({folder_id for _, folder_id, _ in files})


def start_new_revision(file_ids: Sequence[int]) -> None:
    """Forget all that was derived from the old bytes."""
    for chunk in bulk.chunked(file_ids):
        forgotten = dict.fromkeys(("facts_json", "duration_ms", "blurhash"))
        stamps = dict.fromkeys(STAGE_STAMPS, 0)
        File.objects.filter(pk__in=chunk).update(revision=F("revision") + 1, **forgotten, **stamps)
        Stream.objects.filter(file__in=chunk, sidecar=None).delete()
        Segment.objects.filter(file__in=chunk, manual=False).delete()
        Image.objects.filter(file__in=chunk).update(blurhash=None, blurhash_version=0)


def forget_listings_of(file_ids: Collection[int]) -> None:
    """Have the next walk compare the folders of these files row by row."""
    bulk.update(Folder, ("signature",), [("", folder_id) for folder_id in _folders_of(file_ids)])


def mark_missing(directory_id: int, file_ids: Collection[int]) -> None:
    """Nobody waits for a skipped file to return, so its row just goes."""
    _flag_folders_of(file_ids)
    for chunk in bulk.chunked(file_ids):
        # The walk of another directory may have found some of them there in the meantime.
        files = File.objects.filter(pk__in=chunk, directory=directory_id)
        files.filter(role=FileRole.IGNORED, links=None).delete()
        files.update(
            state=FileState.MISSING,
            cause="missing",
            reason="The file is no longer there. Its history is kept for its return.",
            missing_since=timezone.now(),
            registered=False,
        )


def _values(directory_id: int, folder_id: int, file: Sighting) -> tuple[Any, ...]:
    name = file.path.rpartition("/")[2]
    medium = format_of(name).medium.value
    return (*file, sort_key(legible(name)), medium, False, folder_id, directory_id)


def _flag_folders_of(file_ids: Collection[int]) -> None:
    _flag_folders(_folders_of(file_ids))


def _folders_of(file_ids: Collection[int]) -> set[int]:
    return {row[0] for row in bulk.select(File.objects.all(), "pk", file_ids, "folder_id")}


def _flag_folders(folder_ids: Collection[int]) -> None:
    bulk.update(Folder, ("needs_register",), [(True, folder_id) for folder_id in folder_ids])
