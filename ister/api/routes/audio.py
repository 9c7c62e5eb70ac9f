"""Converted sound under /audio/."""

from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts.visibility import scope_of
from ister.catalog.queries.stretches import find_media
from ister.errors import IsterError
from ister.rest import UserRequest, route
from ister.streaming.audio import transcode
from ister.streaming.responses import media_response


@route()
def converted(request: UserRequest, file_id: str, format: str) -> HttpResponse:
    file, stretch = find_media(scope_of(request.user), file_id)
    payload = transcode(
        file,
        format,
        max_kbps=_number(request, "bitrate"),
        offset_ms=_number(request, "offsetMs") or 0,
        start_ms=stretch.start_ms if stretch else 0,
        duration_ms=stretch.length_ms if stretch else None,
    )
    return media_response(payload)


def _number(request: HttpRequest, name: str) -> int | None:
    if not (text := request.GET.get(name)):
        return None
    if not (text.isascii() and text.isdecimal() and len(text) <= 10):
        raise IsterError(f"{name} must be a whole number, from 0.")
    return int(text)


urlpatterns = [path("audio/<file_id>.<format>", converted)]
