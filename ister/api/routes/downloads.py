"""A file's own bytes."""

from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts.models import User
from ister.accounts.visibility import visible_file
from ister.api.rest import content, route
from ister.catalog.kinds import FileRole
from ister.catalog.sources import source_of
from ister.errors import NotFoundError


@route()
def download(request: HttpRequest, user: User, file_id: str) -> HttpResponse:
    file = visible_file(user, file_id)
    if file.role == FileRole.PLAYLIST and not user.is_admin:
        raise NotFoundError("No such file.")  # Its URLs may hold credentials.
    return content(source_of(file).payload(), file.name)


urlpatterns = [path("mediaFile/<file_id>/download", download)]
