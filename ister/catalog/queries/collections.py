"""Collections: the films whose winning metadata names the same one."""

from typing import NamedTuple

from ister.catalog.identity import sort_key, title_key
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Metadata
from ister.catalog.queries.metadata import BEST_FIRST
from ister.catalog.queries.paging import remembered
from ister.catalog.queries.scope import Scope


class Collection(NamedTuple):
    id: str  # The name without case and punctuation, in which an NFO and a provider may differ.
    name: str
    item_ids: list[int]  # The oldest first.


def collections_in(scope: Scope) -> list[Collection]:
    """Return the collections of the visible films, by name."""
    return list(remembered(("collections", scope.key), scope, lambda: _load(scope)))


def find_collection(scope: Scope, name: str) -> Collection | None:
    key = title_key(name)
    return next((one for one in collections_in(scope) if one.id == key), None)


def _load(scope: Scope) -> list[Collection]:
    rows = Metadata.objects.filter(
        scope.shows_item("item__"),
        scope.from_no_hidden_file(),
        collection__isnull=False,
        item__kind=ItemKind.MOVIE,
    )
    columns = ("item__year", "item__sort_name", "item", "collection")
    winners = {row[2]: row for row in rows.order_by(*BEST_FIRST).reverse().values_list(*columns)}
    found: dict[str, Collection] = {}
    for _, _, item_id, name in sorted(winners.values()):
        key = title_key(name or "")
        found.setdefault(key, Collection(key, name or "", [])).item_ids.append(item_id)
    return sorted(found.values(), key=lambda collection: sort_key(collection.name))
