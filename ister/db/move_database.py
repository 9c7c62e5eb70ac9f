"""Copies an embedded installation's database to PostgreSQL: every table, id and sequence."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dj_database_url
from django.apps import apps
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from ister import config
from ister.db.schema import migrate_if_needed
from ister.errors import IsterError

_TARGET = "postgresql"
_FETCHED_ROWS = 2000


def move_to_postgresql(url: str, running_nodes: models.QuerySet[Any]) -> dict[str, int]:
    """Return the number of rows of each table. All arrive or none, and SQLite is only read."""
    source = connections[DEFAULT_DB_ALIAS]
    if source.vendor != "sqlite":
        raise IsterError("This installation is on PostgreSQL already. Unset ISTER_DATABASE_URL.")
    if running_nodes.exists():
        raise IsterError("The server is running, and its changes would be lost. Stop it first.")
    tables = [m for m in apps.get_models(include_auto_created=True) if _has_own_table(m)]
    with _connected(url) as target:
        _refuse_used(target, running_nodes)
        migrate_if_needed(_TARGET)
        # SQLite's transaction keeps other writers out, so all tables are from one moment.
        with transaction.atomic(), transaction.atomic(_TARGET), target.cursor() as cursor:
            names = ", ".join(target.ops.quote_name(model._meta.db_table) for model in tables)
            cursor.execute(f"TRUNCATE {names}")  # Migrations make rows of their own.
            counts = {model._meta.db_table: _copy(model, target) for model in tables}
            _continue_sequences(tables, source, target)
            if not config.read(config.CoreConfig).secret_key:
                key = {"value": settings.SECRET_KEY}
                shared = apps.get_model("catalog.SharedValue").objects
                shared.using(_TARGET).update_or_create(key, name="secret_key")
        with target.cursor() as cursor:
            cursor.execute("ANALYZE")
    return counts


def _has_own_table(model: type[models.Model]) -> bool:
    return model._meta.managed and not model._meta.proxy


@contextmanager
def _connected(url: str) -> Iterator[BaseDatabaseWrapper]:
    try:
        if not url.startswith(("postgres://", "postgresql://")):
            raise ValueError
        database = dict(dj_database_url.parse(url))
    except ValueError as error:
        raise IsterError("The URL must look like postgresql://user:password@host/name.") from error
    configured = connections.configure_settings({DEFAULT_DB_ALIAS: database})
    connections.settings[_TARGET] = configured[DEFAULT_DB_ALIAS]
    try:
        yield connections[_TARGET]
    finally:
        connections[_TARGET].close()
        del connections[_TARGET], connections.settings[_TARGET]


def _refuse_used(target: BaseDatabaseWrapper, running_nodes: models.QuerySet[Any]) -> None:
    present = set(target.introspection.table_names())
    for model in map(apps.get_model, ("catalog.Library", settings.AUTH_USER_MODEL)):
        if model._meta.db_table in present and model._base_manager.using(_TARGET).exists():
            raise IsterError("That database already holds an installation. Name an empty one.")
    if running_nodes.model._meta.db_table in present and running_nodes.using(_TARGET).exists():
        raise IsterError("A node is running on that database. Stop it first.")


def _copy(model: type[models.Model], target: BaseDatabaseWrapper) -> int:
    fields: list[Any] = list(model._meta.local_concrete_fields)
    quote = target.ops.quote_name
    columns = ", ".join(quote(field.column) for field in fields)
    rows = model._base_manager.order_by().values_list(*(field.attname for field in fields))
    count = 0
    with (
        target.cursor() as cursor,
        target.wrap_database_errors,
        cursor.copy(f"COPY {quote(model._meta.db_table)} ({columns}) FROM STDIN") as copy,
    ):
        for row in rows.iterator(_FETCHED_ROWS):
            copy.write_row([_prepared(*pair, target) for pair in zip(fields, row, strict=True)])
            count += 1
    return count


def _prepared(field: Any, value: Any, target: BaseDatabaseWrapper) -> Any:
    if isinstance(field, models.JSONField):
        if value is None and field.null:
            return None
        return field.get_db_prep_value(_without_nul(value), target)
    if value is None or type(value) in (int, bool):
        return value
    return _without_nul(value) if type(value) is str else field.get_db_prep_value(value, target)


def _without_nul(value: Any) -> Any:
    """The one character that SQLite keeps and PostgreSQL cannot."""
    if isinstance(value, dict):
        return {_without_nul(key): _without_nul(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_without_nul, value))
    return value.replace("\0", "") if isinstance(value, str) else value


def _continue_sequences(
    tables: list[type[models.Model]], source: BaseDatabaseWrapper, target: BaseDatabaseWrapper
) -> None:
    """From SQLite's counters and not from the highest ids, or deleted rows' ids would return."""
    with source.cursor() as cursor:
        cursor.execute("SELECT name, seq FROM sqlite_sequence WHERE seq > 0")
        counters = dict(cursor.fetchall())
    with target.cursor() as cursor:
        for meta in (model._meta for model in tables):
            if meta.auto_field and meta.db_table in counters:
                cursor.execute(
                    "SELECT setval(pg_get_serial_sequence(%s, %s), %s)",
                    [
                        target.ops.quote_name(meta.db_table),
                        meta.auto_field.column,
                        counters[meta.db_table],
                    ],
                )
