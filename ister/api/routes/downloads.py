"""The bytes of a file, or of what a playlist's line names."""

from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts.addresses import base_url
from ister.accounts.models import User
from ister.accounts.related_visibility import visible_lines
from ister.accounts.visibility import parse_id, visible_file, visible_libraries
from ister.api.rest import content, route
from ister.catalog.kinds import FileRole
from ister.catalog.sources import source_of
from ister.errors import NotFoundError
from scanning.playlists.playback import payload_of


@route()
def download(request: HttpRequest, user: User, file_id: str) -> HttpResponse:
    file = visible_file(user, file_id)
    if file.role == FileRole.PLAYLIST and not user.is_admin:
        raise NotFoundError("No such file.")  # Its URLs may hold credentials.
    return content(source_of(file).payload(), file.name)


@route()
def download_line(request: HttpRequest, user: User, line_id: str) -> HttpResponse:
    line = visible_lines(user).filter(pk=parse_id(line_id)).first()
    if line is None:
        raise NotFoundError("No such line.")
    own_url = f"{base_url(request)}{request.path_info}"
    part, libraries = request.GET.get("part"), visible_libraries(user)
    return content(payload_of(line, own_url=own_url, part=part, libraries=libraries))


urlpatterns = [
    path("mediaFile/<file_id>/download", download),
    path("playlistLine/<line_id>/download", download_line),
]
