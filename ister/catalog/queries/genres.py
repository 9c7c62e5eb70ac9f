"""The genres that a library's items have."""

from collections.abc import Sequence

from django.db import connection
from django.db.models import Min

from ister.catalog.kinds import LIBRARIES, ItemKind
from ister.catalog.models import Genre, Library
from ister.catalog.queries import paging
from ister.catalog.queries.scope import Scope

MANY_ITEMS = 30_000
_FIRST_NAMES = """
WITH RECURSIVE known(key) AS (
    SELECT MIN(key) FROM catalog_genre
    UNION ALL
    SELECT (SELECT MIN(key) FROM catalog_genre WHERE key > known.key)
    FROM known WHERE known.key IS NOT NULL
)
SELECT key, (
    SELECT genre.name FROM catalog_genre genre CROSS JOIN catalog_item item
    WHERE genre.key = known.key AND item.id = genre.item_id
        AND item.library_id = %s AND item.visible
    LIMIT 1
) FROM known ORDER BY key
"""


def genres_in(scope: Scope, library: Library) -> Sequence[tuple[str, str]]:
    """Return the key and the name of each, in the order of the keys. Episodes have their show's."""
    scope = scope.only(library.pk)
    kinds = [kind for kind in LIBRARIES[library.type].lists if kind != ItemKind.EPISODE]
    items = scope.items().filter(kind__in=kinds)

    def load() -> list[tuple[str, str]]:
        if scope.allowed or not items[MANY_ITEMS:].exists():
            own = Genre.objects.filter(item__in=items).values_list("key").order_by("key")
            return list(own.annotate(Min("name")))
        # Most genres are this library's then, and one item that has each is soon found.
        return _first_names(library)

    return paging.remembered(("genres", scope.key), scope, load)


def _first_names(library: Library) -> list[tuple[str, str]]:
    """Step from each key to the next in their index, without reading the rows in between."""
    with connection.cursor() as cursor:
        cursor.execute(_FIRST_NAMES, [library.pk])
        return [(key, name) for key, name in cursor.fetchall() if name is not None]
