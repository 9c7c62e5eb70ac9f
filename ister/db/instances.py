"""Model instances at a fraction of the ORM's price, for long lists that are only read."""

from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import chain
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import DateTimeField, Model, QuerySet, TextField
from django.db.models.base import ModelState
from django.db.models.functions import Cast

Row = TypeVar("Row", bound=Model)


class _Loaded(ModelState):
    adding, db = False, DEFAULT_DB_ALIAS


def instances(rows: QuerySet[Row]) -> list[Row]:
    """Return the rows with their annotations, without running __init__ or its signals."""
    if rows.query.select_related or rows._prefetch_related_lookups:  # type: ignore[attr-defined]
        return list(rows)
    compiler, build = instance_reader(rows)
    return build(chain.from_iterable(compiler.execute_sql()))


def instance_reader(rows: QuerySet[Row]) -> tuple[Any, Callable[[Iterable[Any]], list[Row]]]:
    """Return the compiler of the rows' SQL, and the function that makes instances of its result."""
    model, fields = rows.model, rows.model._meta.concrete_fields
    names = [*(field.attname for field in fields), *rows.query.annotation_select]
    # SQLite keeps a moment as text in UTC, which Django reads more slowly than the rest of the row.
    as_text = connection.vendor == "sqlite"
    moments = [field.attname for field in fields if as_text and isinstance(field, DateTimeField)]
    columns: list[Any] = [Cast(name, TextField()) if name in moments else name for name in names]
    compiler: Any = rows.values_list(*columns).query.get_compiler(rows.db)
    blank = dict.fromkeys([*names, "_state"])  # A copy is quicker to fill than a growing dict.

    def build(found: Iterable[Any]) -> list[Row]:
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        conversions = [
            (names[position], convert, column)
            for position, (converts, column) in converters.items()
            for convert in converts
        ]
        built, database = [], compiler.connection
        for values in found:
            instance = object.__new__(model)
            members = instance.__dict__ = blank.copy()
            members.update(zip(names, values))  # noqa: B905 - a keyword makes zip twice as slow
            members["_state"] = _Loaded()
            for name, convert, column in conversions:
                if members[name] is not None:
                    members[name] = convert(members[name], column, database)
            for name in moments:
                if members[name] is not None:
                    members[name] = datetime.fromisoformat(f"{members[name]}Z")
            built.append(instance)
        return built

    return compiler, build
