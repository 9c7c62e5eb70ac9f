"""A consistent copy of a database that is in use, and putting one back."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from django.db import connection

from ister.errors import IsterError
from ister.logs import one_line


def dump(target: Path) -> None:
    if connection.vendor == "postgresql":
        # With --clean, the script also replaces the functions behind the search's triggers.
        options = ("--clean", "--if-exists", "--no-owner", "--no-privileges")
        _run_client("pg_dump", *options, f"--file={target}")
        return
    try:
        with closing(sqlite3.connect(sqlite_files()[0])) as database:
            database.execute("VACUUM INTO ?", [str(target)])
    except sqlite3.Error as error:
        is_damaged = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_CORRUPT
        remedy = "Restore an earlier backup" if is_damaged else "Check the free space"
        raise IsterError(f"Cannot copy the database: {error}. {remedy}.") from error


def sqlite_files() -> list[Path]:
    name = connection.settings_dict["NAME"]
    return [Path(f"{name}{suffix}") for suffix in ("", "-wal", "-shm")]


def refuse_if_in_use() -> None:
    """The lock on the data folder knows nothing of other nodes."""
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
            "AND pid <> pg_backend_pid() AND backend_type = 'client backend'"
        )
        if cursor.fetchone()[0]:
            raise IsterError("Others are connected to the database. Stop every node first.")


def replace(dumped: Path, aside: Path) -> None:
    """Make the dump the database. What was there goes to the folder `aside`."""
    if connection.vendor == "postgresql":
        _replace_postgresql(dumped, aside)
        return
    connection.close()
    # Moved and not dumped, since a damaged database is a common reason to restore.
    for path in sqlite_files():
        if path.exists():
            shutil.move(path, aside / path.name)
    dumped.chmod(0o600)
    shutil.move(dumped, sqlite_files()[0])


def _replace_postgresql(dumped: Path, aside: Path) -> None:
    dump(aside / "database.sql")
    tables = map(connection.ops.quote_name, connection.introspection.table_names())
    drops = "".join(f"DROP TABLE {table} CASCADE;" for table in tables)
    connection.close()
    arguments = ("--single-transaction", "--set=ON_ERROR_STOP=1", "--no-psqlrc")
    _run_client("psql", *arguments, f"--command={drops}", f"--file={dumped}")


def _run_client(program: str, *arguments: str) -> None:
    command, environment = connection.client.settings_to_cmd_args_env(connection.settings_dict, [])
    try:
        result = subprocess.run(
            [program, *arguments, *command[1:]],
            env=os.environ | (environment or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
    except FileNotFoundError:
        raise IsterError(
            f"{program} is not installed. Install PostgreSQL's client tools."
        ) from None
    if result.returncode:
        raise IsterError(f"{program} failed: {one_line(result.stderr)}")
