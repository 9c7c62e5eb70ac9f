"""What goes with every connection, and with every migration: a backup, and the search's tables."""

from collections.abc import Sequence
from typing import Any

from django.apps import AppConfig
from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate, pre_migrate

from ister.catalog.search.tables import create_search_tables
from ister.db.schema import is_upgrade
from ister.db.sequences import note_sequences, restore_sequences
from ister.db.write_queue import queue_writes


class CatalogConfig(AppConfig):
    name = "ister.catalog"

    def ready(self) -> None:
        # A signal, so that Django's own `migrate` command is covered too.
        pre_migrate.connect(_back_up, sender=self)
        # After every migration, as SQLite drops a table's triggers when it alters the table.
        post_migrate.connect(create_search_tables, sender=self)
        post_migrate.connect(restore_sequences, sender=self)
        connection_created.connect(_switch_off_jit)
        connection_created.connect(queue_writes)


def _switch_off_jit(connection: BaseDatabaseWrapper, **_: object) -> None:
    """Switch off JIT, with which PostgreSQL spends seconds to save milliseconds on a filter."""
    if connection.vendor == "postgresql":
        connection.connection.execute("SET jit = off")


def _back_up(using: str, plan: Sequence[tuple[Any, bool]], **_: object) -> None:
    if is_upgrade(connections[using], {migration.app_label for migration, _ in plan}):
        from ister.db.backup.archive import back_up_before_migrating

        back_up_before_migrating()
        note_sequences(using)
