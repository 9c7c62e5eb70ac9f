"""The server's time, by which players keep in step."""

import time

from django.urls import path
from django.views.decorators.cache import never_cache
from rest_framework.request import Request
from rest_framework.response import Response

from ister.rest import route


@never_cache
@route(authentication_classes=[], permission_classes=[])
def server_time(request: Request) -> Response:
    return Response({"serverTimeMs": time.time_ns() // 1_000_000})


urlpatterns = [path("time", server_time)]
