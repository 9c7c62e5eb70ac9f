"""Adds what models cannot describe to the catalog's tables."""

from django.apps import AppConfig
from django.db.models.signals import post_migrate

from ister.catalog.search.tables import create_search_tables


class CatalogConfig(AppConfig):
    name = "ister.catalog"

    def ready(self) -> None:
        # After every migration, as SQLite drops a table's triggers when it alters the table.
        post_migrate.connect(create_search_tables, sender=self)
