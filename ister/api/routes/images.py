"""Downloading covers and backgrounds, and uploading one."""

from django.http import HttpResponse
from django.urls import path
from rest_framework.response import Response

from ister.accounts.visibility import scope_of
from ister.api.parameters import asked_width
from ister.api.targets import image_target
from ister.catalog.kinds import ImageType
from ister.catalog.queries.pictures import find_image
from ister.errors import IsterError
from ister.net.responses import problem
from ister.rest import BearerToken, IsAdmin, UserRequest, body_length, route
from ister.streaming.extract import Bounds
from ister.streaming.pictures import image_payload
from ister.streaming.responses import media_response
from metadata.artwork import TOO_LARGE, upload_image
from metadata.downloads import MAX_PICTURE_BYTES

WIDTHS = (160, 240, 320, 480, 640, 960, 1280)


@route()
def download(request: UserRequest, image_id: str) -> HttpResponse:
    bounds = Bounds(asked_width(request, WIDTHS))
    return media_response(image_payload(find_image(scope_of(request.user), image_id), bounds))


@route("POST", authentication_classes=[BearerToken], permission_classes=[IsAdmin])
def upload(request: UserRequest) -> HttpResponse:
    image_type = request.GET.get("type", "").lower()
    if image_type not in tuple(ImageType):
        raise IsterError("type must be COVER or BACKGROUND.")
    item = image_target(request.user, request.GET, "Id")
    if body_length(request) > MAX_PICTURE_BYTES:
        return problem(413, TOO_LARGE)
    image = upload_image(item, ImageType(image_type), request.read())
    return Response({"imageId": str(image.pk)})


urlpatterns = [path("images/<image_id>/download", download), path("artwork/upload", upload)]
