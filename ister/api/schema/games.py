"""Games and their platforms."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any

import graphene
from graphene import Float, Int, ObjectType, String

from ister.api.engine.batching import batched
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, enum_of, field, list_of, query, required, value
from ister.api.schema.objects import Game, Library
from ister.api.schema.pages import LISTING, declare_by_id, item_page, page_type
from ister.catalog import platforms
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item
from ister.catalog.platforms import PLATFORMS, Platform
from ister.catalog.queries.paging import Page
from ister.catalog.queries.stretches import files_of
from ister.instants import instant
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


def _declare_detail(name: str, type_: Any) -> None:
    add_field(Game, name, type_, lambda game, _: (game.details or {}).get(name))


@batched
def _layouts(games: list[Item], context: Context) -> dict[int, Layout]:
    files = files_of(context.scope, [game.pk for game in games], related="tree")
    return {game.pk: layout_of(game, files[game.pk]) for game in games}


@field(Game, required(GameLauncherHint))
def launcher(game: Item, context: Context) -> Platform:
    return PLATFORMS[(game.details or {})["platform"]]


add_field(Game, "library", required(Library), lambda game, c: c.libraries[game.library_id])
_declare_detail("platform", required(GamePlatform))
_declare_detail("form", required(GameForm))
for _name in ("title_id", "version", "steam_app_id", "steam_install_dir", "steam_build_id"):
    _declare_detail(_name, String)
add_field(Game, "entry_path", String, _layouts.each(lambda layout: layout.entry_path))
add_field(Game, "size_bytes", required(Float), _layouts.each(lambda layout: layout.size_bytes))
add_field(Game, "file_count", required(Int), _layouts.each(lambda layout: layout.file_count))
add_field(Game, "updated_at", String, _layouts.each(lambda layout: instant(layout.updated_at)))
