"""What goes with every migration: a backup before it, and the search's tables after it."""

from collections.abc import Sequence

from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate

from ister.catalog.search.tables import create_search_tables


class CatalogConfig(AppConfig):
    name = "ister.catalog"

    def ready(self) -> None:
        # A signal, so that Django's own `migrate` command is covered too.
        pre_migrate.connect(_back_up, sender=self)
        # After every migration, as SQLite drops a table's triggers when it alters the table.
        post_migrate.connect(create_search_tables, sender=self)


def _back_up(plan: Sequence[object] = (), **_: object) -> None:
    if plan:
        from ister.catalog.backup.upgrades import back_up_before_migrating

        back_up_before_migrating()
