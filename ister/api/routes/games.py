"""The files of games."""

from hashlib import blake2b

import msgspec
from django.http import HttpResponse
from django.urls import path

from ister.accounts.models import User
from ister.accounts.visibility import parse_id, visible_files, visible_items
from ister.api.content import content, inner_path
from ister.api.instants import instant
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item
from ister.catalog.platforms import PLATFORMS
from ister.errors import NotFoundError
from ister.net.payload import Payload
from ister.rest import (
    UserRequest,
    route,
)
from ister.streaming import games


def visible_game(user: User, game_id: str) -> Item:
    game = visible_items(user).filter(kind=ItemKind.GAME, pk=parse_id(game_id)).first()
    if game is None:
        raise NotFoundError("No such game.")
    return game


def _layout(user: User, game: Item) -> games.Layout:
    files = visible_files(user).filter(links__item=game).select_related("tree", "directory")
    return games.layout_of(game, list(files.order_by("links__part", "sort_name", "pk")))


@route()
def manifest(request: UserRequest, game_id: str) -> HttpResponse:
    game = visible_game(request.user, game_id)
    details, layout = game.details or {}, _layout(request.user, game)
    files = games.list_files(layout)
    newest_ns = max((file.mtime_ns for file in files), default=0)
    body = msgspec.json.encode(
        {
            "gameId": str(game.pk),
            "platform": PLATFORMS[details["platform"]].api_name,
            "form": details["form"],
            "entryPath": layout.entry_path,
            "titleId": details.get("title_id"),
            "steamAppId": details.get("steam_app_id"),
            "steamInstallDir": details.get("steam_install_dir"),
            "totalBytes": sum(file.size for file in files),
            "fileCount": len(files),
            "version": details.get("version"),
            "updatedAt": instant(games.modified_at(newest_ns)),
            "files": [
                {
                    "path": file.path,
                    "size": file.size,
                    "lastModified": instant(games.modified_at(file.mtime_ns)),
                    "entry": file.path == layout.entry_path,
                }
                for file in files
            ],
        }
    )
    etag = blake2b(body, digest_size=16).hexdigest()
    return content(Payload.of_bytes(body, "application/json", etag))


@route()
def game_file(request: UserRequest, game_id: str, inner: str) -> HttpResponse:
    layout = _layout(request.user, visible_game(request.user, game_id))
    return content(games.file_payload(layout, inner_path(inner)), inner.rpartition("/")[2])


urlpatterns = [
    path("game/<game_id>/manifest", manifest),
    path("game/<game_id>/file/<path:inner>", game_file),
]
