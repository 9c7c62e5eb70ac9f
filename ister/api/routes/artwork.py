"""Uploading an item's picture."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path

from ister.accounts.authentication import bearer_user
from ister.accounts.models import User
from ister.accounts.visibility import parse_id
from ister.api.rest import route
from ister.api.targets import image_target
from ister.catalog.kinds import ImageType
from ister.errors import ForbiddenError, IsterError
from ister.net.responses import problem
from metadata.artwork import TOO_LARGE, upload_image
from metadata.downloads import MAX_PICTURE_BYTES


@route("POST", authenticate=bearer_user)
def upload(request: HttpRequest, user: User) -> HttpResponse:
    if not user.is_admin:
        raise ForbiddenError("Only an admin may do this.")
    image_type = request.GET.get("type", "").lower()
    if image_type not in tuple(ImageType):
        raise IsterError("type must be COVER or BACKGROUND.")
    item = image_target(user, request.GET, "Id")
    if parse_id(request.META.get("CONTENT_LENGTH")) > MAX_PICTURE_BYTES:
        return problem(413, TOO_LARGE)
    image = upload_image(item, ImageType(image_type), request.read())
    return JsonResponse({"imageId": str(image.pk)})


urlpatterns = [path("artwork/upload", upload)]
