"""Guessing a library's type from the names of its files."""

import re
from collections import Counter
from collections.abc import Sequence

from ister.catalog.kinds import LibraryType
from ister.media.formats import Medium, extension_of, format_of
from scanning.naming.decision import interpret
from scanning.naming.meanings import Book, Chapter, Episode, Game, Ignored, Movie, Volume

_CAMERA_NAME = re.compile(
    r"(?:^|/)(?:(?:img|vid|mvi|mov|dsc[fn]?|pxl|dji|gopr|g[hx]\d\d|mah)[_-]?\d{3}|\d{5}\."
    r"|(?:19|20)\d\d-?\d\d-?\d\d|whatsapp|screen ?record)[^/]*$",
    re.IGNORECASE,
)
_SERIAL_NAME = re.compile(r"\d[ex]\d|season|episode|\] ?.+ - \d|\d{4}\D\d\d\D\d\d", re.IGNORECASE)
_SPOKEN_NAME = re.compile(r"chapter|kapitel|hoofdstuk|chapitre|audiobook|\.m4b$", re.IGNORECASE)
# An album or film brings a handful of pictures; beyond that they are the content.
_PICTURES_PER_TITLE = 12


def infer_type(paths: Sequence[str]) -> LibraryType:
    """Return the type that fits most of a sample of relative paths; else a folder library."""
    votes = Counter(vote for path in paths if (vote := _vote(path)))
    pictures = sum(format_of(path).medium is Medium.IMAGE for path in paths)
    votes[LibraryType.FOLDER] += pictures // _PICTURES_PER_TITLE
    winner, count = votes.most_common(1)[0]
    # A typed library would skip the other half of a mixed folder.
    return winner if count * 2 > votes.total() else LibraryType.FOLDER


def _vote(path: str) -> LibraryType | None:
    if isinstance(interpret(LibraryType.GAME, path), Game):
        return LibraryType.GAME
    medium = format_of(path).medium
    if medium is Medium.DOCUMENT:
        return _document_vote(path)
    if medium not in (Medium.VIDEO, Medium.AUDIO):
        return None
    if isinstance(interpret(LibraryType.FOLDER, path), Ignored):
        return None
    if medium is Medium.VIDEO:
        return _video_vote(path)
    is_spoken = _SPOKEN_NAME.search(path) and isinstance(interpret(LibraryType.BOOK, path), Chapter)
    return LibraryType.BOOK if is_spoken else LibraryType.MUSIC


def _document_vote(path: str) -> LibraryType | None:
    volume = interpret(LibraryType.COMIC, path)
    if not isinstance(volume, Volume):
        return None
    if extension_of(path) == "pdf" and volume.number is not None:
        return None
    is_book = isinstance(interpret(LibraryType.BOOK, path), Book)
    return LibraryType.BOOK if is_book else LibraryType.COMIC


def _video_vote(path: str) -> LibraryType | None:
    if _CAMERA_NAME.search(path):
        return LibraryType.FOLDER
    if _SERIAL_NAME.search(path) and isinstance(interpret(LibraryType.SHOW, path), Episode):
        return LibraryType.SHOW
    movie = interpret(LibraryType.MOVIE, path)
    if not isinstance(movie, Movie):
        return None
    return LibraryType.MOVIE if movie.year else LibraryType.FOLDER
