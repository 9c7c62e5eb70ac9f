"""A user's favourites: items of any kind, and people."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db.models import F, QuerySet

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.models import Favourite, Item
from ister.catalog.queries.items import get_item
from ister.catalog.queries.scope import Scope
from ister.db.prepared import prepared
from ister.playback.history import not_after_now
from ister.playback.profiles import changing


def set_favourite(
    user: User, item_id: object, *, favourite: bool, at: datetime | None = None
) -> None:
    """Add or remove a favourite. One that is there already keeps its date."""
    item = get_item(scope_of(user), item_id)
    with changing(user):
        if favourite:
            date = {"created_at": not_after_now(at)}
            Favourite.objects.get_or_create(user=user, item=item, defaults=date)
        else:
            Favourite.objects.filter(user=user, item=item).delete()


def favourite_dates(user: User, item_ids: Iterable[int]) -> dict[int, datetime]:
    """Return since when each of these items is a favourite, if it is one."""
    return dict(_dates(item_ids, user.pk))


@prepared
def _dates(item_ids: Iterable[int], user_id: int) -> QuerySet[Any, Any]:
    rows = Favourite.objects.filter(user=user_id, item__among=item_ids)
    return rows.values_list("item", "created_at")


def favourites_of(user: User, scope: Scope, kind: str | None = None) -> QuerySet[Item]:
    """Return the visible favourites with their `favourite_since`, the newest first."""
    items = Item.objects.filter(scope.shows_person(), favourites__user=user)
    items = items.annotate(favourite_since=F("favourites__created_at"))
    return (items.filter(kind=kind) if kind else items).order_by("-favourite_since", "-pk")
