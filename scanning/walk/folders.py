"""A directory's folder rows, held in memory for the length of a walk."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

from ister.catalog.identity import sort_key
from ister.catalog.models import Directory, Folder
from ister.db import bulk
from ister.storage.names import legible, parent_of
from scanning import naming

_STATE = ("signature", "is_mount", "missing", "error", "group_folder", "hidden", "ignore_rules")
_state = attrgetter(*_STATE)


@dataclass(slots=True, eq=False)
class KnownFolder:
    path: str
    id: int = 0  # 0 until it is saved.
    signature: str = ""
    is_mount: bool = False
    missing: bool = False
    error: str = ""
    group_folder: str = ""
    hidden: bool = False
    ignore_rules: str = ""
    is_new: bool = False  # No earlier walk saw it, so it has no files yet.


class FolderTree:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        rows = Folder.objects.filter(directory=directory, is_playlist=False)
        self._by_path = {
            row[0]: KnownFolder(*row) for row in rows.values_list("path", "pk", *_STATE)
        }
        self._children: dict[str, list[KnownFolder]] = defaultdict(list)
        for folder in self._by_path.values():
            if folder.path:
                self._children[parent_of(folder.path)].append(folder)
        self.unsaved: dict[KnownFolder, None] = {}

    def at(self, path: str) -> KnownFolder:
        if path not in self._by_path:
            self._by_path[path] = KnownFolder(path, is_new=True)
            self.unsaved[self._by_path[path]] = None
        return self._by_path[path]

    def has_seen(self, path: str) -> bool:
        return path in self._by_path

    def present_children(self, folder: KnownFolder) -> list[KnownFolder]:
        """Return the subfolders that were there before this walk."""
        children = self._children.get(folder.path, ())
        return [child for child in children if child.hidden or not child.missing]

    def subtree(self, folder: KnownFolder) -> Iterator[KnownFolder]:
        yield folder
        for child in self.present_children(folder):
            yield from self.subtree(child)

    def change(self, folder: KnownFolder, **values: object) -> None:
        for name, value in values.items():
            if getattr(folder, name) != value:
                setattr(folder, name, value)
                self.unsaved[folder] = None

    def find_group_folder(self, folder: KnownFolder) -> None:
        """Set the folder's group. Naming sees legible names, so only the depth is taken from it."""
        group = naming.home_folder(self._directory.library_type, legible(folder.path))
        depth = group.count("/") + 1 if group else 0
        self.change(folder, group_folder="/".join(folder.path.split("/")[:depth]))

    def save(self) -> None:
        old = [folder for folder in self.unsaved if folder.id]
        new = [folder for folder in self.unsaved if not folder.id]
        for folder, folder_id in zip(new, bulk.reserve_ids(Folder, len(new)), strict=True):
            folder.id = folder_id
        bulk.insert(
            Folder,
            ("id", "parent_id", "path", "name", "sort_name", *_STATE),
            [(folder.id, *self._place(folder), *_state(folder)) for folder in new],
            directory_id=self._directory.pk,
        )
        bulk.update(Folder, _STATE, [(*_state(folder), folder.id) for folder in old])
        self.unsaved.clear()

    def _place(self, folder: KnownFolder) -> tuple[int | None, str, str, str]:
        parent_id = self._by_path[parent_of(folder.path)].id if folder.path else None
        name = legible(folder.path.rpartition("/")[2]) or self._directory.name
        return parent_id, folder.path, name, sort_key(name)
