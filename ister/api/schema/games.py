"""Games and their platforms."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Any

import graphene
from graphene import Float, Int, ObjectType, String

from ister.api.engine.batching import batched
from ister.api.engine.context import Context
from ister.api.engine.declare import enum_of, field, list_of, query, required, value
from ister.api.instants import instant
from ister.api.schema.objects import Game, Library
from ister.api.schema.pages import LISTING, declare_by_id, item_page, page_type
from ister.catalog import models, platforms
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item
from ister.catalog.platforms import PLATFORMS, Platform
from ister.catalog.queries.paging import Page
from ister.catalog.queries.stretches import files_of
from ister.streaming.games import Layout, layout_of

GamePlatform = graphene.Enum.from_enum(
    StrEnum("GamePlatform", {platform.api_name: platform.id for platform in PLATFORMS.values()}),
    description="What a game runs on.",
)
GameForm = enum_of("GameForm", "How a game is stored.", platforms.GameForm)
GameLauncherKind = enum_of("GameLauncherKind", "What starts a game.", platforms.LauncherKind)


class GameLauncherHint(ObjectType):
    kind = value(required(GameLauncherKind), "launcher")
    retro_arch_core = value(String, "core")


class GamePlatformInfo(ObjectType):
    platform = value(required(GamePlatform), "id")
    folder_names = value(required(list_of(String)), "folder_names")
    entry_extensions = value(required(list_of(String)), "entry_extensions")
    companion_extensions = value(required(list_of(String)), "companion_extensions")
    launcher = value(required(GameLauncherHint), lambda platform: platform)


declare_by_id(ItemKind.GAME)


@query(page_type(Game), platform=graphene.Argument(GamePlatform), **LISTING)
def games(context: Context, platform: str | None = None, **listing: Any) -> Page[Item]:
    items = context.items
    if platform is not None:
        items = items.filter(details__platform=str(platform))
    return item_page(context, ItemKind.GAME, items, **listing)


@query(required(list_of(GamePlatformInfo)))
def game_platforms(context: Context) -> Iterable[Platform]:
    return PLATFORMS.values()


@field(Game, required(GameLauncherHint))
def launcher(game: Item, context: Context) -> Platform:
    return PLATFORMS[(game.details or {})["platform"]]


@field(Game, required(Library))
def library(game: Item, context: Context) -> models.Library:
    return context.libraries[game.library_id or 0]


def _declare_detail(name: str, type_: Any) -> None:
    field(Game, type_, named=name)(lambda game, context: (game.details or {}).get(name))


def _declare_measure(name: str, type_: Any, measure: Callable[[Layout], object]) -> None:
    @field(Game, type_, named=name)
    @batched
    def measured(games: list[Item], context: Context) -> dict[int, object]:
        files = files_of(context.scope, [game.pk for game in games], related="tree")
        return {game.pk: measure(layout_of(game, files[game.pk])) for game in games}


_declare_detail("platform", required(GamePlatform))
_declare_detail("form", required(GameForm))
for _name in ("title_id", "version", "steam_app_id", "steam_install_dir", "steam_build_id"):
    _declare_detail(_name, String)
_declare_measure("entry_path", String, lambda layout: layout.entry_path)
_declare_measure("size_bytes", required(Float), lambda layout: layout.size_bytes)
_declare_measure("file_count", required(Int), lambda layout: layout.file_count)
_declare_measure("updated_at", String, lambda layout: instant(layout.updated_at))
