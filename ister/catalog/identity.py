"""When two names are the same, and how names sort. Done here, since databases differ on both."""

import re
import unicodedata
from functools import lru_cache
from hashlib import blake2b

from ister.storage.names import legible

MAX_KEY_LENGTH = 400  # PostgreSQL indexes at most 2,700 bytes of a value.
MAX_SORT_KEY_LENGTH = 200
_GENRE_SEPARATORS = re.compile("[,;/]")
_DIGITS = re.compile(r"[0-9]+")
_LATIN_ACCENTS = re.compile("[\u0300-\u036f]")
_DROPPED = re.compile("['’`]")
_SEPARATORS = re.compile(r"[\s!-*,-/:-@\[-`{-~‐-―‘-‟…·：]+")


@lru_cache(maxsize=8192)
def normalize(name: str) -> str:
    """Ignore letter case and spacing, and nothing else: "ABBA" is "Abba"."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def fold(text: str) -> str:
    """Ignore accents too: for searching, filtering and sorting."""
    if not text.isascii():
        text = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", text)
    return text.casefold()


@lru_cache(maxsize=8192)
def title_key(title: str) -> str:
    """Ignore punctuation too, which file names drop or replace: "Mr. Robot" is "Mr Robot"."""
    words = _SEPARATORS.sub(" ", _DROPPED.sub("", fold(title).replace("&", " and "))).strip()
    return words or normalize(title)


def stem_key(path: str) -> str:
    """Return a file's name without folder and extension, for comparing."""
    return normalize(legible(path).rpartition("/")[2].rpartition(".")[0])


def item_key(*parts: object) -> str:
    """Join what identifies an item. A child's key holds its parent's id."""
    key = "|".join(["" if part is None else str(part) for part in parts])
    if len(key) <= MAX_KEY_LENGTH:
        return key
    return f"{key[:100]}#{blake2b(key.encode(), digest_size=16).hexdigest()}"


def person_key(name: str) -> str:
    return item_key("person", normalize(name))


@lru_cache(maxsize=1024)
def genre_rows(genres: tuple[str, ...]) -> list[tuple[str, str, int]]:
    """Return the name, key and position of each genre, also of several that were typed as one."""
    by_key: dict[str, str] = {}
    for part in _GENRE_SEPARATORS.split(";".join(genres)):
        if name := part.strip()[:MAX_SORT_KEY_LENGTH]:
            by_key.setdefault(fold(name), name)
    return [(name, key, position) for position, (key, name) in enumerate(by_key.items())]


def year_of(date: str | None) -> int | None:
    """Return the year of an ISO date, however precise."""
    return int(date[:4]) if date and date[:4].isdecimal() else None


def sort_key(text: str) -> str:
    """Return text whose byte order is the natural one: "Track 2" before "track 10"."""
    return _DIGITS.sub(_sortable_number, fold(text[:MAX_SORT_KEY_LENGTH]))


def _sortable_number(match: re.Match[str]) -> str:
    digits = match[0].lstrip("0")
    return f"{len(digits):02}{digits}"
