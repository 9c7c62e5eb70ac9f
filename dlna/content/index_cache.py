"""Caches a large library's index on disk, where it takes little memory and outlasts a restart."""

import mmap
import pickle
from array import array
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

from django.db.models import Count, Max, Sum

from dlna.config import DlnaConfig
from dlna.content.libraries import SharedLibrary
from dlna.content.library_index import LibraryIndex
from ister import __version__, idling
from ister.catalog.models import File
from ister.datafolder import subfolder
from ister.errors import IsterError

_FOLDER = "dlna"


@dataclass(frozen=True, slots=True)
class CachedIndex:
    index: LibraryIndex
    revision: int
    catalog_digest: str


def catalog_digest(library: SharedLibrary) -> str:
    """Return what tells two catalogs apart, as a restored database can repeat a revision."""
    files = File.objects.filter(directory__library=library.pk)
    return repr(
        files.aggregate(Count("pk"), Count("missing_since"), Max("added_at"), Sum("revision"))
    )


def keep(library: SharedLibrary, settings: DlnaConfig, index: LibraryIndex) -> bool:
    """Write an index to the cache, and return whether that was done."""
    with suppress(OSError, IsterError):  # On a full disk the next start is only slower.
        _path(library).unlink(missing_ok=True)  # Not overwritten: it may still be mapped.
        if not index.borrows:  # The other libraries' files may no longer be shared next time.
            writer = _Writer(outline := BytesIO())
            writer.dump(CachedIndex(index, library.revision, catalog_digest(library)))
            with _path(library).open("wb") as file:
                pickle.dump((_label(library, settings), outline.getvalue(), writer.size), file)
                file.writelines(writer.bulk)
            return True
    return False


def recall(library: SharedLibrary, settings: DlnaConfig) -> CachedIndex | None:
    """Return the last index, which may be out of date."""
    with suppress(Exception), _path(library).open("rb") as file:  # Absent, or cut short.
        label, outline, size = pickle.load(file)
        idling.holders.add(mapped := _Mapped(file.fileno(), 0, access=mmap.ACCESS_READ))
        bulk = memoryview(mapped)[file.tell() :]
        if (label, size) == (_label(library, settings), len(bulk)):
            cached: CachedIndex = _Reader(outline, bulk).load()
            return cached if cached.revision <= library.revision else None
    return None


class _Writer(pickle.Pickler):
    """Stores bytes and arrays outside the pickle, so that they can be memory-mapped."""

    def __init__(self, outline: BytesIO) -> None:
        super().__init__(outline, pickle.HIGHEST_PROTOCOL)
        self.bulk: list[memoryview] = []
        self.size = 0

    def persistent_id(self, value: object) -> tuple[int, int, str] | None:
        if not (isinstance(value, bytes | array) and value):
            return None
        self.bulk.append(view := memoryview(value))
        self.size += view.nbytes
        return self.size - view.nbytes, self.size, view.format


class _Reader(pickle.Unpickler):
    def __init__(self, outline: bytes, bulk: memoryview) -> None:
        super().__init__(BytesIO(outline))
        self._bulk = bulk

    def persistent_load(self, place: tuple[int, int, Any]) -> memoryview:
        start, stop, item_format = place
        return self._bulk[start:stop].cast(item_format)


class _Mapped(mmap.mmap):
    def release(self) -> None:
        self.madvise(mmap.MADV_DONTNEED)


def forget_all_but(libraries: Iterable[SharedLibrary]) -> None:
    with suppress(OSError, IsterError):
        for path in {*subfolder(_FOLDER).iterdir()} - {*map(_path, libraries)}:
            path.unlink()


def _label(library: SharedLibrary, settings: DlnaConfig) -> str:
    return repr((__version__, library.name, library.type, settings))


def _path(library: SharedLibrary) -> Path:
    return subfolder(_FOLDER) / f"{library.pk}.index"
