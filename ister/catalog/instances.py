"""Model instances at a fraction of the ORM's price, for long lists that are only read."""

from typing import TypeVar

from django.db.models import Model, QuerySet
from django.db.models.base import ModelState

Row = TypeVar("Row", bound=Model)


def instances(rows: QuerySet[Row]) -> list[Row]:
    """Return the rows with their annotations, without running __init__ or its signals."""
    if rows.query.select_related or rows._prefetch_related_lookups:  # type: ignore[attr-defined]
        return list(rows)
    model, database = rows.model, rows.db
    names = [field.attname for field in model._meta.concrete_fields]
    names += rows.query.annotation_select
    built = []
    for values in rows.values_list(*names):
        instance, state = object.__new__(model), ModelState()
        state.adding, state.db = False, database
        instance.__dict__ = dict(zip(names, values, strict=False), _state=state)
        built.append(instance)
    return built
