"""How a user sorts each library and podcast, and in which direction they read a series."""

from collections.abc import Iterable

from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_library
from ister.catalog.kinds import ItemKind, Sorting, SortingOrder
from ister.catalog.models import ItemPreference, LibrarySorting
from ister.catalog.queries.items import get_item
from ister.db import bulk


def library_sortings(user: User, library_ids: Iterable[int]) -> dict[int, tuple[str, str]]:
    rows = LibrarySorting.objects.filter(user=user)
    chosen = {row.library_id: (row.sorting, row.sorting_order) for row in rows}
    return {pk: chosen.get(pk, (Sorting.NAME, SortingOrder.ASCENDING)) for pk in library_ids}


def set_library_sorting(
    user: User, library_id: object, sorting: Sorting, order: SortingOrder
) -> None:
    LibrarySorting.objects.update_or_create(
        user=user,
        library=visible_library(user, library_id),
        defaults={"sorting": sorting, "sorting_order": order},
    )


def item_preferences(user: User, item_ids: Iterable[int]) -> dict[int, str]:
    """Return the reading directions of series, or the episode orders of podcasts, where set."""
    rows = ItemPreference.objects.filter(user=user)
    return dict(bulk.select(rows, "item", item_ids, "item", "value"))


def set_item_preference(user: User, kind: ItemKind, item_id: object, value: str | None) -> None:
    item = get_item(scope_of(user), item_id, kind)
    if value is None:
        ItemPreference.objects.filter(user=user, item=item).delete()
    else:
        ItemPreference.objects.update_or_create(user=user, item=item, defaults={"value": value})


def episode_orders(user: User, podcast_ids: Iterable[int]) -> dict[int, SortingOrder]:
    wanted = list(podcast_ids)
    chosen = item_preferences(user, wanted)
    return {pk: SortingOrder(chosen.get(pk, SortingOrder.DESCENDING)) for pk in wanted}
