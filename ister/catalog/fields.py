"""Columns and indexes that the models share."""

from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper


class ExactText(models.TextField):
    """Text that compares and sorts by its bytes on PostgreSQL, as all text does on SQLite."""

    def db_parameters(self, connection: BaseDatabaseWrapper) -> Any:
        parameters: dict[str, Any] = dict(super().db_parameters(connection))
        if connection.vendor == "postgresql":
            parameters["collation"] = "C"
        return parameters


def sparse_index(field: str, name: str) -> models.Index:
    """Index a column that is mostly NULL, at no cost to inserting the other rows."""
    return models.Index(
        fields=[field], name=name, condition=models.Q(**{f"{field}__isnull": False})
    )
