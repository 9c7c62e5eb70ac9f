"""Measuring on both databases. PostgreSQL is there under `scripts/with-services`."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks.command_line import read_options
from benchmarks.in_process import in_new_process, open_catalog

SQLITE, POSTGRESQL = "sqlite", "postgresql"
_SERVER = os.environ.get("ISTER_TEST_DATABASE_URL", "")
DATABASES = (SQLITE, POSTGRESQL) if _SERVER else (SQLITE,)


@dataclass(frozen=True, slots=True)
class Catalog:
    """One on SQLite is filled once and kept in the folder; one on PostgreSQL is made anew."""

    database: str
    folder: Path
    size: int
    fill: Callable[[int], None]

    def run(self, measure: Callable[[], Any] | None = None) -> Any:
        """Return what `measure` does in a process of its own."""
        return in_new_process(_run, self, measure)


def catalogs_to_measure(
    description: str | None, sizes: Sequence[int], fill: Callable[[int], None]
) -> Iterator[list[Catalog]]:
    """Read the command line, and yield the catalogs of each database under its heading."""
    options = read_options(description, DATABASES)
    for database in [SQLITE] if options.prepare else options.only:
        catalogs = [Catalog(database, options.folder, size, fill) for size in sizes]
        if options.prepare:
            for catalog in catalogs:
                catalog.run()
        else:
            print(f"\nOn {database}", flush=True)
            yield catalogs


def _run(catalog: Catalog, measure: Callable[[], Any] | None) -> Any:
    on_postgresql = catalog.database == POSTGRESQL
    os.environ.pop("ISTER_DATABASE_URL", None)
    data_dir = catalog.folder / str(catalog.size)
    if on_postgresql:
        data_dir = catalog.folder / POSTGRESQL
        shutil.rmtree(data_dir, ignore_errors=True)
        os.environ["ISTER_DATABASE_URL"] = _new_database("ister_benchmark")
    open_catalog(data_dir)
    from django.db import connection

    from ister.catalog.models import Item

    if not Item.objects.exists():
        catalog.fill(catalog.size)
        # PostgreSQL would do so by itself, in the middle of the measuring.
        connection.cursor().execute("VACUUM ANALYZE" if on_postgresql else "ANALYZE")
    return measure() if measure else None


def _new_database(name: str) -> str:
    import psycopg

    with psycopg.connect(_SERVER, autocommit=True) as server:
        server.execute(f"DROP DATABASE IF EXISTS {name}")
        server.execute(f"CREATE DATABASE {name}")
    return urlsplit(_SERVER)._replace(path=f"/{name}").geturl()
