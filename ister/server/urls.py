"""The routes of the web port."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from django.db import Error, connection
from django.http import HttpRequest, JsonResponse
from django.urls import path


def health(request: HttpRequest) -> JsonResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return JsonResponse({"status": "The database cannot be reached"}, status=503)
    return JsonResponse({"status": "ok"})


urlpatterns: list[Any] = [path("health", health)]
for _app in ("ister.accounts", "ister.api", "upload", "ister.console"):
    if find_spec(_app) and find_spec(f"{_app}.urls"):
        urlpatterns += import_module(f"{_app}.urls").urlpatterns
