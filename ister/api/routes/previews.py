"""Pictures for a seek bar, under /previews/."""

from django.http import HttpResponse
from django.urls import path

from ister.accounts.visibility import visible_file
from ister.rest import UserRequest, route
from ister.streaming.previews import preview_payload
from ister.streaming.responses import media_response


@route()
def preview(request: UserRequest, file_id: str, seconds: int) -> HttpResponse:
    return media_response(preview_payload(visible_file(request.user, file_id), seconds))


urlpatterns = [path("previews/<file_id>/<int:seconds>.jpg", preview)]
