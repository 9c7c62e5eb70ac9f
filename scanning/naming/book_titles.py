"""A book's title, as a file or folder gives it, apart from its author, series and year."""

import re
from functools import lru_cache
from typing import NamedTuple

from scanning.naming.text import CACHED_FOLDERS, squeezed, unscored, without_trailing_tags

_YEAR = r"(?:1[4-9]\d\d|20[0-3]\d)"
_BRACKETED_YEAR = re.compile(rf" ?[(\[]({_YEAR})(?: ?[-–] ?\d{{0,4}})?[)\]]")
_PLAIN_YEAR = re.compile(_YEAR)
_CALIBRE_ID = re.compile(r" \(\d{1,6}\)$")
_FORMAT_TAG = re.compile(
    r" ?\((?:karaoke|read-?aloud|(?:un)?abridged|ungekürzt|audiobook|e-?book|retail|epub|pdf|mp3"
    r"|m4b|v\d[\d.]*|(?:read|narrated) by [^()]*)\)|\.kepub$",
    re.IGNORECASE,
)
_PLACE = r"(?:(?:book|vol(?:ume)?|band|deel|tome)\.? ?|#)"
_SEQUENCE = re.compile(rf"{_PLACE}?\d{{1,3}}(?:\.\d)?|{_PLACE}\d+", re.IGNORECASE)
_SEQUENCE_PREFIX = re.compile(rf"(?:{_PLACE}\d{{1,3}}[.:]?|\d{{1,3}}\.|0\d) (?=\S)", re.IGNORECASE)
_SERIES_FIELD = re.compile(rf"\[?(.+?),? (?:{_PLACE}\d{{1,3}}|0\d|\d(?=\]))(?:\.\d)?\]?", re.I)
_SERIES_TAG = re.compile(rf" [(\[]([^()\[\]]+?),? {_PLACE}\d{{1,3}}(?:\.\d)?[)\]]$", re.IGNORECASE)
_WORDS = re.compile(r"[^\W_]+")


class BookName(NamedTuple):
    title: str
    author: str | None
    year: int | None
    series: str | None
    # A year, an id or a narrator proves that a folder holds one book and not a series.
    is_certain: bool
    has_sequence: bool


def same_person(one: str, other: str) -> bool:
    """Tell whether two names are one, also as "Austen, Jane"."""
    return squeezed(one) == squeezed(other) or (
        sorted(_WORDS.findall(one.casefold())) == sorted(_WORDS.findall(other.casefold()))
    )


def without_life_years(name: str) -> str:
    return unscored(_BRACKETED_YEAR.sub("", name)) or name


@lru_cache(CACHED_FOLDERS)
def parse_book_name(name: str, author: str | None) -> BookName:
    """Split a name. Without a known `author`, "A - B" is read as author and title."""
    text, year, series = unscored(name), None, None
    if match := _BRACKETED_YEAR.search(text):
        text, year = text[: match.start()] + text[match.end() :], int(match[1])
    text = _CALIBRE_ID.sub("", text)
    text = without_trailing_tags(_FORMAT_TAG.sub("", text), "}")
    if tag := _SERIES_TAG.search(text):
        text, series = text[: tag.start()], tag[1]
    text = without_trailing_tags(text, "]}")
    is_certain = text != unscored(name)
    fields = [field for part in text.split(" - ") if (field := part.strip(" -"))] or [name]
    if author and len(fields) > 1:
        fields = [field for field in fields if not same_person(field, author)] or fields[-1:]
    has_sequence = False
    kept: list[str] = []
    for field in fields[:-1]:
        if year is None and _PLAIN_YEAR.fullmatch(field):
            year, is_certain = int(field), True
        elif _SEQUENCE.fullmatch(field):
            has_sequence = True
            if kept and (author or len(kept) > 1):
                series = kept.pop()
        elif numbered := _SERIES_FIELD.fullmatch(field):
            series, has_sequence = numbered[1], True
        else:
            kept.append(field)
    if author is None and kept:
        author = kept.pop(0)
    title = " - ".join((*kept, fields[-1]))
    if prefix := _SEQUENCE_PREFIX.match(title):
        title, has_sequence = title[prefix.end() :], True
    return BookName(
        title.removesuffix(f" by {author}"), author, year, series, is_certain, has_sequence
    )
