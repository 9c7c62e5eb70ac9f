"""The indexes in the data folder, where they take no memory and outlast a restart."""

import os
import sqlite3
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from dlna.config import DlnaConfig
from dlna.content.index import SCHEMA, Index, connect
from dlna.content.libraries import SharedLibrary
from ister import __version__
from ister.datafolder import subfolder

_FOLDER = "dlna"
_BUILD_CACHE_KIB = 32_000
_KEPT_LOG_BYTES = 4 * 1024 * 1024


def label(library: SharedLibrary, settings: DlnaConfig) -> str:
    """Return what an index depends on throughout."""
    return repr((__version__, SCHEMA, library.name, library.type, settings))


def new_path(library: SharedLibrary) -> Path:
    """Return an unused name, since players read the last index until the next is whole."""
    return subfolder(_FOLDER) / f"{library.pk}.{time.time_ns()}.sqlite3"


@contextmanager
def creating(path: Path) -> Iterator[sqlite3.Connection]:
    draft = path.with_suffix(".draft")
    draft.touch()
    try:
        with closing(connect(draft)) as database:
            database.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                f"PRAGMA cache_size = -{_BUILD_CACHE_KIB}; BEGIN; {SCHEMA}"
            )
            yield database
            database.commit()
            database.execute("PRAGMA journal_mode = WAL")
        with draft.open("rb") as file:
            os.fsync(file)
        draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def patching(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(connect(path)) as database:
        database.executescript(
            f"PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = {_KEPT_LOG_BYTES};"
            "BEGIN IMMEDIATE"
        )
        yield database
        database.commit()


def recall(libraries: Sequence[SharedLibrary], settings: DlnaConfig) -> dict[SharedLibrary, Index]:
    """Return the last run's indexes, each by its library as it was then. Remove all others."""
    found, folder = {}, subfolder(_FOLDER)
    for library in libraries:
        for path in sorted(folder.glob(f"{library.pk}.*.sqlite3"))[-1:]:
            with suppress(sqlite3.Error):
                state = (index := Index(path)).state()
                # What it borrows from other libraries may no longer be shared.
                if state.label == label(library, settings) and not index.borrows():
                    found[library._replace(revision=state.revision)] = index
    kept = tuple(index.path.name for index in found.values())
    for path in folder.iterdir():
        if not path.name.startswith(kept):
            path.unlink(missing_ok=True)
    return found


def remove_when_unused(index: Index) -> None:
    weakref.finalize(index, _remove, index.path)


def _remove(path: Path) -> None:
    for each in path.parent.glob(f"{path.name}*"):  # With SQLite's log.
        each.unlink(missing_ok=True)
