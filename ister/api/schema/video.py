"""Films, shows, seasons and episodes."""

from typing import Any

from ister.api.engine.batching import batched, in_scope, referenced
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, field, list_of, query, required
from ister.api.schema.objects import TYPES, Episode, Season, Show
from ister.api.schema.pages import (
    FILTERED_LISTING,
    declare_by_id,
    item_page,
    page_type,
    parent,
    parts,
)
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item
from ister.catalog.queries.paging import Page
from ister.catalog.queries.parts import parts_by_whole

declare_by_id(ItemKind.MOVIE, ItemKind.SHOW, ItemKind.SEASON, ItemKind.EPISODE)
add_field(Season, "show", required(Show), parent)
add_field(Episode, "season", Season, parent)
add_field(Show, "seasons", list_of(Season), parts)
add_field(Season, "episodes", list_of(Episode), parts)
_episodes = in_scope(lambda scope, ids: parts_by_whole(scope, ids, ItemKind.SHOW, ItemKind.EPISODE))
add_field(Show, "episodes", list_of(Episode), _episodes)


def _declare_listing(kind: ItemKind) -> None:
    @query(page_type(TYPES[kind]), named=f"{kind}s", **FILTERED_LISTING)
    def listing(context: Context, **given: Any) -> Page[Item]:
        return item_page(context, kind, context.items, **given)


for _kind in (ItemKind.MOVIE, ItemKind.SHOW, ItemKind.EPISODE):
    _declare_listing(_kind)


@field(Episode, Show)
@batched
def show(episodes: list[Item], context: Context) -> dict[int, Item]:
    seasons = referenced(context.items, "parent_id", episodes)
    shows = referenced(context.items, "parent_id", seasons.values())
    return {key: shows[season.pk] for key, season in seasons.items() if season.pk in shows}
