"""The routes of the web port."""

from django.db import Error, connection
from django.http import HttpRequest, JsonResponse
from django.urls import path

from ister.accounts import urls as accounts
from ister.api import urls as api
from ister.console import urls as console
from upload import urls as upload


def health(request: HttpRequest) -> JsonResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return JsonResponse({"status": "The database cannot be reached"}, status=503)
    return JsonResponse({"status": "ok"})


urlpatterns = [
    path("health", health),
    *accounts.urlpatterns,
    *api.urlpatterns,
    *upload.urlpatterns,
    *console.urlpatterns,
]
