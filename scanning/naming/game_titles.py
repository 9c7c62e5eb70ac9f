"""A game's title apart from the tags of No-Intro, Redump, GoodTools and TOSEC."""

import re
from functools import lru_cache
from typing import NamedTuple

from scanning.naming.text import CACHED_FOLDERS, YEAR, article_first, unscored, without_group

_FIRST_TAG = re.compile(r"(?<=.)[(\[]")
_YEAR_TAG = re.compile(rf"[(\[]({YEAR})(?:-[\dx]{{2}}){{0,2}}[)\]]")
_REGION_TAG = re.compile(
    r"\((?:USA|Europe|Japan|World|Asia|Korea|Australia|Germany|France|Spain|Italy|Brazil|PAL|NTSC"
    r"|US|EU|JP|[UEJW]{1,3})[,)-]|\[!\]"
)
_DISC = re.compile(r"(?:^|[ _(\[-]+)(?:dis[ck]|cd)[ _]?(\d\d?|[A-D])(?![^\W_])", re.IGNORECASE)
_SUFFIX = re.compile(r"(?:[ _-]+track ?\d+| v\d+\.\d[\w.]*|\.nkit)$", re.IGNORECASE)
_RELEASE_NUMBER = re.compile(rf"^(?!{YEAR})\d{{4}} - |^[A-Z]{{4}}[_-]?\d{{3}}\.?\d\d(?:\.| - |-)")


class GameName(NamedTuple):
    title: str
    year: int | None
    disc: int | None
    # A region tag proves that the name is a game's full name.
    is_dump: bool


@lru_cache(CACHED_FOLDERS)
def parse_game_name(name: str) -> GameName:
    title = without_group(_RELEASE_NUMBER.sub("", name))
    disc = _DISC.search(title)
    ends = [match.start() for match in (disc, _FIRST_TAG.search(title)) if match]
    title = _SUFFIX.sub("", unscored(title[: min(ends, default=None)])).strip(" -")
    year = _YEAR_TAG.search(name)
    return GameName(
        article_first(title) or name,
        int(year[1]) if year else None,
        _disc_number(disc[1]) if disc else None,
        _REGION_TAG.search(name) is not None,
    )


def _disc_number(label: str) -> int:
    return int(label) if label.isdecimal() else ord(label.upper()) - ord("A") + 1
