"""The one decision: what a path is to a library of some type."""

from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module

from ister.catalog.kinds import LibraryType
from ister.storage.names import legible
from scanning.naming import litter
from scanning.naming.folders import title_folder
from scanning.naming.meanings import Ignored, Meaning
from scanning.naming.text import CACHED_FOLDERS, clean

# Loaded on first use, because compiling the patterns of all types would slow every command.
_RULE_MODULES = {
    LibraryType.MOVIE: "movies",
    LibraryType.SHOW: "shows",
    LibraryType.MUSIC: "music",
    LibraryType.BOOK: "books",
    LibraryType.COMIC: "comics",
    LibraryType.GAME: "games",
    LibraryType.PODCAST: "plain",
    LibraryType.FOLDER: "plain",
}


def interpret(library_type: LibraryType, path: str) -> Meaning:
    """Return what a file is, or why it is skipped. `path` is relative, and escaped as stored."""
    if skipped := skip_folder(library_type, path.rpartition("/")[0]):
        return skipped
    folder, _, name = legible(path).rpartition("/")
    name = clean(name)
    stem, dot, extension = name.rpartition(".")
    stem, extension = (stem, extension.lower()) if dot else (name, "")
    if skipped := litter.litter_file(name, extension):
        return skipped
    if not stem.strip():
        return litter.NO_NAME
    return _file_rule(library_type)(folder, stem, extension)


@lru_cache(CACHED_FOLDERS)
def skip_folder(library_type: LibraryType, path: str) -> Ignored | None:
    """Return why nothing in or below a folder is of use, or None if the walk should enter it."""
    if litter.is_too_long(path):
        return litter.PATH_TOO_LONG
    path = legible(path)
    names = [name for name in clean(path).split("/") if name not in ("", ".")]
    for name in names:
        if skipped := litter.litter_folder(name):
            return skipped
    if len(names) > litter.MAX_DEPTH:
        return litter.TOO_DEEP
    if library_type == LibraryType.GAME:
        from scanning.naming.games import skip_game_folder

        return skip_game_folder(path)
    return None


def home_folder(library_type: LibraryType, folder: str) -> str:
    """Return the folder whose files are registered together with this one's, such as an album's."""
    if library_type == LibraryType.GAME:
        from scanning.naming.games import game_place

        return game_place(folder).home
    return title_folder(library_type, folder)


@cache
def _file_rule(library_type: LibraryType) -> Callable[[str, str, str], Meaning]:
    return import_module(f"scanning.naming.{_RULE_MODULES[library_type]}").interpret_file
