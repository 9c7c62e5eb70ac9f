"""Uploading an item's picture."""

from django.http import HttpResponse
from django.urls import path
from rest_framework.response import Response

from ister.api.targets import image_target
from ister.catalog.kinds import ImageType
from ister.errors import IsterError
from ister.net.responses import problem
from ister.rest import BearerToken, IsAdmin, UserRequest, body_length, route
from metadata.artwork import TOO_LARGE, upload_image
from metadata.downloads import MAX_PICTURE_BYTES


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


urlpatterns = [path("artwork/upload", upload)]
