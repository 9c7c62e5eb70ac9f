"""The caller's favourites."""

from typing import Any

from graphene import ID, Argument, Boolean, String, Union

from ister.api.engine.batching import batched
from ister.api.engine.context import Context
from ister.api.engine.declare import enum_of, field, list_of, mutation, query, required
from ister.api.schema.objects import TYPES
from ister.api.schema.pages import PAGING
from ister.catalog import kinds
from ister.catalog.models import Item
from ister.catalog.queries.paging import PageRequest
from ister.instants import instant
from ister.playback.favourites import favourite_dates, favourites_of, set_favourite

ItemKind = enum_of("ItemKind", "What an item is.", kinds.ItemKind)
_ITEMS = tuple(TYPES.values())


class Favourite(Union):
    class Meta:
        types = _ITEMS

    @classmethod
    def resolve_type(cls, item: Item, info: Any) -> Any:
        return TYPES[item.kind]


@field(_ITEMS, String)
@batched
def favourite_since(items: list[Item], context: Context) -> dict[int, str | None]:
    """Null unless it is a favourite of yours."""
    dates = favourite_dates(context.user, [item.pk for item in items])
    return {pk: instant(date) for pk, date in dates.items()}


@field(_ITEMS, required(Boolean))
@batched
def favourite(items: list[Item], context: Context) -> dict[int, bool]:
    dates = favourite_dates(context.user, [item.pk for item in items])
    return {item.pk: item.pk in dates for item in items}


@query(required(list_of(Favourite)), kind=Argument(ItemKind), **PAGING)
def favourites(
    context: Context, kind: str | None = None, page: int | None = None, size: int | None = None
) -> list[Item]:
    """Yours, the newest first."""
    asked = PageRequest.clamped(page, size)
    return list(favourites_of(context.user, context.scope, kind)[asked.start :][: asked.size])


@mutation(
    required(Boolean),
    named="set_favourite",
    media_id=ID(required=True),
    favourite=Boolean(required=True, default_value=True),
)
def choose_favourite(context: Context, media_id: str, favourite: bool) -> bool:
    """Of any item or person."""
    set_favourite(context.user, media_id, favourite=favourite)
    return True
