"""Downloads: a file, what a playlist's line names, or the files of a game."""

from hashlib import blake2b

import msgspec
from django.http import HttpResponse
from django.urls import path

from ister.accounts.addresses import base_url
from ister.accounts.models import User
from ister.accounts.visibility import downloadable_media, scope_of, visible_libraries
from ister.api.parameters import inner_path
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item
from ister.catalog.platforms import PLATFORMS
from ister.catalog.queries.items import get_item, get_row
from ister.catalog.queries.stretches import files_of
from ister.catalog.sources import source_of
from ister.instants import instant
from ister.net.payload import Payload
from ister.rest import UserRequest, route
from ister.streaming import games
from ister.streaming.responses import media_response
from ister.streaming.stretch_files import stretch_file
from scanning.playlists.playback import payload_of


@route()
def download(request: UserRequest, file_id: str) -> HttpResponse:
    file, stretch = downloadable_media(request.user, file_id)
    if stretch is not None:
        return media_response(*stretch_file(file, stretch, str(request.user.pk)))
    return media_response(source_of(file).payload(), file.name)


@route()
def download_line(request: UserRequest, line_id: str) -> HttpResponse:
    line = get_row(scope_of(request.user).lines(), line_id, "No such line.")
    own_url = f"{base_url(request)}{request.path_info}"
    part, libraries = request.GET.get("part"), visible_libraries(request.user)
    return media_response(payload_of(line, own_url=own_url, part=part, libraries=libraries))


def _game_and_layout(user: User, game_id: str) -> tuple[Item, games.Layout]:
    scope = scope_of(user)
    game = get_item(scope, game_id, ItemKind.GAME)
    return game, games.layout_of(game, files_of(scope, [game.pk])[game.pk])


@route()
def game_manifest(request: UserRequest, game_id: str) -> HttpResponse:
    game, layout = _game_and_layout(request.user, game_id)
    details, files = game.details or {}, games.list_files(layout)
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
    return media_response(Payload.of_bytes(body, "application/json", etag))


@route()
def game_file(request: UserRequest, game_id: str, inner: str) -> HttpResponse:
    _, layout = _game_and_layout(request.user, game_id)
    return media_response(games.file_payload(layout, inner_path(inner)), inner.rpartition("/")[2])


urlpatterns = [
    path("mediaFile/<file_id>/download", download),
    path("playlistLine/<line_id>/download", download_line),
    path("game/<game_id>/manifest", game_manifest),
    path("game/<game_id>/file/<path:inner>", game_file),
]
