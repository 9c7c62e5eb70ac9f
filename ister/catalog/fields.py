"""Columns and indexes that the models share, and the lookups that rely on them."""

from enum import StrEnum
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


def paths_below(folder: str) -> models.Q:
    """Match the rows whose `path`, an ExactText, lies below a folder. The root matches all.

    "0" sorts right after "/". On SQLite, `startswith` would ignore case and use no index.
    """
    return models.Q(path__gte=f"{folder}/", path__lt=f"{folder}0") if folder else models.Q()


class Choice(models.TextField):
    """One of an enum's values. Migrations see plain text, so a new value needs none."""

    def __init__(self, enum: type[StrEnum] | None = None, **options: Any) -> None:
        super().__init__(choices=[(each.value, each.name) for each in enum or ()], **options)

    def deconstruct(self) -> Any:
        name, _, arguments, options = super().deconstruct()
        options.pop("choices", None)
        return name, "django.db.models.TextField", arguments, options

    def clone(self) -> Any:
        return models.TextField(**self.deconstruct()[3])


def sparse_index(field: str, name: str) -> models.Index:
    """Index a column that is mostly NULL, at no cost to inserting the other rows."""
    return models.Index(
        fields=[field], name=name, condition=models.Q(**{f"{field}__isnull": False})
    )
