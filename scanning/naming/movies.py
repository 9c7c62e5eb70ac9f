"""Movie libraries: a film's title and year, from its file's name or else its folder's."""

import re
from functools import lru_cache

from ister.catalog.kinds import LibraryType
from ister.media.formats import Medium
from scanning.naming.extras import extras_category, in_sample_folder, interpret_side_video
from scanning.naming.folders import (
    AMBIGUOUS_EXTRA_FOLDERS,
    innermost_disc,
    is_shelf,
    names_of,
    title_folder,
)
from scanning.naming.meanings import Extra, Meaning, Movie
from scanning.naming.releases import EDITION, Release, parse_release
from scanning.naming.sidecars import extensions_of, interpret_sidecar
from scanning.naming.text import CACHED_FOLDERS, WORD_END, WORD_START, spaced, squeezed

_VIDEO = extensions_of(Medium.VIDEO)
_PART = re.compile(
    rf"{WORD_START}(?:(?:cd|dvd(?![59])|dis[ck]|part|pt)[ ._-]?(\d{{1,2}}|[a-d])"
    rf"|(\d) ?of ?\d|vts \d\d (\d)){WORD_END}",
    re.IGNORECASE,
)
_TITLE_PART = re.compile(r"(?:part|pt)[ ._]", re.IGNORECASE)
_NAMELESS = re.compile(
    r"(?:movie|film|video|main|feature|title ?t?\d*|[a-z]\d t\d\d|\d{5}|(?=.*\d)[a-z\d]{20,})?",
    re.IGNORECASE,
)
_RIPPED_TITLE = re.compile(r"(?<=\w{3})_t\d\d")  # MakeMKV numbers the titles of a disc.
_COLLECTION = re.compile(r"\b(?:collection|trilogy|anthology|box ?set|saga)$", re.IGNORECASE)


def interpret_file(folder: str, stem: str, extension: str) -> Meaning:
    if sample := in_sample_folder(folder):
        return sample
    if extension not in _VIDEO:
        return interpret_sidecar(LibraryType.MOVIE, folder, stem, extension)
    if side_video := interpret_side_video(stem):
        return side_video
    home, disc = _home(folder)
    named = parse_release(stem[:-4] if _RIPPED_TITLE.fullmatch(stem, len(stem) - 4) else stem)
    if (category := extras_category(folder)) and not _is_shelved_film(folder, home, named):
        return Extra(spaced(stem) or stem, category)
    if stem.lower().endswith(" trailer") and not (home and squeezed(home.title) == squeezed(stem)):
        return Extra(stem, "trailer")
    named, part = _take_part(named, home)
    film = home if home and _folder_names_film(home, named) else named
    # Ids and editions in a folder's name count only for the film that it is named after.
    other = named if film is home else home if home and _same_film(home, named) else named
    return Movie(
        film.title or stem,
        film.year or other.year,
        named.edition or _edition(named) or film.edition or other.edition,
        part or disc,
        named.tmdb_id or film.tmdb_id or other.tmdb_id,
        named.imdb_id or film.imdb_id or other.imdb_id,
    )


@lru_cache(CACHED_FOLDERS)
def _home(folder: str) -> tuple[Release | None, int | None]:
    """Return what the film's folder says, and the number of a disc folder inside it."""
    names = names_of(title_folder(LibraryType.MOVIE, folder))
    if not names:
        return None, None
    release, part = _take_part(parse_release(names[-1]), None)
    is_collection = release.spans_years or _COLLECTION.search(release.title)
    if is_collection or not release.title or (not release.year and is_shelf(names[-1])):
        return None, None
    return release, innermost_disc(folder) or part


def _is_shelved_film(folder: str, home: Release | None, named: Release) -> bool:
    """Tell "Pixar/Shorts/Piper (2016)" from the shorts that came with a film."""
    is_ambiguous = squeezed(folder.rpartition("/")[2]) in AMBIGUOUS_EXTRA_FOLDERS
    return is_ambiguous and named.year is not None and not (home and home.year)


def _take_part(named: Release, home: Release | None) -> tuple[Release, int | None]:
    match = _PART.search(named.rest) if named.rest else None
    if match is None and named.year is None:
        match = _PART.search(named.title)
        if match is None:
            return named, None
        title = named.title[: match.start()].rstrip(" -([")
        # "Part 2" belongs to a sequel's title, unless the folder names the film without it.
        is_sequel = title and _TITLE_PART.match(match[0])
        if is_sequel and not (home and home.year and squeezed(home.title) == squeezed(title)):
            return named, None
        named = named._replace(title=title)
    if match is None:
        return named, None
    label = (match[1] or match[2] or match[3]).lower()
    return named, int(label) if label.isdecimal() else ord(label) - ord("a") + 1


def _folder_names_film(home: Release, named: Release) -> bool:
    if home.title == named.title or squeezed(home.title) == squeezed(named.title):
        return named.year is None or home.year == named.year
    if named.year is None:
        return bool(_NAMELESS.fullmatch(named.title)) or (home.is_certain and home.year is not None)
    # The file's number is part of the title: "Class of 1984 (1982)/Class of 1984.mkv".
    if squeezed(home.title) == squeezed(f"{named.title}{named.year}"):
        return True
    # Release groups abbreviate the file's name, in lower case.
    return home.is_certain and home.year == named.year and named.title.islower()


def _same_film(home: Release, named: Release) -> bool:
    return home.year == named.year or (
        home.year is None and squeezed(home.title) == squeezed(named.title)
    )


def _edition(named: Release) -> str | None:
    match = EDITION.search(named.rest) if named.rest else None
    if match is None:
        return None
    words = spaced(match[0])
    return words.title() if words.isupper() or words.islower() else words
