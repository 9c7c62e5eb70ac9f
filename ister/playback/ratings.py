"""A user's ratings."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.kinds import KINDS, ItemKind
from ister.catalog.models import Item, Rating
from ister.catalog.queries.items import get_item
from ister.catalog.queries.scope import Scope
from ister.db.prepared import prepared
from ister.errors import IsterError
from ister.playback.profiles import changing

RATINGS = range(1, 11)


def ratings_of(user: User, item_ids: Iterable[int]) -> dict[int, int]:
    return dict(_ratings(item_ids, user.pk))


@prepared
def _ratings(item_ids: Iterable[int], user_id: int) -> QuerySet[Any, Any]:
    return Rating.objects.filter(user=user_id, item__among=item_ids).values_list("item", "value")


def rated_items(user: User, scope: Scope) -> QuerySet[Item]:
    """Return the visible items and people that the user has rated, the best first."""
    rated = Item.objects.filter(scope.shows_person(), ratings__user=user)
    return rated.order_by("-ratings__value", "sort_name", "pk")


def set_rating(user: User, kind: ItemKind, item_id: object, rating: int | None) -> None:
    item = get_item(scope_of(user), item_id, kind)
    if not KINDS[kind].rated:
        raise IsterError(f"This {KINDS[kind].noun} cannot be rated.")
    if rating is not None and rating not in RATINGS:
        raise IsterError(f"A rating is from {RATINGS[0]} to {RATINGS[-1]}, or null to clear it.")
    with changing(user):
        if rating is None:
            Rating.objects.filter(user=user, item=item).delete()
        else:
            Rating.objects.update_or_create(user=user, item=item, defaults={"value": rating})
