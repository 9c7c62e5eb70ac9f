"""A book's title, as a file or folder gives it, apart from its author, series and year."""

import re
from functools import lru_cache
from typing import NamedTuple

from scanning.naming.text import (
    CACHED_FOLDERS,
    article_first,
    hyphenated,
    squeezed,
    unscored,
    without_trailing_tags,
    word_set,
)

_YEAR = r"(?:1[4-9]\d\d|20[0-3]\d)"
_BRACKETED_YEAR = re.compile(rf" ?[(\[]({_YEAR})(?: ?[-–] ?\d{{0,4}}|, [^()\[\]]+)?[)\]]")
_PLAIN_YEAR = re.compile(_YEAR)
_CALIBRE_ID = re.compile(r" \(\d{1,6}\)$")
_FORMAT_TAG = re.compile(
    r" ?\((?:karaoke|read-?aloud|(?:un)?abridged|ungekürzt|audiobook|e-?book|retail|epub|pdf|mp3"
    r"|m4b|v\d[\d.]*|(?:read|narrated) by [^()]*|z-lib[\w.]*)\)|\.kepub$| - libgen\.\w+$",
    re.IGNORECASE,
)
_PLACE = r"(?:(?:book|vol(?:ume)?|band|buch|deel|boek|tome|livre|libro|tomo|книга|том)\.? ?|#)"
_INDEX = r"(?P<index>\d{1,3}(?:\.\d\d?)?)"
_SEQUENCE = re.compile(rf"{_PLACE}?{_INDEX}\.?", re.IGNORECASE)
_SEQUENCE_SUFFIX = re.compile(rf"(?:^|[ ,]){_PLACE}{_INDEX}$", re.IGNORECASE)
_NARRATOR = re.compile(
    r"\{(?!(?:un)?abridged\}|audiobook\}|e-?book\}|retail\})([^{}\d=]+)\}"
    r"|[(\[](?:read|narrated) by ([^()\[\]]+)[)\]]",
    re.IGNORECASE,
)
_SEQUENCE_PREFIX = re.compile(
    rf"(?:{_PLACE}|(?=0\d |[\d.]+\. )){_INDEX}[.:]? (?=\S)", re.IGNORECASE
)
_SERIES_FIELD = re.compile(
    rf"\[?(.+?),? (?:{_PLACE}|(?=0\d(?!\d)|\d(?:\.\d)?\])){_INDEX}\]?", re.IGNORECASE
)
_SERIES_TAG = re.compile(rf" [(\[]([^()\[\]]+?),? {_PLACE}{_INDEX}[)\]]$", re.IGNORECASE)
_WORDS = re.compile(r"[^\W_]+")
_BY = re.compile(r"(.+?)(?: -|,)? by (?!.* by )(.+)", re.IGNORECASE)
_TAKES_BY = word_set("death murder trial saved read narrated edited translated illustrated")
_ARTICLE = re.compile(r"(?:The|An?) \w\w")
_NAME_PART = re.compile(r"(?:[^\W\d_]|[.,'’-])+")
_INITIAL_OR_SURNAME_FIRST = re.compile(r"(?<![^ .])[^\W\d_a-z]\.|^([^ ,]+), (?!\1)[^ ,]+$")
_PARTICLES = word_set("de del della der den di da du la le van von bin ibn and &")
_TITLE_WORDS = word_set("the a an of in on to for at with my your his her its any no")


class BookName(NamedTuple):
    title: str
    author: str | None
    year: int | None
    series: str | None
    # A year, an id or a narrator proves that a folder holds one book and not a series.
    is_certain: bool
    position: float | None  # Its place in the series.
    narrator: str | None


def same_person(one: str, other: str) -> bool:
    """Tell whether two names are one, also as "Austen, Jane"."""
    return squeezed(one) == squeezed(other) or (
        sorted(_WORDS.findall(one.casefold())) == sorted(_WORDS.findall(other.casefold()))
    )


def _may_be_person(text: str) -> bool:
    words = [word for word in text.split() if word not in _PARTICLES]
    return 2 <= len(words) <= 5 and all(
        word[0].isupper() and _NAME_PART.fullmatch(word) and word.lower() not in _TITLE_WORDS
        for word in words
    )


def _is_author_last(first: str, last: str) -> bool:
    """Tell "The Hobbit - J.R.R. Tolkien" from the usual order, where the words allow it."""
    if _may_be_person(first) or not _may_be_person(last):
        return False
    return bool(
        first.isdecimal() or _ARTICLE.match(first) or _INITIAL_OR_SURNAME_FIRST.search(last)
    )


def _fields(text: str, author: str | None) -> tuple[list[str], str | None]:
    """Return the parts between dashes without the author's name, and the author if it is sure."""
    if author is None:
        text = hyphenated(text)
        if (by := _BY.fullmatch(text)) and _may_be_person(by[2]):
            word_before = by[1].rpartition(" ")[2].lower()
            if word_before not in _TAKES_BY and word_before != by[2].split()[0].lower():
                text, author = by[1], by[2]
    fields = [field for part in text.split(" - ") if (field := part.strip(" -"))]
    if author is None and len(fields) == 2:
        if _is_author_last(*fields):
            return fields[:1], fields[1]
        # Years sort an author's books. With no author in sight, this one is part of the title.
        if _PLAIN_YEAR.fullmatch(fields[0]):
            return [" - ".join(fields)], None
    if author and len(fields) > 1:
        fields = [field for field in fields if not same_person(field, author)] or fields[-1:]
    return fields, author


def without_life_years(name: str) -> str:
    return unscored(_BRACKETED_YEAR.sub("", name)) or name


@lru_cache(CACHED_FOLDERS)
def parse_book_name(name: str, author: str | None) -> BookName:
    """Split a name. Without a known `author`, "A - B" is read as author and title."""
    text, year, series, index = unscored(name), None, None, None
    narrator = found[1] or found[2] if (found := _NARRATOR.search(text)) else None
    if match := _BRACKETED_YEAR.search(text):
        text, year = text[: match.start()] + text[match.end() :], int(match[1])
    text = _CALIBRE_ID.sub("", text)
    text = without_trailing_tags(_FORMAT_TAG.sub("", text), "}")
    if tag := _SERIES_TAG.search(text):
        text, series, index = text[: tag.start()], tag[1], float(tag["index"])
    text = without_trailing_tags(text, "]}")
    is_certain = text != unscored(name)
    fields, author = _fields(text, author)
    fields = fields or [name]
    kept: list[str] = []
    for field in fields[:-1]:
        if year is None and _PLAIN_YEAR.fullmatch(field):
            year, is_certain = int(field), True
        elif numbered := _SEQUENCE.fullmatch(field):
            index = float(numbered["index"])
            if kept and (author or len(kept) > 1):
                series = kept.pop()
        elif numbered := _SERIES_FIELD.fullmatch(field):
            series, index = numbered[1], float(numbered["index"])
        else:
            kept.append(field)
    if author is None and kept:
        author = kept.pop(0)
    title = " - ".join((*kept, fields[-1]))
    if prefix := _SEQUENCE_PREFIX.match(title):
        title, index = title[prefix.end() :], float(prefix["index"])
    title = article_first(title.removesuffix(f" by {author}"))
    return BookName(title, author, year, series, is_certain, index, narrator)


def index_in_title(title: str) -> float | None:
    """Return the 2 of "Volume 2" or "Shores, Book 2". Such a title keeps its number."""
    found = _SEQUENCE_SUFFIX.search(title)
    return float(found["index"]) if found else None
