"""Keeps the database's tables and its planner's statistics up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import AppConfig, apps
from django.conf import settings
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper

from ister.datafolder import locked
from ister.discovery import is_own
from ister.errors import IsterError

MIN_ROWS_FOR_STATISTICS = 1000
_GROWTH = 1.5  # A table that has grown by this factor is analyzed again.
MAX_ROWS_A_REFERENCE = 50
_NARROW_REFERENCES = ("parent_id", "person_id", "item_id", "file_id", "folder_id")
_MIGRATION_LOCK = 0x69737465  # Any number that no other program on the database uses.
_LIBRARIES_LOCK = _MIGRATION_LOCK + 1


def migrate_if_needed(alias: str = DEFAULT_DB_ALIAS) -> None:
    connection = connections[alias]
    if not _outdated_apps(connection):
        return
    with locked("migrate"), locked_for_other_nodes(connection):
        if not _outdated_apps(connection):
            return  # Another process did it meanwhile.
        # All or nothing, so that a kill leaves a database that the older version still opens.
        with connection.constraint_checks_disabled(), transaction.atomic(alias):
            if connection.vendor == "postgresql":  # It alters no table that has checks pending.
                connection.connection.execute("SET CONSTRAINTS ALL IMMEDIATE")
            call_command("migrate", database=alias, verbosity=0, skip_checks=True)


def is_upgrade(connection: BaseDatabaseWrapper, app_labels: set[str]) -> bool:
    """Return whether migrating these apps changes existing tables, and not only adds new ones."""
    return any(label in app_labels for label, _ in _applied_migrations(connection))


def _outdated_apps(connection: BaseDatabaseWrapper) -> set[str]:
    """Return the labels of the apps that lack a migration.

    It compares names only: loading Django's migration graph would double a command's start.
    """
    applied = _applied_migrations(connection)
    outdated = set()
    for app in apps.get_app_configs():
        known = set(_migrations(app))
        if is_own(app.name) and any(label == app.label for label, _ in applied - known):
            raise IsterError(
                "A newer version of Ister has upgraded this database. Use that version, or "
                "restore the backup that it made in the data folder with `ister restore`."
            )
        if not applied >= known:
            outdated.add(app.label)
    return outdated


def _applied_migrations(connection: BaseDatabaseWrapper) -> set[tuple[str, str]]:
    if "django_migrations" not in connection.introspection.table_names():
        return set()
    with connection.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations")
        return set(cursor.fetchall())


def _migrations(app: AppConfig) -> list[tuple[str, str]]:
    if app.label in settings.MIGRATION_MODULES:  # Switched off, as in most tests.
        return []
    files = Path(app.path, "migrations").glob("[0-9]*.py")
    return sorted((app.label, path.stem) for path in files)


@contextmanager
def locked_for_other_nodes(connection: BaseDatabaseWrapper) -> Iterator[None]:
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])


def lock_libraries() -> None:
    """Keep others from adding libraries until the transaction ends. SQLite does so by itself."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_LIBRARIES_LOCK])


def refresh_statistics() -> None:
    """Let the query planner know when the catalog has grown much. Cheap when it has not."""
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        if (count := _row_count(cursor, "catalog_file")) < MIN_ROWS_FOR_STATISTICS:
            return
        if connection.vendor == "postgresql":
            _analyze_grown_tables(connection, factor=_GROWTH, min_pages=0)
        elif count > _GROWTH * _analyzed_counts(cursor).get("catalog_file", 0):
            _analyze_sqlite(cursor, ["main"])


def refresh_all_statistics() -> None:
    """Do so for each table, as history and playlists grow without any scan.

    Without statistics, SQLite takes a user to have ten plays, and reads them all for each list.
    PostgreSQL sees to this by itself.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        tables = connection.introspection.django_table_names(only_existing=True)
        counts = {table: _row_count(cursor, table) for table in tables}
        large = [table for table in tables if counts[table] >= MIN_ROWS_FOR_STATISTICS]
        analyzed = _analyzed_counts(cursor) if large else {}
        if grown := [table for table in large if counts[table] > _GROWTH * analyzed.get(table, 0)]:
            _analyze_sqlite(cursor, grown)


def _row_count(cursor: CursorWrapper, table: str) -> int:
    cursor.execute(f'SELECT count(*) FROM "{table}"')
    return int(cursor.fetchone()[0])


def _analyzed_counts(cursor: CursorWrapper) -> dict[str, int]:
    cursor.execute("ANALYZE sqlite_schema")  # Makes the table of statistics, no more.
    cursor.execute("SELECT tbl, max(CAST(stat AS INTEGER)) FROM sqlite_stat1 GROUP BY tbl")
    return dict(cursor.fetchall())


@transaction.atomic
def _analyze_sqlite(cursor: CursorWrapper, tables_or_schemas: list[str]) -> None:
    """Gather statistics, and cap the number of rows that a reference is expected to find.

    SQLite keeps only averages, and counts NULL as a value. Where no film has a parent, it would
    take the index of parents to be useless, and read every item for each lookup of children.
    """
    for name in tables_or_schemas:
        cursor.execute(f'ANALYZE "{name}"')
    cursor.execute(
        "SELECT idx, stat, name FROM sqlite_stat1, pragma_index_info(idx) WHERE seqno = 0"
    )
    for index, stat, column in cursor.fetchall():
        if column in _NARROW_REFERENCES:
            total, *averages = stat.split()
            capped = [min(int(n), MAX_ROWS_A_REFERENCE) for n in averages if n.isdecimal()]
            corrected = " ".join([total, *map(str, capped)])
            cursor.execute("UPDATE sqlite_stat1 SET stat = %s WHERE idx = %s", [corrected, index])
    cursor.execute("ANALYZE sqlite_schema")  # Loads them.


def keep_statistics_in_step() -> None:
    """Analyze the tables that a running scan has grown, or PostgreSQL would read them whole."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor == "postgresql":
        _analyze_grown_tables(connection, factor=4, min_pages=10)


def _analyze_grown_tables(
    connection: BaseDatabaseWrapper, *, factor: float, min_pages: int
) -> None:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(
            "SELECT oid::regclass::text FROM pg_class WHERE relkind = 'r' "
            "AND relnamespace = current_schema()::regnamespace "
            "AND pg_relation_size(oid) / 8192 > greatest(relpages * %s, %s)",
            [factor, min_pages],
        )
        if tables := [name for (name,) in cursor.fetchall()]:
            # A tenth of the usual sample. Autovacuum refines it later.
            cursor.execute("SET LOCAL default_statistics_target = 10")
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")
