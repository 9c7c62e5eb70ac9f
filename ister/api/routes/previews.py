"""Pictures for a seek bar, under /previews/."""

from django.http import HttpResponse
from django.urls import path

from ister.accounts.visibility import visible_file
from ister.api.content import content
from ister.rest import UserRequest, route
from ister.streaming.previews import preview_payload


@route()
def preview(request: UserRequest, file_id: str, seconds: int) -> HttpResponse:
    return content(preview_payload(visible_file(request.user, file_id), seconds))


urlpatterns = [path("previews/<file_id>/<int:seconds>.jpg", preview)]
