"""Movie libraries: a film's title and year, from its file's name or else its folder's."""

import re
from functools import lru_cache

from ister.catalog.kinds import LibraryType
from ister.media.formats import Medium
from scanning.naming.discs import DISC_EXTENSIONS, disc_file, interpret_disc_structure
from scanning.naming.extras import (
    extras_category,
    in_sample_folder,
    interpret_side_video,
)
from scanning.naming.folders import (
    AMBIGUOUS_EXTRA_FOLDERS,
    innermost_disc,
    is_shelf,
    names_of,
    title_folder,
)
from scanning.naming.meanings import Extra, Meaning, Movie
from scanning.naming.releases import Release, parse_release
from scanning.naming.sidecars import extensions_of, interpret_sidecar
from scanning.naming.text import CACHED_FOLDERS, spaced, squeezed
from scanning.naming.versions import (
    PART,
    edition_in,
    is_version_label,
    joined_label,
    label_after_year,
    label_in,
)

_VIDEO = extensions_of(Medium.VIDEO)
_TITLE_PART = re.compile(r"(?!cd|dis[ck]\b|dvd)[^\W\d_]+[ ._]", re.IGNORECASE)
_NAMELESS = re.compile(
    r"(?:movie|film|video|main|feature|title ?t?\d*|[a-z]\d t\d\d|\d{5}|(?=.*\d)[a-z\d]{20,})?",
    re.IGNORECASE,
)
_RIPPED_TITLE = re.compile(r"(?<=\w{3})_t\d\d")  # MakeMKV numbers the titles of a disc.
_COLLECTION = re.compile(r"\b(?:collection|trilogy|anthology|box ?set|saga)$", re.IGNORECASE)


def interpret_file(folder: str, stem: str, extension: str) -> Meaning:
    if sample := in_sample_folder(folder):
        return sample
    if structure := interpret_disc_structure(folder, stem, extension):
        return structure
    if extension not in _VIDEO:
        return interpret_sidecar(LibraryType.MOVIE, folder, stem, extension)
    if side_video := interpret_side_video(folder, stem):
        return side_video
    home, disc = _home(folder)
    named = parse_release(stem[:-4] if _RIPPED_TITLE.fullmatch(stem, len(stem) - 4) else stem)
    if (category := extras_category(folder)) and not _is_shelved_film(folder, home, named):
        return Extra(spaced(stem) or stem, category)
    if stem.lower().endswith(" trailer") and _is_trailer(stem, named, home):
        return Extra(stem, "trailer")
    named, part = _take_part(named, home)
    if extension in DISC_EXTENSIONS and (on_disc := disc_file(f"{folder}/{stem}.{extension}")):
        named = parse_release("" if home else _last_name(folder))
        part = on_disc.piece if extension == "vob" else None
    named, label = _take_label(stem, named, home) if " - " in stem else (named, None)
    film = home if home and _folder_names_film(home, named) else named
    # Ids and editions in a folder's name count only for the film that it is named after.
    other = named if film is home else home if home and _same_film(home, named) else named
    tagged = named.edition or film.edition or other.edition
    worded = edition_in(named.rest) or (edition_in(home.rest) if home and film is home else None)
    owner = (
        home if home and (film is home or other is home) and not _ids_differ(home, named) else named
    )
    return Movie(
        film.title or stem,
        film.year or other.year,
        joined_label(named.edition or worded or tagged, label),
        part or disc,
        named.tmdb_id or owner.tmdb_id,
        named.imdb_id or owner.imdb_id,
        film.title_with_year if other.title_with_year or not other.year else None,
    )


def _is_trailer(stem: str, named: Release, home: Release | None) -> bool:
    """Tell "Heat (1995)/Heat Trailer" from the film "Life in a Trailer"."""
    if home is None:
        return named.year is not None
    title = squeezed(home.title)
    return title != squeezed(stem) and bool(home.year or named.year or title == squeezed(stem[:-7]))


def _last_name(folder: str) -> str:
    return "".join(names_of(title_folder(LibraryType.MOVIE, folder))[-1:])


def _take_label(stem: str, named: Release, home: Release | None) -> tuple[Release, str | None]:
    """Split off what follows " - ". Without a year before it, it may be the rest of the title."""
    if named.year is not None:
        return named, label_after_year(named.rest)
    for dash in re.finditer(" - ", stem):
        title, label = parse_release(stem[: dash.start()]).title, label_in(stem[dash.end() :])
        is_folders = home and home.year and squeezed(home.title) == squeezed(title)
        if title and label and (is_folders or is_version_label(label)):
            return named._replace(title=title), label
    return named, None


def _ids_differ(home: Release, named: Release) -> bool:
    if not (named.tmdb_id or named.imdb_id):
        return False
    pairs = ((home.tmdb_id, named.tmdb_id), (home.imdb_id, named.imdb_id))
    return any(ours and theirs and ours != theirs for ours, theirs in pairs)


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
    match = PART.search(named.rest) if named.rest else None
    if match is None and named.year is None:
        match = PART.search(named.title)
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
    label = (match[1] or match[2]).lower()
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
    if home.year is None:
        return squeezed(home.title) == squeezed(named.title)
    return home.year == named.year
