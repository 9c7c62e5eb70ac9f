"""Model instances at a fraction of the ORM's price, for long lists that are only read."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, TypeVar

from django.db import connection
from django.db.models import DateTimeField, Model, QuerySet, TextField
from django.db.models.base import ModelState
from django.db.models.functions import Cast

Row = TypeVar("Row", bound=Model)


def instances(rows: QuerySet[Row]) -> list[Row]:
    """Return the rows with their annotations, without running __init__ or its signals."""
    if rows.query.select_related or rows._prefetch_related_lookups:  # type: ignore[attr-defined]
        return list(rows)
    columns, build = instance_reader(rows)
    return build(columns)


def instance_reader(
    rows: QuerySet[Row],
) -> tuple[QuerySet[Any, Any], Callable[[Iterable[Any]], list[Row]]]:
    """Return the query for the rows' values, and the function that makes instances of those."""
    model, database = rows.model, rows.db
    fields = model._meta.concrete_fields
    names = [*(field.attname for field in fields), *rows.query.annotation_select]
    # SQLite keeps a moment as text in UTC, which Django reads more slowly than the rest of the row.
    as_text = connection.vendor == "sqlite"
    moments = [field.attname for field in fields if as_text and isinstance(field, DateTimeField)]
    columns: list[Any] = [Cast(name, TextField()) if name in moments else name for name in names]

    def build(found: Iterable[Any]) -> list[Row]:
        built = []
        for values in found:
            instance, state = object.__new__(model), ModelState()
            state.adding, state.db = False, database
            members = instance.__dict__ = dict(zip(names, values, strict=False), _state=state)
            for name in moments:
                if members[name] is not None:
                    members[name] = datetime.fromisoformat(f"{members[name]}Z")
            built.append(instance)
        return built

    return rows.values_list(*columns), build
