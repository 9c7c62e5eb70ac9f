"""Whole subtitles, and the fonts that they name, under /subtitles/."""

from django.http import HttpResponse
from django.urls import path

from ister.accounts.visibility import visible_file
from ister.rest import UserRequest, route
from ister.streaming import fonts
from ister.streaming.cache import payload_of_part
from ister.streaming.hls.parts import CONTENT_TYPES
from ister.streaming.hls.service import parts_of
from ister.streaming.responses import media_response


@route()
def subtitle(request: UserRequest, file_id: str, stream_id: str, form: str) -> HttpResponse:
    parts = parts_of(visible_file(request.user, file_id), viewer=str(request.user.pk))
    made = parts.whole_text(stream_id, form)
    return media_response(payload_of_part(made, CONTENT_TYPES[form]))


@route()
def font_list(request: UserRequest, file_id: str) -> HttpResponse:
    return media_response(fonts.list_payload(visible_file(request.user, file_id)))


@route()
def font(request: UserRequest, file_id: str, index: int) -> HttpResponse:
    return media_response(fonts.font_payload(visible_file(request.user, file_id), index))


urlpatterns = [
    path("subtitles/<file_id>/fonts.json", font_list),
    path("subtitles/<file_id>/fonts/<int:index>", font),
    path("subtitles/<file_id>/<stream_id>.<form>", subtitle),
]
