"""/graphql, and GraphiQL for a browser that opens it."""

from pathlib import Path

import msgspec
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from graphene_django.views import GraphQLView
from graphql import OperationType

from ister.api.engine.context import Context
from ister.api.engine.execution import GraphQLRequest, QueryRefusedError, Reply, execute, prepare
from ister.api.engine.limits import MAX_BODY_BYTES
from ister.errors import IsterError
from ister.net.assets import Assets
from ister.rest import BearerToken, HttpError, SessionCookie

_GRAPHIQL_ASSETS = Assets(Path(__file__).parents[1] / "static" / "graphiql")
_GRAPHIQL_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; font-src data:; "
    "img-src 'self' data:; frame-ancestors 'none'"
)


class GraphQLEndpoint(GraphQLView):
    """Answers GraphQL's own errors with status 200, as the player expects.

    The inherited `dispatch` would set a CSRF cookie on every reply, and read bodies without limits.
    """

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
            signed_in = BearerToken().authenticate(request) or SessionCookie().authenticate(request)
            context = Context(signed_in[0] if signed_in else None, request)
            operation = prepare(context, asked)
            if operation.type is OperationType.SUBSCRIPTION:
                raise IsterError("Subscribe over a websocket at this address.")
            if operation.type is OperationType.MUTATION and request.method == "GET":
                raise HttpError(405, "Send a mutation with POST.")
            return _response(execute(context, operation))
        except IsterError as error:
            return _response(QueryRefusedError(error).reply, error.http_status)
        except QueryRefusedError as error:
            return _response(error.reply)


def _read(request: HttpRequest) -> GraphQLRequest:
    if int(request.META.get("CONTENT_LENGTH") or 0) > MAX_BODY_BYTES:
        raise HttpError(413, f"The request passes the limit of {MAX_BODY_BYTES // 2**20} MiB.")
    try:
        if request.method == "GET":
            return msgspec.convert(request.GET.dict(), GraphQLRequest)
        if request.content_type == "application/graphql":
            return GraphQLRequest(request.body.decode())
        return msgspec.json.decode(request.body, type=GraphQLRequest)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        reason = f'Send UTF-8 JSON with a "query" and, if needed, "variables": {error}.'
        raise IsterError(reason) from error


def _response(reply: Reply, status: int = 200) -> HttpResponse:
    headers = {"Cache-Control": "no-store"}
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    return HttpResponse(msgspec.json.encode(reply), "application/json", status, headers=headers)


urlpatterns = [
    path("graphql", csrf_exempt(GraphQLEndpoint.as_view(graphiql=True))),
    path("graphiql/<name>", _GRAPHIQL_ASSETS.serve),
]
