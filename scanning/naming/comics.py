"""Comic libraries: the series from the folder, the number from the file."""

import re
from functools import lru_cache
from typing import NamedTuple

from ister.catalog.kinds import ItemKind, LibraryType
from scanning.naming.folders import is_shelf, names_of
from scanning.naming.meanings import Meaning, Nfo, Volume
from scanning.naming.numerals import CARDINAL, ROMAN, number_in
from scanning.naming.sidecars import interpret_sidecar
from scanning.naming.text import (
    CACHED_FOLDERS,
    SEPARATORS,
    WORD_END,
    WORD_START,
    YEAR,
    after_prefix,
    spaced,
    squeezed,
    without_brackets,
    without_group,
    without_trailing_tags,
    word_set,
)

_COMICS = frozenset({"cbz", "cbr", "cb7", "pdf", "epub", "zip", "rar", "7z"})
_SHELVES = word_set(
    "marvel marvelcomics dc dccomics image imagecomics darkhorse darkhorsecomics idw vertigo boom "
    "boomstudios dynamite valiant viz kodansha oneshot oneshots"
)
# Western comics call each run of a series a volume, and number it by its first year.
YEARS = range(1880, 2100)
_SPECIAL_SECTIONS = word_set("specials special annuals annual")
_SECTIONS = word_set("extras chapters volumes issues tpb tpbs")

_NUMBER = r"(\d{1,4}(?:\.\d\d?(?!\d))?)(?!\d)"
_VOLUME_WORD = r"(?:volumen?|vol|v|tome|tomo|t|band|bd|deel|book|livre|том|тома)"
_ISSUE_WORD = (
    r"(?:issue|chapter|chap|chp|ch|c|chapitre|cap[ií]tulo|kapitel|episode|ep|nr|prog|глава)"
)
_ISSUE = re.compile(
    rf"(?:#|{WORD_START}{_ISSUE_WORD}[ ._]{{0,2}}|(?<=\d)ch?|第(?=[\d.]+[話话回]))"
    rf"{_NUMBER}(-c?\d)?|{_NUMBER}[話话화]",
    re.IGNORECASE,
)
_VOLUME = re.compile(
    rf"(?:{WORD_START}{_VOLUME_WORD}[ ._]{{0,2}}|{WORD_START}s(?=\d\d[ _]\d\d)|[第卷册])"
    rf"{_NUMBER}|{_NUMBER}[巻卷册권]",
    re.IGNORECASE,
)
_BARE = re.compile(rf"(?<![\d'])(?!{YEAR}(?!\d)){_NUMBER}(?:[a-c]|-\d+| of \d+)?{WORD_END}")
_ISSUE_AFTER_VOLUME = re.compile(rf"(?: - |[ _](?=\d\d))(?!{YEAR}){_NUMBER}(?=[ _]*$| - )")
_HASHED = re.compile(rf"#{_NUMBER}")
_DECIMAL_COMMA = re.compile(r",(?<=\d,)(?=5(?!\d))")
_WRITTEN_OUT = re.compile(
    rf"{WORD_START}(?:volume|vol|tome|band|book)[ ._]+({CARDINAL}|{ROMAN}){WORD_END}|[ #]½ *$",
    re.IGNORECASE,
)
_SPECIAL = re.compile(rf"{WORD_START}(?:annual|special|sp(?=\d)|omake)(?![a-z])", re.IGNORECASE)
_YEAR_TAG = re.compile(rf"[(\[](?:[A-Za-z]+,? |v)?({YEAR})(?:[-–][\d-]*)?[)\]]")
_VOLUME_FOLDER = re.compile(rf"{_VOLUME_WORD}[ ._]*{_NUMBER}(?: - .*)?", re.IGNORECASE)
_NAMED_VOLUME_FOLDER = re.compile(rf"(.+) - (?:volume|vol\.?|tome|band) {_NUMBER}", re.IGNORECASE)


class _Place(NamedTuple):
    series: str | None = None
    year: int | None = None
    volume: float | None = None
    holds_specials: bool = False


class _Numbers(NamedTuple):
    number: float | None  # What orders the file in its series.
    start: int  # Where the series' name ends.
    volume: float | None = None
    is_special: bool = False


def interpret_file(folder: str, stem: str, extension: str) -> Meaning:
    if (stem.lower(), extension) == ("series", "json"):
        return Nfo(subject=ItemKind.SERIES)
    if extension not in _COMICS:
        return interpret_sidecar(LibraryType.COMIC, folder, stem, extension)
    series, year, volume, holds_specials = _place(folder)
    name = without_group(stem)
    # Digits in the series' own name are never a volume's.
    rest = after_prefix(name, series) if series else None
    found = _numbers(name if rest is None else rest)
    if series is None:
        series = spaced(without_trailing_tags(name[: found.start].rstrip(SEPARATORS)))
        year = _year(name[: found.start])
    title = spaced(without_trailing_tags(name)) or stem
    volume = volume if found.volume is None else found.volume
    if volume in YEARS:
        year, volume = year or int(volume or 0), None
    is_special = holds_specials or found.is_special
    issue_year = _year((name if rest is None else rest)[found.start :])
    number = None if is_special else found.number
    return Volume(series or title, title, year, number, volume, issue_year, is_special)


def series_folder_name(folder: str) -> str | None:
    """Return the series that a folder names, if it names one."""
    return _place(folder).series


def volume_of_folder(folder: str) -> float | None:
    volume = _place(folder).volume
    return None if volume in YEARS else volume


@lru_cache(CACHED_FOLDERS)
def _place(folder: str) -> _Place:
    names, volume, holds_specials = names_of(folder), None, False
    while len(names) > 1:
        rest = None if _year(names[-1]) else after_prefix(names[-1], _title(names[-2]))
        own = without_trailing_tags((rest or names[-1]).lstrip(SEPARATORS))
        if numbered := _VOLUME_FOLDER.fullmatch(own):
            volume = volume or float(numbered[1])
        elif squeezed(own) in _SPECIAL_SECTIONS:
            holds_specials = True
        elif squeezed(own) not in _SECTIONS:
            break
        names.pop()
    if names and (numbered := _NAMED_VOLUME_FOLDER.fullmatch(names[-1])):
        names[-1], volume = numbered[1], volume or float(numbered[2])
    if not names or is_shelf(names[-1]) or squeezed(names[-1]) in _SHELVES:
        return _Place(None, None, volume, holds_specials)
    return _Place(_title(names[-1]), _year(without_group(names[-1])), volume, holds_specials)


def _title(folder_name: str) -> str:
    name = without_group(folder_name)
    tag = _YEAR_TAG.search(name, 1)
    return spaced(without_trailing_tags(name[: tag.start()] if tag else name, "]}")) or name


def _year(name: str) -> int | None:
    tag = _YEAR_TAG.search(name)
    return int(tag[1]) if tag else None


def _numbers(name: str) -> _Numbers:
    text = _DECIMAL_COMMA.sub(".", without_brackets(name))
    issue, volume = _ISSUE.search(text), _VOLUME.search(text)
    start = min((match.start() for match in (issue, volume) if match), default=len(name))
    # An annual's number would put it on top of the issue with that number.
    if (special := _SPECIAL.search(text, 1)) and special.start() < start:
        numbered = _BARE.search(text, 0, special.start())
        if numbered is None:
            return _Numbers(None, special.start(), is_special=True)
    volume_number = float(volume[1] or volume[2]) if volume else None
    # The chapter wins over the volume, which several files may share.
    if issue and not (volume and issue[2]):
        # In "Episode 3 - Title #02", the episode is the story's name.
        if (hashed := _HASHED.search(text, issue.end())) and issue[0].lower().startswith("episode"):
            return _Numbers(float(hashed[1]), start, float(issue[1]))
        return _Numbers(float(issue[1] or issue[3]), start, volume_number)
    if volume:
        if inner := _ISSUE_AFTER_VOLUME.match(text, volume.end()):
            return _Numbers(float(inner[1]), start, volume_number)
        return _Numbers(volume_number, start)
    # The last number before any subtitle: "2000 AD 0412 - The 3 Judges".
    for end in (text.find(" - ", 1), len(text)):
        if end > 0 and (numbers := list(_BARE.finditer(text, 0, end))):
            padded = [match for match in numbers if match[1][0] == "0"]
            match = padded[0] if padded else numbers[-1]
            if match.start() or padded or not text[match.end() : end].strip():
                return _Numbers(float(match[1]), match.start())
    bracketed = _VOLUME.search(name) or _ISSUE.search(name)
    if bracketed and not _YEAR_TAG.match(name, bracketed.start() - 1):
        return _Numbers(float(bracketed[1] or bracketed.groups()[-1]), bracketed.start())
    if written := _WRITTEN_OUT.search(text):
        return _Numbers(number_in(written[1]) if written[1] else 0.5, written.start())
    return _Numbers(None, len(name))
