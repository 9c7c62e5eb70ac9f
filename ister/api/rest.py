"""What the REST routes share: who may call, and how content and errors look."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.utils.http import content_disposition_header
from django.views.decorators.csrf import csrf_exempt

from ister.accounts.authentication import media_user
from ister.accounts.models import User
from ister.accounts.visibility import parse_id
from ister.errors import IsterError
from ister.media.facts import UnreadableError
from ister.net.payload import Payload
from ister.net.responses import PayloadResponse, problem
from ister.storage.base import describe
from ister.storage.names import legible

View = Callable[..., HttpResponse]
# No scripts, no forms, an origin of its own, and nothing fetched from another server.
_CONTENT_POLICY = (
    "sandbox; default-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; script-src 'none'"
)


def content(payload: Payload, file_name: str | None = None) -> PayloadResponse:
    """Answer with bytes that came from media. A browser runs no script of theirs."""
    headers = {
        "Content-Security-Policy": _CONTENT_POLICY,
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "private, no-cache",
    }
    if file_name is not None:
        printable = "".join(filter(str.isprintable, legible(file_name)))
        headers["Content-Disposition"] = content_disposition_header(False, printable) or "inline"
    return PayloadResponse(payload, headers)


def asked_width(request: HttpRequest, widths: Sequence[int]) -> int | None:
    """Return the least of `widths` that covers the `width` parameter, if there is one."""
    text = request.GET.get("width")
    if not text:
        return None
    if not (wanted := parse_id(text)):
        raise IsterError("width must be a whole number of pixels, from 1.")
    return next((width for width in widths if width >= wanted), None)


def inner_path(path: str) -> str:
    """Return a path that a client gave for something inside a book or a game, if it stays there."""
    if "\0" in path or path.startswith("/") or ".." in path.replace("\\", "/").split("/"):
        raise IsterError('The path must be relative, without "..".')
    return path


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
                return problem(error.http_status, str(error))
            except UnreadableError as error:
                return problem(422, str(error))
            except FileNotFoundError:
                return problem(404, "The file is no longer there.")
            except OSError as error:
                return problem(503, f"The file cannot be read now: {describe(error)}.")

        return answer

    return decorate
