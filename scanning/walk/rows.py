"""Writes what a walk found to the file rows. Each function runs inside the walk's commit."""

from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import F

from ister.catalog.identity import sort_key
from ister.catalog.models import File, Folder, Image, Segment, Stream
from ister.catalog.models.files import STAGE_STAMPS, decode_facts
from ister.db import bulk
from ister.media.formats import extension_of, format_of
from ister.storage.names import legible
from scanning.walk.compare import ListedFile

_COLUMNS = (*ListedFile._fields, "sort_name", "medium", "registered", "folder_id", "directory_id")


def stored_files(folder_ids: Collection[int]) -> dict[str, tuple[int, ListedFile]]:
    rows = bulk.select(File.objects.all(), "folder", folder_ids, "pk", *ListedFile._fields)
    return {row[1]: (row[0], ListedFile(*row[1:])) for row in rows}


def add(directory_id: int, files: Sequence[tuple[int, ListedFile]]) -> Sequence[int]:
    """Insert rows, each given with its folder's id, and return their ids."""
    ids = bulk.reserve_ids(File, len(files))
    rows = [(*_values(directory_id, *file), pk) for pk, file in zip(ids, files, strict=True)]
    bulk.insert(File, (*_COLUMNS, "id"), rows)
    _flag_folders({folder_id for folder_id, _ in files})
    return ids


def restate(directory_id: int, files: Sequence[tuple[int, int, ListedFile]]) -> None:
    """Give rows a new place or verdict. Analysis results stay, and facts where they still hold."""
    for chunk in bulk.chunked(files):
        flag_folders_of([file_id for file_id, _, _ in chunk])
        still_read = _read_versions_that_hold({pk: file for pk, _, file in chunk})
        bulk.update(
            File,
            (*_COLUMNS, "missing_since", "read_version"),
            [
                (*_values(directory_id, folder_id, file), None, still_read.get(pk, 0), pk)
                for pk, folder_id, file in chunk
            ],
        )
        _flag_folders({folder_id for _, folder_id, _ in chunk})


def _read_versions_that_hold(files: dict[int, ListedFile]) -> dict[int, int]:
    """Return the stamps of files that keep their reader and had no warning to restore."""
    read = File.objects.filter(facts_json__isnull=False)
    columns = ("pk", "path", "role", "facts_json", "read_version")
    return {
        pk: version
        for pk, path, role, facts_json, version in bulk.select(read, "pk", files, *columns)
        if (role, extension_of(path)) == (files[pk].role, extension_of(files[pk].path))
        and not decode_facts(facts_json).warning
    }


def start_new_revision(file_ids: Sequence[int]) -> None:
    """Forget all that was derived from the old bytes."""
    if file_ids:
        forgotten = dict.fromkeys(("facts_json", "duration_ms", "blurhash"))
        stamps = dict.fromkeys(STAGE_STAMPS, 0)
        File.objects.filter(pk__among=file_ids).update(
            revision=F("revision") + 1, **forgotten, **stamps
        )
        Stream.objects.filter(file__among=file_ids, sidecar=None).delete()
        Segment.objects.filter(file__among=file_ids, manual=False).delete()
        Image.objects.filter(file__among=file_ids).update(blurhash=None, blurhash_version=0)


def forget_listings_of(file_ids: Collection[int]) -> None:
    """Have the next walk compare the folders of these files row by row."""
    bulk.update(Folder, ("signature",), [("", folder_id) for folder_id in _folders_of(file_ids)])


def flag_folders_of(file_ids: Collection[int]) -> None:
    """Have `register` look at the folders of these files."""
    _flag_folders(_folders_of(file_ids))


def _values(directory_id: int, folder_id: int, file: ListedFile) -> tuple[Any, ...]:
    name = file.path.rpartition("/")[2]
    medium = str(format_of(name).medium)
    return (*file, sort_key(legible(name)), medium, False, folder_id, directory_id)


def _folders_of(file_ids: Collection[int]) -> set[int]:
    return {row[0] for row in bulk.select(File.objects.all(), "pk", file_ids, "folder_id")}


def _flag_folders(folder_ids: Collection[int]) -> None:
    bulk.update(Folder, ("needs_register",), [(True, folder_id) for folder_id in folder_ids])
