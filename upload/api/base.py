"""What the upload's routes share: who may call, and how bodies and refusals look."""

from typing import Any

import msgspec
from django.http import HttpResponse, QueryDict
from rest_framework import exceptions
from rest_framework.authentication import SessionAuthentication
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ister.accounts.authentication import bearer_user, session_user
from ister.accounts.models import User
from ister.accounts.visibility import parse_id
from ister.errors import ForbiddenError, IsterError, UnauthorizedError
from ister.net.responses import problem
from upload import errors
from upload.destinations import limits
from upload.messages import Plan

MAX_PLAN_BYTES = 64 * 1024 * 1024
RETRY_AFTER_S = 2


class _TokenOrCookie(SessionAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        plain = request._request
        if "HTTP_AUTHORIZATION" in plain.META:
            user = bearer_user(plain)
        elif user := session_user(plain):
            # Only the header counts: looking for a form field would read the body.
            plain.POST = QueryDict()
            self.enforce_csrf(plain)  # type: ignore[arg-type]
        return (user, None) if user else None


class _JsonRenderer(BaseRenderer):
    media_type = "application/json"
    charset = None

    def render(self, data: Any, *args: Any, **kwargs: Any) -> bytes:
        return msgspec.json.encode(data)


class _AlwaysJson(BaseContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class UploadView(APIView):
    """Bodies are msgspec's work: serializers would take most of a large preview's time."""

    authentication_classes = [_TokenOrCookie]
    renderer_classes = [_JsonRenderer]
    content_negotiation_class = _AlwaysJson
    parser_classes: list[Any] = []
    metadata_class = None

    def check_permissions(self, request: Request) -> None:
        if not isinstance(request.user, User):
            raise UnauthorizedError("Sign in, or send a valid token.")
        if not request.user.is_admin:
            raise ForbiddenError("Only admins may upload.")
        if not limits().upload_enabled:
            raise errors.UnavailableError("Uploads are switched off by ISTER_UPLOAD_ENABLED.")

    def handle_exception(self, error: Exception) -> Any:
        if isinstance(error, errors.OutOfStepError):
            return Response(error.ack, error.http_status)
        if isinstance(error, exceptions.APIException):
            return problem(error.status_code, str(error.detail))
        if not isinstance(error, IsterError):
            raise error
        response: HttpResponse = problem(error.http_status, str(error))
        if isinstance(error, errors.BusyError):
            response["Retry-After"] = RETRY_AFTER_S
        return response


def body_length(request: Request) -> int:
    if not (declared := request.META.get("CONTENT_LENGTH")):
        raise errors.LengthRequiredError("Send the body with a Content-Length.")
    return parse_id(declared)


def read_plan(request: Request) -> Plan:
    if body_length(request) > MAX_PLAN_BYTES:
        raise IsterError(f"A plan may have {MAX_PLAN_BYTES // 2**20} MiB. Upload it in parts.")
    try:
        return msgspec.json.decode(request._request.read(), type=Plan)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise IsterError(f"The body is no plan: {error}.") from error
    except OSError as error:
        raise IsterError("The plan broke off. Send it again.") from error
