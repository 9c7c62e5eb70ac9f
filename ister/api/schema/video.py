"""Films, shows, seasons and episodes."""

from typing import Any

from ister.api.engine.batching import batched, grouped, referenced
from ister.api.engine.context import Context
from ister.api.engine.declare import field, list_of, query, required
from ister.api.schema.objects import Episode, Movie, Season, Show
from ister.api.schema.pages import (
    FILTERED_LISTING,
    children,
    declare_by_id,
    item_page,
    page_type,
    parent,
)
from ister.catalog.kinds import ItemKind
from ister.catalog.listing import Page
from ister.catalog.models import Item

declare_by_id(ItemKind.MOVIE, ItemKind.SHOW, ItemKind.SEASON, ItemKind.EPISODE)
field(Season, required(Show), named="show")(parent)
field(Episode, Season, named="season")(parent)


@query(page_type(Movie), **FILTERED_LISTING)
def movies(context: Context, **listing: Any) -> Page[Item]:
    return item_page(context, ItemKind.MOVIE, context.items, **listing)


@query(page_type(Show), **FILTERED_LISTING)
def shows(context: Context, **listing: Any) -> Page[Item]:
    return item_page(context, ItemKind.SHOW, context.items, **listing)


@query(page_type(Episode), **FILTERED_LISTING)
def episodes(context: Context, **listing: Any) -> Page[Item]:
    return item_page(context, ItemKind.EPISODE, context.items, **listing)


@field(Show, list_of(Season))
@batched
def seasons(shows: list[Item], context: Context) -> dict[int, list[Item]]:
    return grouped(children(context), "parent_id", shows)


@field(Show, list_of(Episode), named="episodes")
@batched
def episodes_of_show(shows: list[Item], context: Context) -> dict[int, list[Item]]:
    # Without the filter it is an outer join, for which SQLite reads every item of the library.
    episodes = children(context).filter(parent__parent__among=[show.pk for show in shows])
    return grouped(episodes, "parent__parent_id", shows)


@field(Season, list_of(Episode), named="episodes")
@batched
def episodes_of_season(seasons: list[Item], context: Context) -> dict[int, list[Item]]:
    return grouped(children(context), "parent_id", seasons)


@field(Episode, Show)
@batched
def show(episodes: list[Item], context: Context) -> dict[int, Item]:
    seasons = referenced(context.items, "parent_id", episodes)
    shows = referenced(context.items, "parent_id", seasons.values())
    return {key: shows[season.pk] for key, season in seasons.items() if season.pk in shows}
