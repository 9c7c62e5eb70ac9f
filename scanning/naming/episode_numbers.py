"""The season and episode numbers, or the date, in a name."""

import datetime
import re
from typing import NamedTuple

from scanning.naming import words
from scanning.naming.numerals import CARDINAL, CHINESE, ROMAN, number_in
from scanning.naming.releases import before_technical
from scanning.naming.text import (
    WORD_END,
    WORD_START,
    YEAR,
    optional_int,
    without_brackets,
    word_list,
)

MAX_SPELLED_OUT_EPISODES = 12
MAX_BARE_RANGE_EPISODES = 3

_GAP = r"[ ._,\[\]-]{0,3}"
_EPISODE = r"(?P<episode>\d{1,4})(?!\d)"
# Spares most words of a name the long lists of season and episode words.
_BEFORE_NUMBER = r"(?=[^\s\d._,\[\]-]++[ ._,\[\]\#-]{0,4}\d)"
_FLAGS = re.IGNORECASE | re.VERBOSE

# Tried in this order; each names a season and an episode.
_FULL_MARKERS = tuple(
    re.compile(pattern, _FLAGS)
    for pattern in (
        rf"s(?P<season>\d{{1,4}}) {_GAP} (?:x?ep?|x(?!26[45])) [ ._]? {_EPISODE}",
        rf"{WORD_START} (?P<season>\d\d?|{YEAR}) [x×] e? (?!26[45]) (?P<episode>\d{{1,3}}) (?!\d)",
        rf"""{WORD_START} {_BEFORE_NUMBER} (?:{words.SEASON}|se?|t) {_GAP}
             (?P<season>\d{{1,4}}) {_GAP} (?:{words.EPISODE}|e|cap) {_GAP} {_EPISODE}""",
        rf"{WORD_START} [st] (?P<season>\d\d?) [ ._]? [cf] (?P<episode>\d{{1,3}}) {WORD_END}",
        r"\[cap\. (?P<season>\d\d?) (?P<episode>\d\d) (?!\d)",
        rf"(?P<season>\d\d?) {_GAP} (?:季|期|сезон|sezon) {_GAP} 第? {_EPISODE}",
        rf"""{WORD_START} (?P<season>\d\d?) {_GAP} {words.SEASON} {_GAP}
             (?: {words.EPISODE} {_GAP} | (?=\d+ {_GAP} {words.EPISODE} {WORD_END}) ) {_EPISODE}""",
    )
)
_TWO_NUMBERS = re.compile(r"\d[^\d\[(]{1,24}\d|\d\W{0,2}\[[^\W\d]|\[cap", re.IGNORECASE)
_EPISODE_MARKERS = tuple(
    re.compile(pattern, _FLAGS)
    for pattern in (
        rf"""{WORD_START} {_BEFORE_NUMBER} (?:{words.EPISODE} {_GAP} \#? | e)
             {_EPISODE} (?![a-fA-F\d]{{2}})""",
        rf"(?:第|{WORD_START}) {_EPISODE} {_GAP} (?:[話话集화회]|of [ ._]? \d+)",
        rf"{WORD_START} (?!{YEAR}) {_EPISODE} [ ._]{{0,2}} (?!ep) {words.EPISODE} {WORD_END}",
    )
)
_NEXT_EPISODE = re.compile(
    r"""(?: (?P<gap>[ ._&+-]{0,3}) (?: s?(?P<season>\d{1,4})(?:x?e|x) | x?ep? ) | (?P<x>-?)x
          | (?P<bare>-) | [ ]?[&+~][ ]? )
        (?P<episode>\d{1,4}) (?![^\W_ex]) (?!\.\d\b) (?![ .-]?bit)""",
    _FLAGS,
)
_SEGMENT = re.compile(
    rf"[a-h] {WORD_END} | \.\d (?= $ | [ _\[(] | \.\d{{3,4}}[pi] )",
    _FLAGS,
)
_SEASON_BEFORE = re.compile(
    rf"""{WORD_START} (?: (?:{words.SEASON}{_GAP}|s) (\d\d?) | (\d\d?)(?:st|nd|rd|th)[ ._]season
                        | (ova|oad|sp|specials?) ) [ ._\[\]-]* $""",
    _FLAGS,
)

_MONTHS = word_list("jan feb mar apr may jun jul aug sep oct nov dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = tuple(
    re.compile(rf"(?<!\d) {pattern} (?!\d)", _FLAGS)
    for pattern in (
        rf"(?P<year>{YEAR}) (?P<gap>[ ._-]?) (?P<month>\d\d) (?P=gap) (?P<day>\d\d)",
        rf"(?P<year>{YEAR}) [.年-] (?P<month>\d\d?) [.月-] (?P<day>\d\d?)",
        rf"(?P<day>\d\d?) (?P<gap>[ ._-]) (?P<month>\d\d?) (?P=gap) (?P<year>{YEAR})",
        rf"{_DAY} [ ._-] {_MONTH} [ ._,-]{{1,2}} (?P<year>{YEAR})",
        rf"{WORD_START} {_MONTH} [ ._-]{{1,2}} {_DAY} [ ._,-]{{1,2}} (?P<year>{YEAR})",
    )
)
_ANY_YEAR = re.compile(YEAR)

_NUMBER = rf"(?!{YEAR}(?!\d)) {_EPISODE} (?:v\d|[a-d])? {WORD_END}"
_SEASON_DASH_EPISODE = re.compile(
    rf"(?:^[ ._-]*|[ ]-[ ]) (?P<season>\d\d?) [-.] (?P<episode>\d\d) {WORD_END}", _FLAGS
)
_AFTER_NUMERIC_TITLE = re.compile(
    rf"(?!0\d\b[^-]) (?P<title>\d.*?) [ _.][-–][ _.]+ {_NUMBER} (?=[ _]*(?:$|-|END))", _FLAGS
)
# From the surest place for a bare number to the least sure.
_BARE_NUMBERS = tuple(
    re.compile(pattern, _FLAGS)
    for pattern in (
        rf"^[ _]\d[ _]-[ _] {_NUMBER}",
        rf"^[ ._-]* {_NUMBER} (?![ ._]+[^\W\d].*[ _]-[ _]\d+[ _]*$)",
        rf"[ _.][-–][ _.]+ \#? {_NUMBER}",
        rf"{WORD_START} (?:sp|ova|oad|s\d\d?[.-]) {_NUMBER}",
        rf"{WORD_START} {_NUMBER} (?:-\d+)? [ ._]* (?:$|-[ ])",
        rf"{WORD_START} {_NUMBER}",
    )
)
_BRACKETED_NUMBER = re.compile(r"[\[(【](?P<episode>\d{1,3})(?:v\d)?[\])】]")
_YEAR_LIKE_NUMBER = re.compile(rf"{WORD_START}(?P<episode>{YEAR}){WORD_END}")
_WRITTEN_OUT = re.compile(
    rf"""{WORD_START} (?:part|pt|episode|chapter) [ ._-] ({CARDINAL}|{ROMAN}) {WORD_END}
       | 第 ({CHINESE}) [話话集]""",
    _FLAGS,
)


class Marker(NamedTuple):
    """What a name says of its episode, and the text on either side of that."""

    before: str
    after: str
    season: int | None
    episodes: tuple[int, ...]
    date: str | None = None
    segment: str | None = None


def find_full_marker(name: str) -> Marker | None:
    """Find "S01E02", "1x02" or "Season 1 Episode 2"."""
    if match := _FULL_MARKERS[0].search(name):
        return _marker(name, match, int(match["season"]))
    # All the others have two numbers close together, which is far quicker to rule out.
    for pattern in _FULL_MARKERS[1:] if _TWO_NUMBERS.search(name) else ():
        if match := pattern.search(name):
            return _marker(name, match, int(match["season"]))
    return None


def find_episode_marker(name: str) -> Marker | None:
    """Find "Episode 2", "Ep.02", "E02" or "第2話"."""
    for pattern in _EPISODE_MARKERS:
        if match := pattern.search(name):
            return _with_season_before(_marker(name, match, None))
    return None


def find_date(name: str) -> Marker | None:
    if not _ANY_YEAR.search(name):
        return None
    for pattern in _DATES:
        for match in pattern.finditer(name):
            if date := _date(match):
                before, after = name[: match.start()], name[match.end() :]
                return Marker(before, after, date.year, (), date.isoformat())
    return None


def find_bare_number(name: str, folder_season: int | None, is_scene_name: bool) -> Marker | None:
    """Find a number that no word announces. `name` must not start with the show's title."""
    text = before_technical(without_brackets(name))
    if (match := _SEASON_DASH_EPISODE.search(text)) and _is_season(match, folder_season):
        return _marker(name, match, int(match["season"]))
    matches = (pattern.search(text) for pattern in _BARE_NUMBERS)
    match = next(filter(None, matches), None) or _BRACKETED_NUMBER.search(name)
    if match is None and folder_season in (19, 20):
        match = _YEAR_LIKE_NUMBER.search(text)
    if match is None:
        return _written_out(name)
    marker = _marker(name, match, None)
    marker = _with_season_before(marker._replace(before=name[: match.start("episode")]))
    season, episode = divmod(marker.episodes[0], 100)
    # Elsewhere 102 stays absolute, or it would fall on top of a long series' second episode.
    is_packed = season == folder_season or (
        folder_season is None and is_scene_name and (season < 10 or match["episode"][0] == "0")
    )
    if season and episode and is_packed and marker.season is None:
        return marker._replace(season=season, episodes=tuple(n % 100 for n in marker.episodes))
    return marker


def find_number_after_title(name: str) -> Marker | None:
    """Find the 05 of "86 - 05", in a name that must start with its show's title."""
    if not name[:1].isdecimal():
        return None
    match = _AFTER_NUMERIC_TITLE.match(before_technical(without_brackets(name)))
    # Of "3x3 Eyes", "1x02" and "24 S01E02", only the first is a title.
    inner = find_full_marker(match["title"]) if match else None
    if match is None or (inner and (inner.before or inner.after[:2] in ("", " -"))):
        return None
    return _with_season_before(_marker(name, match, None)._replace(before=match["title"]))


def _is_season(match: re.Match[str], folder_season: int | None) -> bool:
    """Tell "1-02" and "03-07" in a third season from the two episodes "01-02"."""
    season, episode = int(match["season"]), int(match["episode"])
    if len(match["season"]) == 1:
        return folder_season in (None, season) or episode != season + 1
    is_range = "-" in match[0][-3:] and 0 < episode - season < MAX_BARE_RANGE_EPISODES
    return season == folder_season and not is_range


def _marker(name: str, match: re.Match[str], season: int | None) -> Marker:
    end = match.end("episode")
    if name[end : end + 3] == " - " and not _NEXT_EPISODE.match(name, end):  # The usual case.
        return Marker(name[: match.start()], name[match.end() :], season, (int(match["episode"]),))
    episodes, end = _episodes(name, match, season)
    segment = None
    if lettered := _SEGMENT.match(name, end):
        segment, end = lettered[0].lower(), lettered.end()
    elif len(episodes) == 1 and end > match.end("episode"):
        segment = name[match.end("episode") : end].lower()  # A range too long to be believed.
    after = name[max(end, match.end()) :]
    return Marker(name[: match.start()], after, season, episodes, segment=segment)


def _episodes(name: str, match: re.Match[str], season: int | None) -> tuple[tuple[int, ...], int]:
    """Return the first episode with those attached to it, and where they end."""
    first, end = int(match["episode"]), match.end("episode")
    numbers, links = [first], []
    while link := _NEXT_EPISODE.match(name, end):
        number = int(link["episode"])
        step = number - numbers[-1]
        if optional_int(link["season"]) not in (None, season) or step <= 0:
            break
        if step >= (MAX_BARE_RANGE_EPISODES if link["bare"] else 100):
            break
        numbers.append(number)
        links.append(link)
        end = link.end()
    if len(links) == 1:
        if numbers[1] - first >= MAX_SPELLED_OUT_EPISODES:
            return (first,), end
        if "-" in links[0][0] or "~" in links[0][0]:
            numbers = list(range(first, numbers[1] + 1))
    return (tuple(numbers) if len(numbers) <= MAX_SPELLED_OUT_EPISODES else (first,)), end


def _with_season_before(marker: Marker) -> Marker:
    """Take the season from "Show S2 - 05", "Show 2nd Season - 05" or "Show OVA 1"."""
    match = _SEASON_BEFORE.search(marker.before)
    if match is None:
        return marker
    season = 0 if match[3] else int(match[1] or match[2])
    return marker._replace(before=marker.before[: match.start()], season=season)


def _written_out(name: str) -> Marker | None:
    match = _WRITTEN_OUT.search(name)
    if match is None or (number := number_in(match[1] or match[2])) is None:
        return None
    return Marker(name[: match.start()], name[match.end() :], None, (number,))


def _date(match: re.Match[str]) -> datetime.date | None:
    month_text, day = match["month"].lower(), int(match["day"])
    try:
        month = int(month_text) if month_text.isdecimal() else _MONTHS.index(month_text) + 1
        # Day first, unless only the American order gives a date.
        if month > len(_MONTHS) and match.start("year") > match.start("day"):
            month, day = day, month
        return datetime.date(int(match["year"]), month, day)
    except ValueError:
        return None
