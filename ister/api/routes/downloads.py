"""The bytes of a file, or of what a playlist's line names."""

from django.http import HttpResponse
from django.urls import path

from ister.accounts.addresses import base_url
from ister.accounts.visibility import parse_id, scope_of, visible_file, visible_libraries
from ister.api.content import content
from ister.catalog.kinds import FileRole
from ister.catalog.sources import source_of
from ister.errors import NotFoundError
from ister.rest import UserRequest, route
from scanning.playlists.playback import payload_of


@route()
def download(request: UserRequest, file_id: str) -> HttpResponse:
    file = visible_file(request.user, file_id)
    if file.role == FileRole.PLAYLIST and not request.user.is_admin:
        raise NotFoundError("No such file.")  # Its URLs may hold credentials.
    return content(source_of(file).payload(), file.name)


@route()
def download_line(request: UserRequest, line_id: str) -> HttpResponse:
    line = scope_of(request.user).lines().filter(pk=parse_id(line_id)).first()
    if line is None:
        raise NotFoundError("No such line.")
    own_url = f"{base_url(request)}{request.path_info}"
    part, libraries = request.GET.get("part"), visible_libraries(request.user)
    return content(payload_of(line, own_url=own_url, part=part, libraries=libraries))


urlpatterns = [
    path("mediaFile/<file_id>/download", download),
    path("playlistLine/<line_id>/download", download_line),
]
