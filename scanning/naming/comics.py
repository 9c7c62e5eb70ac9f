"""Comic libraries: the series from the folder, the number from the file."""

import re
from functools import lru_cache

from ister.catalog.kinds import LibraryType
from scanning.naming.folders import is_shelf, names_of
from scanning.naming.meanings import Meaning, Volume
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
_SECTIONS = word_set("specials special extras annuals chapters volumes issues tpb tpbs")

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
    rf"(?:{WORD_START}{_VOLUME_WORD}[ ._]{{0,2}}|[第卷册]){_NUMBER}|{_NUMBER}[巻卷册권]",
    re.IGNORECASE,
)
_BARE = re.compile(rf"(?<![\d'])(?!{YEAR}(?!\d)){_NUMBER}(?:[a-c]|-\d+| of \d+)?{WORD_END}")
_ISSUE_AFTER_VOLUME = re.compile(rf"[ _](?!{YEAR})(?=\d\d){_NUMBER}(?=[ _]*$| - )")
_DECIMAL_COMMA = re.compile(r",(?<=\d,)(?=5(?!\d))")
_WRITTEN_OUT = re.compile(
    rf"{WORD_START}(?:volume|vol|tome|band|book)[ ._]+({CARDINAL}|{ROMAN}){WORD_END}|[ #]½ *$",
    re.IGNORECASE,
)
_SPECIAL = re.compile(rf"{WORD_START}(?:annual|special|sp(?=\d)|omake)(?![a-z])", re.IGNORECASE)
_YEAR_TAG = re.compile(rf"[(\[](?:[A-Za-z]+,? |v)?({YEAR})(?:[-–][\d-]*)?[)\]]")
_VOLUME_FOLDER = re.compile(rf"{_VOLUME_WORD}[ ._]*\d+(?: - .*)?", re.IGNORECASE)


def interpret_file(folder: str, stem: str, extension: str) -> Meaning:
    if extension not in _COMICS:
        return interpret_sidecar(LibraryType.COMIC, folder, stem, extension)
    series, year = _series(folder)
    name = without_group(stem)
    # Digits in the series' own name are never a volume's.
    rest = after_prefix(name, series) if series else None
    number, start = _number(name if rest is None else rest)
    if series is None:
        series = spaced(without_trailing_tags(name[:start].rstrip(SEPARATORS)))
        year = _year(name[:start])
    title = spaced(without_trailing_tags(name)) or stem
    return Volume(series or title, title, year, number)


@lru_cache(CACHED_FOLDERS)
def _series(folder: str) -> tuple[str | None, int | None]:
    names = names_of(folder)
    while len(names) > 1 and (
        squeezed(names[-1]) in _SECTIONS
        or _VOLUME_FOLDER.fullmatch(without_trailing_tags(names[-1]))
    ):
        names.pop()
    if not names or is_shelf(names[-1]) or squeezed(names[-1]) in _SHELVES:
        return None, None
    name = without_group(names[-1])
    tag = _YEAR_TAG.search(name, 1)
    title = without_trailing_tags(name[: tag.start()] if tag else name, "]}")
    return spaced(title) or name, _year(name)


def _year(name: str) -> int | None:
    tag = _YEAR_TAG.search(name)
    return int(tag[1]) if tag else None


def _number(name: str) -> tuple[float | None, int]:
    """Return the number that orders a file in its series, and where the series' name ends."""
    text = _DECIMAL_COMMA.sub(".", without_brackets(name))
    issue, volume = _ISSUE.search(text), _VOLUME.search(text)
    start = min((match.start() for match in (issue, volume) if match), default=len(name))
    # An annual's number would put it on top of the issue with that number.
    if (special := _SPECIAL.search(text, 1)) and special.start() < start:
        numbered = _BARE.search(text, 0, special.start())
        if numbered is None:
            return None, special.start()
    # The chapter wins over the volume, which several files may share.
    if issue and not (volume and issue[2]):
        return float(issue[1] or issue[3]), start
    if volume:
        inner = _ISSUE_AFTER_VOLUME.match(text, volume.end())
        return float(inner[1] if inner else volume[1] or volume[2]), start
    # The last number before any subtitle: "2000 AD 0412 - The 3 Judges".
    for end in (text.find(" - ", 1), len(text)):
        if end > 0 and (numbers := list(_BARE.finditer(text, 0, end))):
            padded = [match for match in numbers if match[1][0] == "0"]
            match = padded[0] if padded else numbers[-1]
            if match.start() or padded or not text[match.end() : end].strip():
                return float(match[1]), match.start()
    bracketed = _VOLUME.search(name) or _ISSUE.search(name)
    if bracketed and not _YEAR_TAG.match(name, bracketed.start() - 1):
        return float(bracketed[1] or bracketed.groups()[-1]), bracketed.start()
    if written := _WRITTEN_OUT.search(text):
        return number_in(written[1]) if written[1] else 0.5, written.start()
    return None, len(name)
