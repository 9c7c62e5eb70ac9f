"""Films, shows, seasons and episodes."""

from typing import Any

from ister.api.engine.batching import batched, referenced
from ister.api.engine.context import Context
from ister.api.engine.declare import field, list_of, query, required
from ister.api.schema.objects import Episode, Movie, Season, Show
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
field(Season, required(Show), named="show")(parent)
field(Episode, Season, named="season")(parent)
field(Show, list_of(Season), named="seasons")(parts)
field(Season, list_of(Episode), named="episodes")(parts)


@query(page_type(Movie), **FILTERED_LISTING)
def movies(context: Context, **listing: Any) -> Page[Item]:
    return item_page(context, ItemKind.MOVIE, context.items, **listing)


@query(page_type(Show), **FILTERED_LISTING)
def shows(context: Context, **listing: Any) -> Page[Item]:
    return item_page(context, ItemKind.SHOW, context.items, **listing)


@query(page_type(Episode), **FILTERED_LISTING)
def episodes(context: Context, **listing: Any) -> Page[Item]:
    return item_page(context, ItemKind.EPISODE, context.items, **listing)


@field(Show, list_of(Episode), named="episodes")
@batched
def episodes_of_show(shows: list[Item], context: Context) -> dict[int, list[Item]]:
    show_ids = [show.pk for show in shows]
    return parts_by_whole(context.scope, show_ids, ItemKind.SHOW, ItemKind.EPISODE)


@field(Episode, Show)
@batched
def show(episodes: list[Item], context: Context) -> dict[int, Item]:
    seasons = referenced(context.items, "parent_id", episodes)
    shows = referenced(context.items, "parent_id", seasons.values())
    return {key: shows[season.pk] for key, season in seasons.items() if season.pk in shows}
