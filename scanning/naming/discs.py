"""The files of a DVD or Blu-ray that was copied as a folder."""

import re
from functools import lru_cache
from typing import NamedTuple

from scanning.naming import words
from scanning.naming.folders import disc_number
from scanning.naming.meanings import Cue, Ignored, Meaning
from scanning.naming.text import CACHED_FOLDERS, WORD_END, WORD_START

DISC_EXTENSIONS = ("vob", "m2ts")
_PIECE = re.compile(
    r"(?:^|/)(?:(?:video_ts/)?vts_(\d\d)_([1-9])\.vob|bdmv/stream/([^/]+)\.m2ts)$", re.IGNORECASE
)
_DISC_NUMBER = re.compile(
    rf"(?:{WORD_START}(?!dvd[59]){words.DISC}[ ._-]*|(?<=\d)[ ._]?d)(\d\d?){WORD_END}",
    re.IGNORECASE,
)
_MENU = Ignored("disc-menu", "A disc's menus and tables, not its film. Nothing to fix.")
_MENU_NAME = re.compile(r"video_ts|vts_\d\d_0", re.IGNORECASE)
_KEYS = ("/certificate", "/certificate/backup", "/aacs")
_IN_BLU_RAY = re.compile(r"(?:^|/)(?:bdmv(/.*)?|certificate(?:/backup)?|aacs)$")


class DiscFile(NamedTuple):
    root: str  # The folder that stands for the disc.
    number: int | None  # Of the disc, in a set.
    title: str  # A DVD's title set, or a Blu-ray's clip.
    piece: int


def disc_file(path: str) -> DiscFile | None:
    """Return where on a disc a video lies; None if it is an ordinary file."""
    match = _PIECE.search(path) if path.lower().endswith(DISC_EXTENSIONS) else None
    if match is None:
        return None
    root = path[: match.start()]
    return DiscFile(root, disc_in_name(root), match[1] or match[3], int(match[2] or 1))


def disc_in_name(folder: str) -> int | None:
    """Return the disc of a folder such as "Disc 2", "Season 1 Disc 2" or "Show.S01D02"."""
    name = folder.rpartition("/")[2]
    stated = _DISC_NUMBER.search(name)
    return int(stated[1]) if stated else disc_number(name)


def interpret_disc_structure(folder: str, stem: str, extension: str) -> Meaning | None:
    """Return what a file of a disc is, unless it is one of its videos or a sidecar."""
    if extension in ("ifo", "bup") or (extension == "vob" and _MENU_NAME.fullmatch(stem)):
        return _MENU
    below = _below_blu_ray(folder)
    if below is None:
        return None
    if (below, extension) == ("/playlist", "mpls"):
        return Cue()
    is_table = below not in ("", "/stream") or extension in ("bdmv", "crt", "inf", "cer")
    return _MENU if is_table else None


@lru_cache(CACHED_FOLDERS)
def _below_blu_ray(folder: str) -> str | None:
    lowered = folder.lower()
    inside = _IN_BLU_RAY.search(lowered) if "bdmv" in lowered or lowered.endswith(_KEYS) else None
    return (inside[1] or "") if inside else None
