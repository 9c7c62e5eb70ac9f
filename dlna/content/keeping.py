"""A large library's last shelf on disk, so that after a restart no TV waits for it to be read."""

import pickle
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dlna.config import DlnaConfig
from dlna.content.packing import Shelf
from dlna.content.shelves import SharedLibrary
from ister import __version__
from ister.datafolder import subfolder
from ister.errors import IsterError

_FOLDER = "dlna"


def keep(library: SharedLibrary, settings: DlnaConfig, shelf: Shelf) -> None:
    with suppress(OSError, IsterError):  # On a full disk the next start is only slower.
        _path(library).unlink(missing_ok=True)
        if not shelf.borrows:  # What it borrows may not be shared by then.
            with _path(library).open("wb") as file:
                pickle.dump((_label(library, settings), library.revision), file)
                pickle.dump(shelf, file)


def recall(library: SharedLibrary, settings: DlnaConfig) -> tuple[SharedLibrary, Shelf] | None:
    """Return the library as it was then, and its shelf, which may be out of date."""
    with suppress(Exception), _path(library).open("rb") as file:  # Absent, or cut short.
        label, revision = pickle.load(file)
        if label == _label(library, settings) and revision <= library.revision:
            return library._replace(revision=revision), pickle.load(file)
    return None


def forget_all_but(libraries: Iterable[SharedLibrary]) -> None:
    with suppress(OSError, IsterError):
        for path in {*subfolder(_FOLDER).iterdir()} - {*map(_path, libraries)}:
            path.unlink()


def _label(library: SharedLibrary, settings: DlnaConfig) -> str:
    return repr((__version__, library.name, library.type, settings))


def _path(library: SharedLibrary) -> Path:
    return subfolder(_FOLDER) / f"{library.pk}.shelf"
