"""Loads the groups that sidecars are matched against."""

from collections.abc import Collection
from functools import partial

from ister.catalog.fields import paths_below
from ister.catalog.kinds import FileRole, FileState
from ister.catalog.models import Directory, File, Folder, Item, ItemFile
from ister.db import bulk
from ister.media.formats import Medium
from scanning.register import discs
from scanning.sidecars.matching import FolderGroup, MediaFile, Work

SIDECAR_ROLES = (FileRole.SUBTITLE, FileRole.AUDIO, FileRole.ARTWORK, FileRole.NFO, FileRole.EXTRA)
_NOT_MEDIA = (*SIDECAR_ROLES, FileRole.CUE, FileRole.LYRICS, FileRole.PLAYLIST)
_PRESENT_LINKS = ItemFile.objects.filter(is_extra=False, file__state=FileState.OK)


def load_groups(directory: Directory, group_of: dict[int, str]) -> dict[str, FolderGroup]:
    library_type = directory.library_type
    media = File.objects.filter(state=FileState.OK).exclude(role__in=_NOT_MEDIA).order_by("path")
    media = media.exclude(cause=discs.UNUSED)
    files = bulk.select(media, "folder", group_of, "pk", "path", "medium", "folder_id")
    in_order = ItemFile.objects.filter(is_extra=False).order_by("start_ms", "pk")
    links = bulk.grouped(in_order, "file", [file[0] for file in files], "item")
    works = _works({item_id for own in links.values() for item_id in own})
    by_group: dict[str, list[MediaFile]] = {group: [] for group in group_of.values()}
    for pk, path, medium, folder_id in files:
        file = MediaFile(pk, path, medium == Medium.VIDEO, tuple(map(works.__getitem__, links[pk])))
        by_group[group_of[folder_id]].append(file)
    return {
        group: FolderGroup(library_type, group, held, partial(_works_below, directory, group))
        for group, held in by_group.items()
    }


def _works_below(directory: Directory, group: str) -> list[Work]:
    """Return what holds the items under a folder: seasons and albums, or else the items."""
    below = Folder.objects.filter(paths_below(group), directory=directory)
    links = _PRESENT_LINKS.filter(file__folder__in=below).values_list("item_id", "item__parent_id")
    item_ids = {parent_id or item_id for item_id, parent_id in links}
    works = _works(item_ids)
    return [works[item_id] for item_id in item_ids]


def _works(item_ids: Collection[int]) -> dict[int, Work]:
    columns = ("pk", "kind", "name", "number", "parent_id", "person_id")
    rows = bulk.select(Item.objects.all(), "pk", item_ids, *columns)
    above = _works({pk for row in rows for pk in row[4:] if pk}) if rows else {}
    return {
        pk: Work(pk, kind, name, number, above.get(parent_id), above.get(person_id))
        for pk, kind, name, number, parent_id, person_id in rows
    }
