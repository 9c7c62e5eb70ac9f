"""The server's time, by which players keep in step."""

import time

from django.http import HttpRequest, JsonResponse
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe


@require_safe
@never_cache
def server_time(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"serverTimeMs": time.time_ns() // 1_000_000})


urlpatterns = [path("time", server_time)]
