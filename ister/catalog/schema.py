"""Brings the database's tables up to date, at next to no cost when they are."""

from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.db import connection

from ister.datafolder import locked

MIN_FILES_FOR_STATISTICS = 1000


def migrate_if_needed() -> None:
    if _is_current():
        return
    with locked("migrate"):
        if not _is_current():
            call_command("migrate", run_syncdb=True, verbosity=0, skip_checks=True)


def _is_current() -> bool:
    """Compares names only: loading Django's migration graph would double a command's start."""
    tables = set(connection.introspection.table_names())
    if not {"django_migrations", *(m._meta.db_table for m in apps.get_models())} <= tables:
        return False
    with connection.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations")
        applied = set(cursor.fetchall())
    return applied.issuperset(
        (app.label, path.stem)
        for app in apps.get_app_configs()
        for path in Path(app.path, "migrations").glob("[0-9]*.py")
    )


def refresh_statistics() -> None:
    """Let the query planner know when the catalog has grown much. Cheap when it has not."""
    if connection.vendor == "postgresql":
        known = "SELECT reltuples FROM pg_class WHERE oid = 'catalog_file'::regclass"
    else:
        known = "SELECT max(CAST(stat AS INTEGER)) FROM sqlite_stat1 WHERE tbl = 'catalog_file'"
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM catalog_file")
        count = cursor.fetchone()[0]
        if count < MIN_FILES_FOR_STATISTICS:
            return
        if connection.vendor == "sqlite":
            cursor.execute("ANALYZE sqlite_schema")  # Makes the table of statistics, no more.
        cursor.execute(known)
        if count > 1.5 * (cursor.fetchone()[0] or 0):
            cursor.execute("ANALYZE")
