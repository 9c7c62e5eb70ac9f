"""Deleting file rows, but for what lets each file find its user data again."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.db.models import Max

from ister.catalog.changes import Change
from ister.catalog.libraries import root_location
from ister.catalog.models import Directory, File, FormerFile, Image, Item, ItemFile, Metadata
from ister.catalog.user_data import has_user_data, user_rows_by_file
from ister.db import bulk

_COLUMNS = ("item_id", "user_row_ids", "picture", "location", "size", "mtime_ns", "inode")


def forget_files(
    change: Change, directory: Directory, file_ids: Collection[int], *, removed: bool = False
) -> None:
    """Delete file rows. `removed` says that the files are not gone, but their folder is removed."""
    if not file_ids:
        return
    in_order = ItemFile.objects.filter(is_extra=False).order_by("start_ms", "pk")
    links = bulk.grouped(in_order, "file_id", file_ids, "item_id")
    linked = {pk for item_ids in links.values() for pk in item_ids}
    cared_for = _with_user_data_in_or_above(linked)
    row_ids = user_rows_by_file(file_ids)
    kept: dict[int, list[tuple[Any, ...]]] = defaultdict(list)
    for file_id, item_ids in links.items():
        if not cared_for.isdisjoint(item_ids):
            kept[file_id] += [(pk, row_ids.get(file_id), None) for pk in item_ids]
    chosen = Image.objects.exclude(selected=False, dismissed=False)
    columns = ("file_id", "item_id", "type", "selected", "dismissed")
    for file_id, item_id, *picture in bulk.select(chosen, "file", file_ids, *columns):
        kept[file_id].append((item_id, None, picture))
    if kept:
        root = root_location(directory)
        files = bulk.select(File.objects.all(), "pk", kept, "pk", "path", *_COLUMNS[-3:])
        bulk.insert(
            FormerFile,
            _COLUMNS,
            [(*row, f"{root}/{path}", *stat) for pk, path, *stat in files for row in kept[pk]],
            removed=removed,
            last_file_id=File.objects.aggregate(last=Max("pk"))["last"],
        )
    described = Metadata.objects.filter(file__among=file_ids)
    change.described.update(() if removed else described.values_list("item", flat=True))
    change.items.update(Image.objects.filter(file__among=file_ids).values_list("item", flat=True))
    change.relinked |= linked
    change.files.update(file_ids)
    bulk.delete(File, file_ids)


def _with_user_data_in_or_above(item_ids: set[int]) -> set[int]:
    """Return the items that hold user data, or whose show, album, artist or the like does."""
    if not item_ids:
        return set()
    rows = bulk.select(Item.objects.all(), "pk", item_ids, "pk", "parent_id", "person_id")
    above = _with_user_data_in_or_above({pk for row in rows for pk in row[1:] if pk})
    return has_user_data(item_ids) | {pk for pk, *owners in rows if not above.isdisjoint(owners)}
