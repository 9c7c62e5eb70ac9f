"""REST framework as all routes use it: who may call, and how bodies and errors look.

JSON is read and written by msgspec. Serializers would take most of a large reply's time.
"""

from collections.abc import Callable
from typing import Any

import msgspec
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from rest_framework import authentication, exceptions, permissions
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ister.accounts.authentication import bearer_user, session_user, signed_in
from ister.accounts.models import User
from ister.accounts.tokens import user_of_stream_token
from ister.catalog.queries.items import parse_id
from ister.errors import ForbiddenError, IsterError, NotFoundError, UnauthorizedError
from ister.media.facts import UnreadableError
from ister.net.responses import problem
from ister.storage.base import describe
from ister.streaming.hls.tasks import NotReadyError

STREAM_TOKEN_COOKIE = "IsterStreamToken"
RETRY_AFTER_S = 2
View = Callable[..., HttpResponseBase]


class HttpError(IsterError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.http_status = status


class UserRequest(Request):
    """For annotations: a request that has passed `IsUser`."""

    user: User


class BearerToken(authentication.BaseAuthentication):
    def authenticate(self, request: HttpRequest) -> tuple[User, None] | None:
        if not request.META.get("HTTP_AUTHORIZATION", "").lower().startswith("bearer"):
            return None
        return _accepted(bearer_user(request))


class StreamToken(authentication.BaseAuthentication):
    """For routes that players give to a decoder, which cannot set a header."""

    def authenticate(self, request: Request) -> tuple[User, None] | None:
        token = request.GET.get("token") or request.COOKIES.get(STREAM_TOKEN_COOKIE)
        return _accepted(signed_in(user_of_stream_token(token))) if token else None


class SessionCookie(authentication.SessionAuthentication):
    def authenticate(self, request: HttpRequest) -> tuple[User, None] | None:
        plain = request._request if isinstance(request, Request) else request
        if (user := session_user(plain)) is None:
            return None
        if request.method not in permissions.SAFE_METHODS:
            # Only the header counts: looking for a form field would read the body.
            plain.POST = QueryDict()
            try:
                self.enforce_csrf(plain)  # type: ignore[arg-type]
            except exceptions.PermissionDenied:
                raise ForbiddenError(
                    "With a session cookie, send the X-CSRFToken header."
                ) from None
        return user, None


def _accepted(user: User | None) -> tuple[User, None]:
    """Refuse a bad token outright, so that a cookie cannot take its place."""
    if user is None:
        raise UnauthorizedError("The token is wrong or has expired.")
    return user, None


class IsUser(permissions.BasePermission):
    def has_permission(self, request: Request, view: APIView) -> bool:
        if not isinstance(request.user, User):
            raise UnauthorizedError("Sign in, or send a valid token.")
        return True


class IsAdmin(IsUser):
    message = "Only an admin may do this."

    def has_permission(self, request: Any, view: APIView) -> bool:
        return super().has_permission(request, view) and request.user.is_admin


class JsonParser(BaseParser):
    """Reads one kind of message, whatever content type the client names."""

    decoder: msgspec.json.Decoder[Any]
    max_bytes: int
    too_large: str
    invalid: str

    def parse(self, stream: Any, media_type: Any = None, parser_context: Any = None) -> Any:
        if body_length(stream) > self.max_bytes:
            raise IsterError(self.too_large)
        try:
            return self.decoder.decode(stream.read())
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise IsterError(f"{self.invalid}: {error}.") from error
        except OSError as error:
            raise IsterError("The body broke off. Send it again.") from error


def body_length(request: HttpRequest) -> int:
    if not (declared := request.META.get("CONTENT_LENGTH")):
        raise HttpError(411, "Send the body with a Content-Length.")
    return parse_id(declared)


class _JsonRenderer(BaseRenderer):
    media_type = "application/json"
    charset = None

    def render(self, data: Any, *args: Any, **kwargs: Any) -> bytes:
        return msgspec.json.encode(data)


class _NoNegotiation(BaseContentNegotiation):
    """Each route has one format, and players send any Accept header."""

    def select_parser(self, request: Request, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


def refusal_of(error: Exception, action: str = "read") -> IsterError | None:
    """Return what to tell a client of an error, or None if it is a bug."""
    match error:
        case IsterError():
            return error
        case UnreadableError():
            return HttpError(422, str(error))
        case NotReadyError():
            return HttpError(503, str(error))
        case FileNotFoundError() | NotADirectoryError():
            return NotFoundError("The file is no longer there.")
        case OSError():
            return HttpError(503, f"The file cannot be {action} now: {describe(error)}.")
    return None


def handle_error(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    """Return the error as `application/problem+json`, or None if it is a bug."""
    if isinstance(error, exceptions.APIException):
        return problem(error.status_code, str(error.detail))
    action = "stored" if context["request"].method == "POST" else "read"
    if (refusal := refusal_of(error, action)) is None:
        return None
    response = problem(refusal.http_status, str(refusal))
    if refusal.http_status == 429 or isinstance(error, NotReadyError):
        response["Retry-After"] = RETRY_AFTER_S
    return response


class _RouteView(APIView):
    authentication_classes = [BearerToken, StreamToken, SessionCookie]
    permission_classes = [IsUser]
    parser_classes: list[Any] = []
    renderer_classes = [_JsonRenderer]
    content_negotiation_class = _NoNegotiation

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if self.parser_classes and not body_length(request):  # REST framework would give {}.
            raise IsterError("The body is empty. Send JSON.")

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response = super().dispatch(request, *args, **kwargs)
        # Break the reference cycles, which would keep each reply until a rare collection.
        if isinstance(response, Response):
            response.render().renderer_context.clear()
        self.request.parser_context = {}
        vars(self).clear()
        return response


def route(*methods: str, **policies: Any) -> Callable[[View], View]:
    """Make `view(request, **path)` a route, by default for GET and HEAD and for any user.

    `policies` are attributes of an APIView, such as `permission_classes`.
    """
    names = [method.lower() for method in methods or ("GET", "HEAD")]

    def decorate(view: View) -> View:
        handlers = dict.fromkeys(names, staticmethod(view))
        own: Any = type(view.__name__, (_RouteView,), {**handlers, "__doc__": view.__doc__})
        return own.as_view(http_method_names=names, **policies)

    return decorate
