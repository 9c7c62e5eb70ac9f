"""Book libraries: texts and audiobooks, laid out as author, optional series, book."""

import re
from functools import lru_cache
from typing import NamedTuple

from ister.catalog.kinds import ItemKind, LibraryType
from ister.media.formats import Medium
from scanning.naming.book_titles import BookName, parse_book_name, same_person, without_life_years
from scanning.naming.folders import DISC_WORD, innermost_disc, is_shelf, names_above_discs
from scanning.naming.meanings import Book, Chapter, Cue, Meaning, Nfo
from scanning.naming.sidecars import extensions_of, interpret_sidecar
from scanning.naming.text import (
    CACHED_FOLDERS,
    SEPARATORS,
    WORD_START,
    after_prefix,
    optional_int,
    related,
    squeezed,
    unscored,
)

_AUDIO = extensions_of(Medium.AUDIO)
_TEXT = frozenset({"epub", "pdf"})
_SIDE_FILES = frozenset({"metadata.opf", "metadata.json", "desc.txt", "reader.txt"})
# In their order. The words of a line mean the same.
_FRONT_MATTER = (
    "openingcredits opening intro",
    "dedication epigraph widmung",
    "foreword vorwort voorwoord avantpropos предисловие",
    "preface préface prefacio prefazione",
    "introduction einleitung inleiding introducción introduzione введение",
    "prelude",
    "prologue prolog proloog prólogo prologo пролог",
)
_BACK_MATTER = (
    "epilogue epilog epiloog épilogue epílogo epilogo эпилог conclusion",
    "afterword nachwort nawoord postface послесловие authorsnote",
    "appendix glossary anhang",
    "acknowledgments acknowledgements abouttheauthor danksagung",
    "endcredits closingcredits credits outro",
)
_OUTSIDE_RANKS = {
    word: rank
    for rank, words in enumerate((*_FRONT_MATTER, "", *_BACK_MATTER), -len(_FRONT_MATTER))
    for word in words.split()
}
_NAMELESS = frozenset({"book", "ebook", "audiobook", "audio", "audiofile", "full", "text"})
_CALIBRE_FOLDER = re.compile(r".+ \(\d+\)")
_PART_FOLDER = re.compile(r"(?:part|teil|deel)[ ._]*(\d\d?)", re.IGNORECASE)

_DISC = re.compile(rf"{WORD_START}{DISC_WORD}[ ._]?(\d\d?)(?!\d)", re.IGNORECASE)
_LEADING = re.compile(r"[ ._-]*(?:(\d\d?)-(?=\d\d))?(\d{1,3}|0\d{3})(?:$|[ ._)-]+)")
_WORDED = tuple(
    re.compile(rf"(?:{WORD_START}(?:{words})[ ._#-]*|第)(\d{{1,4}})(?!\d)", re.IGNORECASE)
    for words in (
        "chapter|chap|ch|kapitel|hoofdstuk|chapitre|cap[ií]tulo|capitolo|глава|track|section",
        "part|pt|teil|deel|partie|parte",
    )
)
_TRAILING = re.compile(
    r"(?: - |_|[ (\[.-](?=0|\d+ ?of ?\d))(\d{1,3})(?: ?of ?\d+)?[)\]]?(?=$| - |_)", re.IGNORECASE
)
_BETWEEN_DASHES = re.compile(r" - (\d{2,3})(?= - )")
_GLUED_NUMBER = re.compile(r"(?<!\d)(\d{1,3})$")
_COUNTING_TITLE = re.compile(r"[1-9]\d*(?: [^\W\d]|[-.]\d\d?[-.]\d\d$)|\d+\.5 - ")
_AUDIBLE_ID = re.compile(r" ?\[[B\d][\dA-Z]{9}\]")
_ANY_NUMBER = re.compile(r"(?<!\d)(\d{1,3})(?!\d)")


class _Place(NamedTuple):
    """`folder` is the innermost one, which may be the book's, its series' or its author's."""

    author: str | None = None
    series: str | None = None
    folder: str | None = None
    disc: int | None = None


class _Numbering(NamedTuple):
    before: str
    disc: int | None
    number: int | None
    after: str


def interpret_file(folder: str, stem: str, extension: str) -> Meaning:
    if extension in _TEXT:
        book = _whole_book(_place(folder), stem)
        return Book(book.title, book.author, book.year, book.series, book.position)
    if extension in _AUDIO:
        stem = _AUDIBLE_ID.sub("", stem) or stem
        return _chapter(_place(folder), stem, is_whole_book=extension == "m4b")
    if extension == "cue":
        return Cue()
    if f"{stem.lower()}.{extension}" in _SIDE_FILES:
        return Nfo(subject=ItemKind.BOOK)
    if extension == "opf":
        return Nfo(stem, ItemKind.BOOK)
    return interpret_sidecar(LibraryType.BOOK, folder, stem, extension)


@lru_cache(CACHED_FOLDERS)
def _place(folder: str) -> _Place:
    names = names_above_discs(folder)
    disc = innermost_disc(folder)
    if len(names) > 1 and (part := _PART_FOLDER.fullmatch(names[-1])):
        disc = int(part[1])
        names.pop()
    while names and is_shelf(names[0]):
        del names[0]
    if not names:
        return _Place()
    *above, name = names[-3:]
    author = without_life_years(above[0]) if above else None
    series = above[1] if len(above) > 1 and not is_shelf(above[1]) else None
    return _Place(author, series, name, disc)


def _folder_book(place: _Place, folder: str) -> BookName:
    book = parse_book_name(folder, place.author)
    return book._replace(series=place.series) if place.series else book


def _whole_book(place: _Place, stem: str) -> BookName:
    """Name a file that holds a whole book, and decide what its folder is to it."""
    if place.folder is None:
        return parse_book_name(stem, None)
    folder = _folder_book(place, place.folder)
    signed = stem.rpartition(" - ")[2] if " - " in stem else ""
    if signed and place.series is None and same_person(signed, place.folder):
        return parse_book_name(stem, without_life_years(place.folder))
    if signed and place.series and same_person(signed, place.series):
        folder = folder._replace(author=place.series, series=None)
    named = parse_book_name(stem, folder.author or without_life_years(place.folder))
    is_same = squeezed(named.title) in (squeezed(folder.title), *_NAMELESS)
    if folder.author is None and not is_same:
        return named
    if signed and _CALIBRE_FOLDER.fullmatch(place.folder) and related(signed, folder.author or ""):
        # Calibre's number is a row id, also when it looks like a year.
        return folder._replace(year=None)
    is_series = named.position is not None or (named.year is not None and named.year != folder.year)
    if is_same or ((folder.is_certain or folder.position is not None) and not is_series):
        return folder._replace(
            year=folder.year or named.year,
            position=named.position if folder.position is None else folder.position,
            narrator=named.narrator or folder.narrator,
        )
    named = named._replace(narrator=named.narrator or folder.narrator)
    return named if named.series or is_shelf(folder.title) else named._replace(series=folder.title)


def _chapter(place: _Place, stem: str, is_whole_book: bool) -> Chapter:
    book = _folder_book(place, place.folder) if place.folder else None
    rest = after_prefix(stem, book.title) if book else None
    # Digits in the book's own title are never a chapter's.
    before, disc, number, after = _numbering(stem if rest is None else rest, rest is not None)
    is_loose = book is None or (book.author is None and not book.is_certain and not place.disc)
    if book and number is None and outside_rank(after) and not is_shelf(book.title):
        is_whole_book = is_loose = False
    if is_whole_book and rest is None and _COUNTING_TITLE.match(stem):
        number = None
    elif number is None and not (is_whole_book or is_loose):
        glued = _GLUED_NUMBER.search(stem if rest is None else rest)
        number = int(glued[1]) if glued else None
    if number is None and (is_whole_book or is_loose):
        book, after = _whole_book(place, stem), ""
    elif book is None or (rest is None and before and (is_loose or is_whole_book)):
        book = _whole_book(place, before or after or stem)
    return Chapter(
        book.title,
        book.author,
        book.year,
        book.series,
        place.disc or disc,
        number,
        unscored(after) or (None if number is None and not after else unscored(stem)),
        book.position,
        book.narrator,
    )


def outside_rank(title: str) -> int:
    """Return where a part without a number goes: a prologue below 0, an epilogue above, else 0."""
    words = squeezed(title.partition(" - ")[0]).rstrip("0123456789")
    return _OUTSIDE_RANKS.get(words, 0)


def _numbering(text: str, follows_title: bool) -> _Numbering:
    if leading := _LEADING.match(text):
        return _Numbering("", optional_int(leading[1]), int(leading[2]), text[leading.end() :])
    disc = _DISC.search(text)
    rest = text[disc.end() :] if disc else text
    patterns = [_BETWEEN_DASHES, *_WORDED, _TRAILING]
    if follows_title or disc:
        patterns.append(_ANY_NUMBER)
    match = next(filter(None, (pattern.search(rest) for pattern in patterns)), None)
    if match is None:
        if disc:
            return _Numbering(text[: disc.start()].rstrip(" ._-(["), None, int(disc[1]), "")
        return _Numbering("", None, None, text.strip(SEPARATORS))
    before = text[: disc.start()] if disc else text[: match.start()]
    after = rest[match.end() :]
    disc_number = int(disc[1]) if disc else None
    if part := _WORDED[1].search(before):
        before, disc_number = before[: part.start()], disc_number or int(part[1])
    after = after.lstrip(SEPARATORS) if after.startswith((" - ", "_", ". ", ": ")) else ""
    return _Numbering(before.rstrip(" ._-,(["), disc_number, int(match[1]), after)
