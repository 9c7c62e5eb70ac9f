"""Bring the rows of a playlist up to date. Call these inside a transaction.

Each returns whether it changed anything, as TVs reload their lists on every announced change.
"""

from collections.abc import Iterable
from typing import Any

from django.db.models import Q, QuerySet

from ister.catalog.fields import paths_below
from ister.catalog.identity import sort_key
from ister.catalog.models import Folder, Line
from ister.db import bulk
from scanning.playlists.entries import Row

# The other columns follow from the target, or were since learnt from its server.
_WRITTEN = Row._fields[: Row._fields.index("medium")]

StoredLines = dict[str, tuple[Any, ...]]  # by target: the written columns, then the id


def stored_lines(lines: QuerySet[Line]) -> StoredLines:
    return {row[0]: row for row in lines.values_list(*_WRITTEN, "pk")}


def lines_with_folders(lines: QuerySet[Line]) -> list[tuple[int, str, tuple[Any, ...]]]:
    """Return each line's folder, and its key and value as in `stored_lines`."""
    return [(row[0], row[1], row[1:]) for row in lines.values_list("folder", *_WRITTEN, "pk")]


def write_lines(folder_id: int, stored: StoredLines, wanted: Iterable[Row]) -> bool:
    left = dict(stored)
    new, changed = [], []
    for row in wanted:
        old = left.pop(row.target, None)
        if old is None:
            new.append(row)
        elif old[:-1] != row[: len(_WRITTEN)]:
            changed.append((*row[: len(_WRITTEN)], old[-1]))
    bulk.delete(Line, [old[-1] for old in left.values()])
    bulk.update(Line, _WRITTEN, changed)
    bulk.insert(Line, Row._fields, new, folder_id=folder_id)
    return bool(new or changed or left)


def tree_at(directory_id: int, key: str) -> QuerySet[Folder]:
    """Return a playlist's folder and those of the lists below it."""
    return Folder.objects.filter(Q(path=key) | paths_below(key), directory=directory_id)


def save_folder(folder: Folder, **values: object) -> bool:
    if "name" in values:
        values["sort_name"] = sort_key(str(values["name"]))
    changed = {name: value for name, value in values.items() if getattr(folder, name) != value}
    for name, value in changed.items():
        setattr(folder, name, value)
    if folder.pk is None:
        folder.save()
        return True
    folder.save(update_fields=changed)
    return bool(changed.keys() - {"signature", "error"})


def delete_trees(directory_id: int, keys: Iterable[str]) -> bool:
    return bool(sum(tree_at(directory_id, key).delete()[0] for key in keys))
