"""Brings the database's tables up to date, at next to no cost when they are."""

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

MIN_FILES_FOR_STATISTICS = 1000
MAX_ROWS_A_REFERENCE = 50
_NARROW_REFERENCES = ("parent_id", "person_id", "item_id", "file_id", "folder_id")
_MIGRATION_LOCK = 0x69737465  # Any number that no other program on the database uses.
_LIBRARIES_LOCK = _MIGRATION_LOCK + 1


def migrate_if_needed(alias: str = DEFAULT_DB_ALIAS) -> None:
    connection = connections[alias]
    if not _outdated_apps(connection):
        return
    with locked("migrate"), locked_for_other_nodes(connection):
        outdated = _outdated_apps(connection)
        if all(outdated.values()):
            _create_tables(connection, list(outdated))
            return
        call_command("migrate", database=alias, verbosity=0, skip_checks=True)


def _outdated_apps(connection: BaseDatabaseWrapper) -> dict[AppConfig, bool]:
    """Return the apps that lack a migration, and whether each has no tables yet.

    It compares names only: loading Django's migration graph would double a command's start.
    """
    tables = set(connection.introspection.table_names())
    applied: set[tuple[str, str]] = set()
    if "django_migrations" in tables:
        with connection.cursor() as cursor:
            cursor.execute("SELECT app, name FROM django_migrations")
            applied.update(cursor.fetchall())
    outdated = {}
    for app in apps.get_app_configs():
        own_tables = {model._meta.db_table for model in app.get_models()}
        is_new = bool(own_tables) and tables.isdisjoint(own_tables)
        known = set(_migrations(app))
        if is_own(app.name) and any(label == app.label for label, _ in applied - known):
            raise IsterError(
                "A newer version of Ister has upgraded this database. Use that version, or "
                "restore the backup that it made in the data folder with `ister restore`."
            )
        if is_new or not applied >= known:
            outdated[app] = is_new
    return outdated


def _create_tables(connection: BaseDatabaseWrapper, new_apps: list[AppConfig]) -> None:
    """Go straight to the latest tables, which is several times faster than replaying history."""
    if not new_apps:
        return
    from django.core.management.sql import emit_post_migrate_signal
    from django.db.migrations.recorder import MigrationRecorder

    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for app in new_apps:
            for model in app.get_models():
                if model._meta.managed and not model._meta.proxy:
                    editor.create_model(model)
            for label, name in _migrations(app):
                recorder.record_applied(label, name)
    emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)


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
    """Be alone in adding libraries until the transaction ends, as one always is on SQLite."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_LIBRARIES_LOCK])


def refresh_statistics() -> None:
    """Let the query planner know when the catalog has grown much. Cheap when it has not."""
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM catalog_file")
        count = cursor.fetchone()[0]
        if count < MIN_FILES_FOR_STATISTICS:
            return
        if connection.vendor == "postgresql":
            _analyze_grown_tables(connection, factor=1.5, min_pages=0)
            return
        cursor.execute("ANALYZE sqlite_schema")  # Makes the table of statistics, no more.
        cursor.execute(
            "SELECT max(CAST(stat AS INTEGER)) FROM sqlite_stat1 WHERE tbl = 'catalog_file'"
        )
        if count > 1.5 * (cursor.fetchone()[0] or 0):
            _analyze_sqlite(cursor)


@transaction.atomic
def _analyze_sqlite(cursor: CursorWrapper) -> None:
    """SQLite keeps only averages, and counts NULL as a value.

    Where no film has a parent, it would take the index of parents to be useless, and read every
    item for each lookup of children. So a reference is never said to find many rows.
    """
    cursor.execute("ANALYZE")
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
    """During a scan. Without them PostgreSQL reads whole tables, where SQLite trusts an index."""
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
