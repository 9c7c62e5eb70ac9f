"""What tells an episode from another that has the same show and numbers."""

import re
from functools import lru_cache
from typing import NamedTuple

from ister.catalog.identity import title_key
from scanning.naming import words
from scanning.naming.episode_numbers import find_date
from scanning.naming.releases import Release, parse_release
from scanning.naming.text import CACHED_FOLDERS, WORD_START, after_prefix, without_brackets
from scanning.naming.versions import is_version_label

Traits = tuple[tuple[str, str], ...]
# "V" and "X" are letters in too many titles.
_SEQUELS = {"ii": 2, "iii": 3, "iv": 4, "vi": 6, "vii": 7} | {str(n): n for n in range(2, 10)}
_QUALIFIER = re.compile(r"us|uk|au|nz|ca|tv|bd|\d{4}")
_NUMBER_IN_TITLE = re.compile(
    rf"(?:{WORD_START}{words.PART}\.? ?|#|\((?=\d\)))(\d+)", re.IGNORECASE
)
_DIGIT = re.compile(r"\d")


class Series(NamedTuple):
    show: Release
    traits: Traits  # That of the sequel is first.
    season: int | None = None  # If the sequel has a number.


@lru_cache(CACHED_FOLDERS)
def series_named(prefix: str, show: Release, is_numbered_alone: bool) -> Series:
    """Compare the text before an episode's number with its show: "Harbor II" in "Harbor"."""
    named = parse_release(prefix)
    title = without_brackets(named.title).strip()
    rest = after_prefix(title, show.title)
    if rest is None or rest[:1].isalnum():
        # Another name for the show, perhaps. Fansubs give each sequel its own.
        is_fansub = is_numbered_alone and title and prefix.endswith(" - ")
        return Series(show, (("other title", title_key(title)),) if is_fansub else ())
    sequel = title_key(rest) if any(map(str.isalnum, rest)) else ""
    if _QUALIFIER.fullmatch(sequel) or is_version_label(sequel):
        sequel = ""
    if not (sequel or show.tmdb_id or show.imdb_id or show.tvdb_id):
        show = show._replace(tmdb_id=named.tmdb_id, imdb_id=named.imdb_id, tvdb_id=named.tvdb_id)
    year = (("year", str(named.year)),) if named.year and not show.year else ()
    return Series(show, (("sequel", sequel or "none"), *year), _SEQUELS.get(sequel))


def episode_traits(title: str | None, date: str | None, tags: Release | None) -> Traits:
    """Return the traits in what follows an episode's number or date."""
    traits: Traits = ()
    if title and date:
        traits = (("title", title_key(title)),)
    elif title and _DIGIT.search(title):
        if dated := find_date(title):
            traits = (("date", str(dated.date)),)
        if number := _NUMBER_IN_TITLE.search(title):
            traits += (("number in title", number[1].lstrip("0")),)
    if tags:
        # Some tools put the show's id here, so an equal one must not join episodes.
        ids = {"tmdb": tags.tmdb_id, "imdb": tags.imdb_id, "tvdb": tags.tvdb_id}
        traits += tuple((scheme, str(value)) for scheme, value in ids.items() if value)
    return traits
