"""A file's own bytes."""

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils.http import content_disposition_header

from ister.accounts.models import User
from ister.accounts.visibility import visible_file
from ister.api.rest import route
from ister.catalog.kinds import FileRole
from ister.catalog.sources import source_of
from ister.errors import NotFoundError
from ister.net.responses import PayloadResponse
from ister.storage.names import legible


@route()
def download(request: HttpRequest, user: User, file_id: str) -> HttpResponse:
    file = visible_file(user, file_id)
    if file.role == FileRole.PLAYLIST and not user.is_admin:
        raise NotFoundError("No such file.")  # Its URLs may hold credentials.
    name = "".join(filter(str.isprintable, legible(file.name)))
    headers = {
        "Content-Disposition": content_disposition_header(False, name) or "inline",
        "Content-Security-Policy": "sandbox",
        "Cache-Control": "private, no-cache",
    }
    return PayloadResponse(source_of(file).payload(), headers)


urlpatterns = [path("mediaFile/<file_id>/download", download)]
