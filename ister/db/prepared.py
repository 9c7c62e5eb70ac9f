"""Queries for a batch of ids whose SQL is built once. Building costs ten times a small read."""

from collections.abc import Callable, Iterable
from functools import lru_cache, wraps
from typing import Any, Concatenate, ParamSpec

from django.db import connection
from django.db.models import QuerySet
from django.db.models.query import ModelIterable

from ister.db.bulk import among
from ister.db.instances import instance_reader

KEPT_FOR_EACH = 16
_PLACEHOLDER = (-(2**62),)
Constants = ParamSpec("Constants")
_Reader = Callable[[list[int]], list[Any]]
_caches: list[Any] = []


def prepared(
    build: Callable[Concatenate[Iterable[int], Constants], QuerySet[Any, Any]],
) -> Callable[Concatenate[Iterable[int], Constants], list[Any]]:
    """Turn a function that returns a query into one that returns its instances or tuples.

    It may give its ids only to `among` lookups, and may depend on nothing but its arguments.
    """

    @lru_cache(KEPT_FOR_EACH)
    def reader(*constants: Any, **named: Any) -> _Reader:
        return _reader(build(_PLACEHOLDER, *constants, **named))

    @wraps(build)
    def read(ids: Iterable[int], /, *constants: Any, **named: Any) -> list[Any]:
        return reader(*constants, **named)(wanted) if (wanted := list(ids)) else []

    _caches.append(reader)
    return read


def forget_statements() -> None:
    for cache in _caches:
        cache.cache_clear()


def _reader(rows: QuerySet[Any, Any]) -> _Reader:
    compiler, finish = (instance_reader if rows._iterable_class is ModelIterable else _tuples)(rows)
    sql, parameters = compiler.as_sql()
    placeholder = among(_PLACEHOLDER)[1]
    assert placeholder in parameters

    def read(ids: list[int]) -> list[Any]:
        given = among(ids)[1]
        with connection.cursor() as cursor:
            cursor.execute(sql, [given if one == placeholder else one for one in parameters])
            return finish(cursor.fetchall())

    return read


def _tuples(rows: QuerySet[Any, Any]) -> tuple[Any, Callable[[Iterable[Any]], list[Any]]]:
    compiler: Any = rows.query.get_compiler(rows.db)
    return compiler, lambda found: list(compiler.results_iter([found], tuple_expected=True))
