"""Measuring on both databases. PostgreSQL is there under `scripts/with-services`."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks.in_process import in_new_process, open_catalog

SQLITE, POSTGRESQL = "sqlite", "postgresql"
_SERVER = os.environ.get("ISTER_TEST_DATABASE_URL", "")
DATABASES = (SQLITE, POSTGRESQL) if _SERVER else (SQLITE,)


def with_catalog(
    database: str,
    folder: Path,
    size: int,
    fill: Callable[[int], None],
    measure: Callable[[], Any] | None,
) -> Any:
    """Return what `measure` does, in a process of its own, with a catalog that `fill` made.

    One on SQLite is kept in the folder; one on PostgreSQL is made anew.
    """
    return in_new_process(_with_catalog, database, folder, size, fill, measure)


def _with_catalog(
    database: str,
    folder: Path,
    size: int,
    fill: Callable[[int], None],
    measure: Callable[[], Any] | None,
) -> Any:
    os.environ.pop("ISTER_DATABASE_URL", None)
    data_dir = folder / str(size)
    if database == POSTGRESQL:
        data_dir = folder / f"{POSTGRESQL}-{size}"
        shutil.rmtree(data_dir, ignore_errors=True)
        os.environ["ISTER_DATABASE_URL"] = _new_database("ister_benchmark")
    open_catalog(data_dir)
    from django.db import connection

    from ister.catalog.models import Item

    if not Item.objects.exists():
        fill(size)
        # PostgreSQL would do so by itself, in the middle of the measuring.
        connection.cursor().execute("VACUUM ANALYZE" if database == POSTGRESQL else "ANALYZE")
    return measure() if measure else None


def _new_database(name: str) -> str:
    import psycopg

    with psycopg.connect(_SERVER, autocommit=True) as server:
        server.execute(f"DROP DATABASE IF EXISTS {name}")
        server.execute(f"CREATE DATABASE {name}")
    return urlsplit(_SERVER)._replace(path=f"/{name}").geturl()
