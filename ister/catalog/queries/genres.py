"""The genres that a library's items have."""

from collections.abc import Sequence

from django.db.models import Min

from ister.catalog.models import Genre
from ister.catalog.queries import paging
from ister.catalog.queries.scope import Scope


def genres_in(scope: Scope) -> Sequence[tuple[str, str]]:
    """Return the key and the name of each, in the order of the keys."""
    rows = Genre.objects.filter(scope.shows_item("item__")).values_list("key").order_by("key")
    key = ("genres", scope.library_ids)
    return paging.remembered(key, scope, lambda: list(rows.annotate(Min("name"))))
