"""Converted sound under /audio/."""

from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts.visibility import visible_file
from ister.api.content import content
from ister.errors import IsterError
from ister.rest import UserRequest, route
from ister.streaming.audio import transcode


@route()
def converted(request: UserRequest, file_id: str, format: str) -> HttpResponse:
    payload = transcode(
        visible_file(request.user, file_id),
        format,
        max_kbps=_number(request, "bitrate"),
        start_ms=_number(request, "startMs") or 0,
        duration_ms=_number(request, "durationMs"),
    )
    return content(payload)


def _number(request: HttpRequest, name: str) -> int | None:
    if not (text := request.GET.get(name)):
        return None
    if not (text.isascii() and text.isdecimal() and len(text) <= 10):
        raise IsterError(f"{name} must be a whole number, from 0.")
    return int(text)


urlpatterns = [path("audio/<file_id>.<format>", converted)]
