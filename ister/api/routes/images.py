"""Covers and backgrounds."""

from django.http import HttpResponse
from django.urls import path

from ister.accounts.visibility import scope_of
from ister.api.content import asked_width, content
from ister.catalog.queries.pictures import find_image
from ister.rest import UserRequest, route
from ister.streaming.extract import Bounds
from ister.streaming.pictures import image_payload

WIDTHS = (160, 240, 320, 480, 640, 960, 1280)


@route()
def download(request: UserRequest, image_id: str) -> HttpResponse:
    bounds = Bounds(asked_width(request, WIDTHS))
    return content(image_payload(find_image(scope_of(request.user), image_id), bounds))


urlpatterns = [path("images/<image_id>/download", download)]
