"""Which libraries are shared."""

from functools import cache
from typing import Any, NamedTuple

from django.db import connection

from ister.catalog.identity import sort_key
from ister.catalog.models import Library


class SharedLibrary(NamedTuple):
    pk: int
    name: str
    type: str
    revision: int


def shared_libraries() -> list[SharedLibrary]:
    with connection.cursor() as cursor:
        cursor.execute(*_query())
        libraries = map(SharedLibrary._make, cursor.fetchall())
    return sorted(libraries, key=lambda library: sort_key(library.name))


@cache  # An idle server asks twice a second, and writing the SQL costs more than running it.
def _query() -> tuple[str, Any]:
    rows = Library.objects.filter(dlna=True).order_by("pk").values_list(*SharedLibrary._fields)
    return rows.query.sql_with_params()
