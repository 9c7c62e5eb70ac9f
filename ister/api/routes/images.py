"""Covers and backgrounds."""

from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts.models import User
from ister.accounts.related_visibility import visible_image
from ister.api.rest import asked_width, content, route
from ister.streaming.extract import Bounds
from ister.streaming.pictures import image_payload

WIDTHS = (160, 240, 320, 480, 640, 960, 1280)


@route()
def download(request: HttpRequest, user: User, image_id: str) -> HttpResponse:
    bounds = Bounds(asked_width(request, WIDTHS))
    return content(image_payload(visible_image(user, image_id), bounds))


urlpatterns = [path("images/<image_id>/download", download)]
