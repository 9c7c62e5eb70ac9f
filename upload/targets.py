"""Which names an upload may write, and where its files would land.

Names are refused by rule, so every real one passes. Each folder that exists is listed once.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ister.errors import IsterError
from ister.storage.names import join
from scanning.naming.litter import PATH_TOO_LONG, is_too_long, litter_folder
from upload.staging.base import Occupant

MAX_NAME_BYTES = 255
# The last range is how `ister.storage.names` spells bytes that are no text.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\U0010fe80-\U0010feff]")
# Only with one extension at most: "Con.Air.1997.mkv" is a film.
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com[1-9]|lpt[1-9]) *(?:\.[^.]*)?", re.I | re.ASCII)
Lister = Callable[[str], Mapping[str, Occupant]]
LEADS_OUTSIDE = '"{}" is a link that leads out of the directory. Upload to where it leads.'


class BadPathError(IsterError):
    pass


def checked_name(name: str) -> str:
    """Return the name of one file or folder, in NFC."""
    if not name.strip():
        raise BadPathError('A name is empty. A path is relative, with one "/" between its names.')
    if _CONTROL.search(name):
        raise BadPathError("A name holds a control character. Remove it.")
    if "\\" in name or "/" in name:
        raise BadPathError('A name holds a slash or backslash. Only "/" may separate folders.')
    name = unicodedata.normalize("NFC", name)
    if len(name.encode()) > MAX_NAME_BYTES:
        raise BadPathError(f"A name is over {MAX_NAME_BYTES} bytes. Shorten it.")
    # The scan's own rule, which lets a title start with an ellipsis.
    if name[0] == "." and litter_folder(name):
        raise BadPathError(f'"{name}" starts with a dot, so it is hidden or leaves the folder.')
    if _DEVICE.fullmatch(name):
        raise BadPathError(f'"{name}" is the name of a Windows device. Rename it.')
    return name


def check_length(path: str) -> None:
    if is_too_long(path):
        raise BadPathError(PATH_TOO_LONG.reason)


def checked_base(target_parent: str | None, root_name: str | None) -> list[str]:
    """Return the folders that a plan puts between the directory and its entries."""
    names: list[str] = []
    parent = (target_parent or "").removesuffix("/")
    for key, given in (("The subfolder", parent), ("The folder's name", root_name or "")):
        try:
            check_length(given)
            if given.strip():
                names += map(checked_name, given.split("/") if key == "The subfolder" else [given])
        except BadPathError as error:
            raise BadPathError(f"{key} cannot be used. {error}") from None
    return names


class Target(NamedTuple):
    path: str  # Relative to the directory.
    exists: bool


@dataclass(slots=True)
class _Folder:
    path: str
    exists: bool
    # By NFC name: the name as it is stored, and what has it.
    stored: dict[str, tuple[str, Occupant]] = field(default_factory=dict)
    subfolders: dict[str, "_Folder"] = field(default_factory=dict)
    planned_files: set[str] = field(default_factory=set)


class Targets:
    """Finds where files land. New names are NFC; an existing one keeps its stored form."""

    def __init__(self, base: list[str], lister: Lister) -> None:
        self._lister = lister
        self._base = self._open("", exists=True)
        for name in base:
            self._base = self._enter(self._base, name)
        self._by_spelling = {"": self._base}

    def tops(self, has_root_name: bool) -> list[Target]:
        """Return the top folders of what was resolved."""
        folders = [self._base] if has_root_name else self._base.subfolders.values()
        return [Target(folder.path, folder.exists) for folder in folders]

    def resolve(self, relative_path: str) -> Target:
        check_length(join(self._base.path, relative_path))
        spelling, slash, name = relative_path.rpartition("/")
        name = checked_name(name)
        folder = self._by_spelling.get(spelling + slash) or self._descend(spelling)
        stored_name, occupant = folder.stored.get(name, (name, None))
        path = join(folder.path, stored_name)
        if name in folder.subfolders or occupant not in (None, Occupant.FILE):
            raise BadPathError(f'"{path}" is a folder. Rename the file.')
        check_length(path)  # NFC can be longer.
        folder.planned_files.add(name)
        return Target(path, occupant is not None)

    def _descend(self, spelling: str) -> _Folder:
        folder = self._base
        for name in [checked_name(part) for part in spelling.split("/")]:
            folder = folder.subfolders.get(name) or self._enter(folder, name)
        self._by_spelling[f"{spelling}/"] = folder
        return folder

    def _enter(self, parent: _Folder, name: str) -> _Folder:
        stored_name, occupant = parent.stored.get(name, (name, None))
        path = join(parent.path, stored_name)
        if occupant is Occupant.OUTSIDE:
            raise BadPathError(LEADS_OUTSIDE.format(path))
        if occupant is Occupant.FILE or name in parent.planned_files:
            raise BadPathError(f'"{path}" is a file. Rename the folder.')
        parent.subfolders[name] = self._open(path, exists=occupant is not None)
        return parent.subfolders[name]

    def _open(self, path: str, exists: bool) -> _Folder:
        folder = _Folder(path, exists)
        for name, occupant in self._lister(path).items() if exists else ():
            normal = unicodedata.normalize("NFC", name)
            if normal == name or normal not in folder.stored:
                folder.stored[normal] = name, occupant
        return folder
