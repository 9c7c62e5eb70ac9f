"""A film's or show's name as people and release groups write it: title, year, ids, the rest."""

import re
from functools import lru_cache
from typing import NamedTuple

from scanning.naming.text import (
    CACHED_FOLDERS,
    WORD_END,
    WORD_START,
    YEAR,
    article_first,
    optional_int,
    spaced,
    without_group,
    without_trailing_tags,
)

# Technical words that no title holds. Words such as "web" and "uncut" are left out for that reason.
TECHNICAL = re.compile(
    rf"""{WORD_START}(?=[0-9a-ehmprstuvwx])(?:
        (?:240|360|480|540|576|720|1080|1440|2160|4320)[pi](?:\d\d)? | \d{{3,4}}x\d{{3,4}}
      | [48]k | uhd | ultrahd | (?:8|10|12)[ .-]?bits? | hi10p? | hdr(?:10)? | hsbs
      | blu-?ray | b[dr]-?(?:rip|remux|mux) | remux | web[ .-]?(?:dl|rip|mux) | web(?=[ .][hx]\.?26)
      | [hps]dtv | hd-?(?:rip|cam|ts|dvd) | dvd-?(?:rip|scr|r|5|9) | (?:tv|vhs|sat)rip | telesync
      | [xh][ .]?26[456] | hevc | avc | av1 | xvid | divx | mpeg-?[24]
      | (?:aac|e?ac-?3|ddp|dts|truehd)(?:[ .]?\d\.\d)? | dd\+?[ .]?[257]\.[01] | vostfr | repack
    ){WORD_END}""",
    re.IGNORECASE | re.VERBOSE,
)
EDITION = re.compile(
    rf"""{WORD_START}(?:
        (?:director'?s|final|ultimate|special|collector'?s|(?:\d+th[ ._])?anniversary)
        [ ._](?:cut|edition|version)
      | (?:extended|theatrical|unrated|uncut|remastered|redux|imax|criterion)
        (?:[ ._](?:cut|edition|version))?
    ){WORD_END}""",
    re.IGNORECASE | re.VERBOSE,
)
_RELEASE_WORDS = re.compile(
    r"(?:[ ._-]+(?:(?i:unrated|remastered|extended(?:[ .](?:cut|edition))?|director'?s[ .]cut"
    r"|(?:the[ .])?complete[ .](?:series|collection))|PROPER|LIMITED|[iI]NTERNAL|MULT[iI]|COMPLETE"
    r"|DUBBED|SUBBED|GERMAN|(?:TRUE)?FRENCH|[iI]TA(?:L[iI]AN)?|SPAN[iI]SH|ENG|RUS|VFF|DUAL"
    r"|DL|DC|WS|WEB|DVD|BD|NTSC|PAL|AMZN|NF)){1,4}[ ._-]*$"
)
_TAG = re.compile(
    r"[\[{(] ?(tmdb|imdb|tvdb|edition)(?:id)?[-=: ] ?([^\[\]{}]{1,80}?)[\]})]|\b(tt\d{7,9})\b",
    re.IGNORECASE,
)
_BRACKETED_YEAR = re.compile(
    rf"[(\[{{（] ?({YEAR})(?:( ?[-–] ?(?:\d{{2,4}})? ?)[)\]]| ?[)\]}}）,])"
)
_BARE_YEAR = re.compile(rf"(?<=[ ._(\[,-])({YEAR})([-–]{YEAR})?{WORD_END}")
# No title ends in these words, so the number after them is part of it: "Class of 1984".
_OPEN_ENDED = re.compile(r"[ ._](?:of|since|year)[ ._]$")
_LEADING_YEAR = re.compile(rf"({YEAR}) - (?=\D)")
# A site's address, or a place in a collection.
_PREFIX = re.compile(r"^(?:www\.\S+ +- +|0\d(?: - |\. )(?=[^\W\d]))")
_MAX_ID_DIGITS = 9


class Release(NamedTuple):
    title: str
    year: int | None
    # What follows the title and year.
    rest: str
    # A bracketed year, an id or technical words prove that the name is of one title.
    is_certain: bool
    spans_years: bool
    edition: str | None
    tmdb_id: int | None
    imdb_id: str | None
    tvdb_id: int | None
    # The other reading, in which the year is part of the title: "Space 1999".
    title_with_year: str | None


@lru_cache(CACHED_FOLDERS)
def parse_release(name: str) -> Release:
    tags = {}
    if "{" in name or "[" in name or "tt" in name or "db" in name:
        tags = {(kind or "imdb").lower(): value or bare for kind, value, bare in _TAG.findall(name)}
        name = _TAG.sub("", name).strip() if tags else name
    if prefix := _PREFIX.match(name):
        name = name[prefix.end() :]
    title, year, rest, is_certain = _split(name)
    imdb_id = tags.get("imdb", "").lower()
    title = article_first(spaced(without_group(without_trailing_tags(title, "]}"))))
    return Release(
        title,
        int(year[1]) if year else None,
        rest,
        is_certain or bool(tags),
        bool(year and year.lastindex == 2),
        tags.get("edition"),
        _numeric_id(tags.get("tmdb", "")),
        imdb_id if imdb_id.startswith("tt") and _numeric_id(imdb_id[2:]) else None,
        _numeric_id(tags.get("tvdb", "")),
        _with_year(title, year) if year else None,
    )


def before_technical(text: str) -> str:
    """Return the text up to where a release's description starts."""
    technical = TECHNICAL.search(text)
    if technical is None:
        return text
    return _up_to(text, technical.start())


def _up_to(text: str, end: int) -> str:
    """Cut the text at `end`, or at the bracket that is open there, and drop a release's words."""
    head = text[:end]
    bracket = max(head.rfind("["), head.rfind("("))
    if bracket > max(head.rfind("]"), head.rfind(")")):
        head = head[:bracket]
    return _RELEASE_WORDS.sub("", head)


def _split(name: str) -> tuple[str, re.Match[str] | None, str, bool]:
    """Return the title, the year, the rest, and whether that reading is certain."""
    if year := _BRACKETED_YEAR.search(name):
        if year.start():
            head, rest = name[: year.start()], name[year.end() :]
            bare = without_trailing_tags(head)
            if bare != head.rstrip() and EDITION.search(head, len(bare)):
                head, rest = bare, head[len(bare) :] + rest
            return before_technical(head) or head, year, rest, True
        name = name[year.end() :]
        title = before_technical(name)
        return title, year, name[len(title) :], True
    if not _BARE_YEAR.match(name, name.find("]") + 2):
        name = without_group(name)
    title = before_technical(name)
    is_release = len(title) < len(name)
    years = list(_BARE_YEAR.finditer(title))
    if years and not _OPEN_ENDED.search(title, 0, years[-1].start()):
        year = years[-1]
        title = _up_to(title, year.start())
        ends_in_acronym = title[-3:-2] == "." and title[-2].isupper()
        rest = name[len(title) :]
        return title if ends_in_acronym else title.removesuffix("."), year, rest, is_release
    if year := _LEADING_YEAR.match(title):
        return title[year.end() :], year, name[len(title) :], is_release
    if " " not in title:
        title = _RELEASE_WORDS.sub("", title) or title
    return title, _BARE_YEAR.search(name, len(title)), name[len(title) :], is_release


def _with_year(title: str, year: re.Match[str]) -> str | None:
    if year.re is _LEADING_YEAR:
        return year[0] + title
    is_bare = year.re is _BARE_YEAR and year.string[year.start() - 1] not in "([" and not year[2]
    return f"{title} {year[1]}" if is_bare and title else None


def _numeric_id(text: str) -> int | None:
    return optional_int(text) if text.isdecimal() and len(text) <= _MAX_ID_DIGITS else None
