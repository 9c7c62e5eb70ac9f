"""What the REST routes share: who may call, and how an error looks."""

from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from ister.accounts.authentication import media_user
from ister.accounts.models import User
from ister.catalog.nodes import this_node
from ister.errors import ForbiddenError, IsterError, NotFoundError, UnauthorizedError
from ister.media.facts import UnreadableError
from ister.storage.base import describe

View = Callable[..., HttpResponse]
_STATUSES = {NotFoundError: 404, UnauthorizedError: 401, ForbiddenError: 403}


def base_url(request: HttpRequest) -> str:
    """Return this node's address without a trailing slash: as configured, or as it was reached."""
    return this_node().url or f"{request.scheme}://{request.get_host()}"


def problem(status: int, detail: str) -> JsonResponse:
    body = {"status": status, "title": HTTPStatus(status).phrase, "detail": detail}
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JsonResponse(
        body, status=status, content_type="application/problem+json", headers=headers
    )


def route(
    *methods: str, authenticate: Callable[[HttpRequest], User | None] = media_user
) -> Callable[[View], View]:
    """Make `view(request, user, **path)` a route; without `methods`, for GET and HEAD."""
    allowed = methods or ("GET", "HEAD")

    def decorate(view: View) -> View:
        @csrf_exempt
        @wraps(view)
        def answer(request: HttpRequest, **path: Any) -> HttpResponse:
            if request.method not in allowed:
                return HttpResponseNotAllowed(allowed)
            user = authenticate(request)
            if user is None:
                return problem(401, "Sign in, or send a valid token.")
            try:
                return view(request, user, **path)
            except IsterError as error:
                return problem(_STATUSES.get(type(error), 400), str(error))
            except UnreadableError as error:
                return problem(422, str(error))
            except FileNotFoundError:
                return problem(404, "The file is no longer there.")
            except OSError as error:
                return problem(503, f"The file cannot be read now: {describe(error)}.")

        return answer

    return decorate
