"""Which names an upload may write. They are refused by rule, so every real name passes."""

import re
import unicodedata

from ister.errors import IsterError
from scanning.naming.litter import litter_folder
from scanning.walk.compare import MAX_PATH_BYTES

MAX_NAME_BYTES = 255
# The last range is how `ister.storage.names` spells bytes that are no text.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\U0010fe80-\U0010feff]")
# Only with one extension at most: "Con.Air.1997.mkv" is a film.
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com[1-9]|lpt[1-9]) *(?:\.[^.]*)?", re.I | re.ASCII)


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
    if len(path.encode(errors="replace")) > MAX_PATH_BYTES:
        raise BadPathError(f"The path is over {MAX_PATH_BYTES} bytes. Shorten a folder.")


def checked_base(target_parent: str | None, root_name: str | None) -> list[str]:
    """Return the folders that a plan puts between the directory and its entries."""
    names: list[str] = []
    parent = (target_parent or "").removesuffix("/")
    for field, given in (("targetParent", parent), ("rootName", root_name or "")):
        try:
            check_length(given)
            if given.strip():
                names += map(checked_name, given.split("/") if field != "rootName" else [given])
        except BadPathError as error:
            raise BadPathError(f"{field} cannot be used. {error}") from None
    return names
