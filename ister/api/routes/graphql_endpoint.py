"""/graphql, and GraphiQL for a browser that opens it."""

from pathlib import Path
from typing import Any

import msgspec
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.middleware.csrf import CsrfViewMiddleware
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from graphene_django.views import GraphQLView
from graphql import OperationType

from ister.accounts.authentication import bearer_user, session_user
from ister.accounts.models import User
from ister.api.engine.context import Context
from ister.api.engine.execution import RefusedError, Reply, execute, prepare
from ister.api.engine.limits import MAX_BODY_BYTES
from ister.errors import ForbiddenError, IsterError, UnauthorizedError
from ister.net.assets import Assets

_GRAPHIQL_ASSETS = Assets(Path(__file__).parents[1] / "static" / "graphiql")
_GRAPHIQL_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; font-src data:; "
    "img-src 'self' data:; frame-ancestors 'none'"
)


class _Request(msgspec.Struct, rename="camel"):
    query: str
    variables: dict[str, Any] | str | None = None  # In a URL, JSON as text.
    operation_name: str | None = None


class _HttpError(Exception):
    def __init__(self, status: int, error: IsterError) -> None:
        self.response = _response(RefusedError(error).reply, status)
        if status == 401:
            self.response["WWW-Authenticate"] = "Bearer"


class Endpoint(GraphQLView):
    """What GraphQL itself reports has status 200, as the player expects."""

    graphiql_template = "api/graphiql.html"

    def dispatch(self, request: HttpRequest) -> HttpResponse:
        if request.method not in ("GET", "POST"):
            return HttpResponseNotAllowed(["GET", "POST"])
        if request.method == "GET" and self.can_display_graphiql(request, {}):
            page = self.render_graphiql(request)
            page["Content-Security-Policy"] = _GRAPHIQL_POLICY
            return page
        try:
            asked = _read(request)
            context = Context(_caller(request), request)
            operation = prepare(context, *asked)
            if operation.type is OperationType.SUBSCRIPTION:
                raise _HttpError(400, IsterError("Subscribe over a websocket at this address."))
            if operation.type is OperationType.MUTATION and request.method == "GET":
                raise _HttpError(405, IsterError("Send a mutation with POST."))
            return _response(execute(context, operation))
        except _HttpError as error:
            return error.response
        except RefusedError as error:
            return _response(error.reply)


def _caller(request: HttpRequest) -> User | None:
    if request.META.get("HTTP_AUTHORIZATION", "").lower().startswith("bearer"):
        if (user := bearer_user(request)) is None:
            raise _HttpError(401, UnauthorizedError("The token is wrong or has expired."))
        return user
    user = session_user(request)
    csrf = CsrfViewMiddleware(lambda request: HttpResponse())
    if user is not None and csrf.process_view(request, _caller, (), {}) is not None:  # type: ignore[arg-type]
        raise _HttpError(403, ForbiddenError("With a session cookie, send the X-CSRFToken header."))
    return user


def _read(request: HttpRequest) -> tuple[str, dict[str, Any] | None, str | None]:
    if int(request.META.get("CONTENT_LENGTH") or 0) > MAX_BODY_BYTES:
        limit = f"{MAX_BODY_BYTES // 2**20} MiB"
        raise _HttpError(413, IsterError(f"The request passes the limit of {limit}."))
    try:
        if request.method == "GET":
            asked = msgspec.convert(request.GET.dict(), _Request)
        elif request.content_type == "application/graphql":
            asked = _Request(request.body.decode())
        else:
            asked = msgspec.json.decode(request.body, type=_Request)
        variables = asked.variables
        if isinstance(variables, str):
            variables = msgspec.json.decode(variables or "null", type=dict[str, Any] | None)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        reason = f'Send UTF-8 JSON with a "query" and, if needed, "variables": {error}.'
        raise _HttpError(400, IsterError(reason)) from error
    return asked.query, variables, asked.operation_name or None


def _response(reply: Reply, status: int = 200) -> HttpResponse:
    body = msgspec.json.encode(reply)
    return HttpResponse(body, "application/json", status, headers={"Cache-Control": "no-store"})


urlpatterns = [
    path("graphql", csrf_exempt(Endpoint.as_view(graphiql=True))),
    path("graphiql/<name>", _GRAPHIQL_ASSETS.serve),
]
