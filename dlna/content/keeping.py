"""A large library's last shelf on disk, where it takes little memory and outlasts a restart."""

import mmap
import pickle
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from django.db.models import Count, Max, Sum

from dlna.config import DlnaConfig
from dlna.content.libraries import SharedLibrary
from dlna.content.shelf import Shelf
from ister import __version__
from ister.catalog.models import File
from ister.datafolder import subfolder
from ister.errors import IsterError

_FOLDER = "dlna"


class Kept(NamedTuple):
    shelf: Shelf
    revision: int
    census: object


def census(library: SharedLibrary) -> object:
    """Return what tells two catalogs apart, as a restored database can repeat a revision."""
    files = File.objects.filter(directory__library=library.pk)
    return files.aggregate(Count("pk"), Max("added_at"), Sum("revision"), Count("missing_since"))


def keep(library: SharedLibrary, settings: DlnaConfig, shelf: Shelf) -> bool:
    """Return whether it is kept."""
    with suppress(OSError, IsterError):  # On a full disk the next start is only slower.
        _path(library).unlink(missing_ok=True)  # Not overwritten: it may still be mapped.
        if not shelf.borrows:  # What it borrows may not be shared by then.
            with _path(library).open("wb") as file:
                pickle.dump((_label(library, settings), library.revision, census(library)), file)
                pickle.dump((replace(shelf, blocks=[]), list(map(len, shelf.blocks))), file)
                file.writelines(shelf.blocks)
            return True
    return False


def recall(library: SharedLibrary, settings: DlnaConfig) -> Kept | None:
    """Return the last shelf, which may be out of date."""
    with suppress(Exception), _path(library).open("rb") as file:  # Absent, or cut short.
        label, revision, counted = pickle.load(file)
        if label == _label(library, settings) and revision <= library.revision:
            shelf, sizes = pickle.load(file)
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[file.tell() :]
            shelf.blocks = [data[start:stop] for start, stop in pairwise([0, *accumulate(sizes)])]
            return Kept(shelf, revision, counted) if len(data) == sum(sizes) else None
    return None


def forget_all_but(libraries: Iterable[SharedLibrary]) -> None:
    with suppress(OSError, IsterError):
        for path in {*subfolder(_FOLDER).iterdir()} - {*map(_path, libraries)}:
            path.unlink()


def _label(library: SharedLibrary, settings: DlnaConfig) -> str:
    return repr((__version__, library.name, library.type, settings))


def _path(library: SharedLibrary) -> Path:
    return subfolder(_FOLDER) / f"{library.pk}.shelf"
