"""What the folders above an episode say: its show, its season, sometimes its number."""

import re
from functools import lru_cache
from typing import NamedTuple

from ister.catalog.kinds import LibraryType
from scanning.naming import words
from scanning.naming.discs import disc_in_name
from scanning.naming.episode_numbers import (
    Marker,
    find_date,
    find_episode_marker,
    find_full_marker,
)
from scanning.naming.folders import is_shelf, names_of, title_folder
from scanning.naming.numerals import CARDINAL, CHINESE, ORDINAL, ROMAN, number_in
from scanning.naming.releases import Release, parse_release
from scanning.naming.text import (
    CACHED_FOLDERS,
    WORD_END,
    WORD_START,
    YEAR,
    related,
    squeezed,
)

_SEASON = re.compile(
    rf"""(?: (?:^\d\d?[ .-]+(?=season)|{WORD_START}) {words.SEASON} [ ._-]{{0,3}}
             (\d{{1,4}}|{CARDINAL}|(?<=[ ._])(?:{ROMAN})$) {WORD_END}
           | {WORD_START} (?:(?:the[ .])?complete[ .]|(?<!the[ .])) ({ORDINAL})[ .]season\b
           | {WORD_START} s (\d{{1,2}}|{YEAR}) (?:d\d\d?)? {WORD_END}
           | ^ (?:s[eé]rie|book|livre|volume|vol|part|parti?e|t|s) [ ._-]* (\d\d?) {WORD_END}
           | (?:^|{WORD_START}(?=\d+[a-z])) (\d\d?) (?:st|nd|rd|th|ª|a|e|ère|ème|-?й)? [ ._-]*
             {words.SEASON} {WORD_END} (?![ ._-]*\d)
           | ^ (\d\d?) \.[ ] (?:série|řada) $
           | 第 (\d\d?|{CHINESE}) [季期] )
         (?P<last> -s?\d\d? {WORD_END} )?""",
    re.IGNORECASE | re.VERBOSE,
)
_PACK_LABEL = re.compile(
    r" [(\[]\d\d?\d?-\d{2,3}[)\]]|[ .-]+(?:the[ .])?complete[ .]series", re.IGNORECASE
)
_BARE_SEASON = re.compile(rf"\d\d?|{YEAR}")


class ShowPlace(NamedTuple):
    """`shows` are the folders that may name the show, the likeliest first."""

    shows: tuple[Release, ...]
    is_show_certain: bool
    season: int | None
    marker: Marker | None
    disc: int | None


@lru_cache(CACHED_FOLDERS)
def show_place(folder: str) -> ShowPlace:
    names = names_of(title_folder(LibraryType.SHOW, folder))
    shows: list[Release] = []
    season = marker = None
    is_certain = False
    for index, name in enumerate(names):
        is_last = index == len(names) - 1
        is_below_show = bool(shows)
        marker = _episode_folder(name, is_below_show) if is_last else None
        numbered = (marker.before, marker.season) if marker else season_folder(name)
        if numbered is None and is_below_show and is_last and _BARE_SEASON.fullmatch(name):
            numbered = "", int(name)
        if numbered is not None:
            if not is_certain:
                shows = _with_pack_show(shows, parse_release(numbered[0]))
            season = season if numbered[1] is None else numbered[1]
            is_certain = bool(shows)
        elif not is_certain and (show := parse_release(_PACK_LABEL.sub("", name))).title:
            is_above_season = not is_last and season_folder(names[index + 1]) == ("", 1)
            if not is_shelf(name) or (is_above_season and len(name) == 1):
                shows.insert(0, show)
    if not is_certain:
        shows.sort(key=lambda show: not (show.is_certain and show.year))
    return ShowPlace(tuple(shows), is_certain, season, marker, disc_in_name(folder))


@lru_cache(CACHED_FOLDERS)
def season_folder(name: str) -> tuple[str, int | None] | None:
    """Return the text before the season word, and the season; a pack of several has no number."""
    if squeezed(name) in words.SPECIALS:
        return "", 0
    for match in _SEASON.finditer(name):
        word = next(filter(None, match.groups()))
        number = number_in(word)
        is_title = len(word) == 4 and match.start() and match[0].lower().startswith("series ")
        if number is not None and not (is_title and word.isdecimal()):
            return name[: match.start()], None if match["last"] else number
    return None


def _episode_folder(name: str, is_below_show: bool) -> Marker | None:
    if not is_below_show:
        # At the top, "3x3 Eyes" is a show and "Show.S01E02.720p" a download.
        marker = find_full_marker(name) or find_date(name)
        return marker if marker and marker.before else None
    return find_full_marker(name) or find_date(name) or find_episode_marker(name)


def _with_pack_show(shows: list[Release], pack: Release) -> list[Release]:
    """Let "Show.S01.1080p" name the show, unless the folder above it does."""
    above = shows[0] if shows else None
    is_known = above and (above.year or above.tvdb_id or above.tmdb_id or above.imdb_id)
    if not pack.title or is_known or (above and related(above.title, pack.title)):
        return shows
    return [pack, *shows]
