"""The OpenAPI description. Its schemas are generated from the msgspec messages."""

import re
from functools import cache
from typing import Any

import msgspec
from rest_framework.request import Request
from rest_framework.response import Response

from ister import __version__
from upload.messages import Ack, Problem, Resumption, UploadPlan
from upload.routes import PREFIX, ROUTES, Route, upload_route

_REFUSALS = {
    400: "An empty or oversized plan, nothing to send, a bad parent or root, a podcast directory, "
    "or a chunk or batch out of bounds",
    401: "No valid token",
    403: "Not an admin, or a cookie without the X-CSRFToken header",
    404: "An unknown id",
    409: "As an Ack: continue at receivedBytes. As a problem: a read-only directory, a target "
    "that was just claimed, or a closed session or file",
    411: "No Content-Length",
    421: "This node cannot write there: use the directory's nodeUrl",
    429: "Too many sessions or chunks, or the file is being written. See Retry-After",
    503: "Uploads are switched off, or the storage has failed",
    507: "Not enough space",
}
_QUERIES = {
    "libraryId": {"required": False, "schema": {"type": "string"}},
    "turn": {"required": False, "schema": {"type": "integer", "minimum": 0}},
    "files": {"required": True, "schema": {"type": "string", "pattern": "^[0-9]+(,[0-9]+)*$"}},
    "offset": {"required": True, "schema": {"type": "integer", "minimum": 0}},
}
_IDS = {"session": "$response.body#/sessionId", "file": "$response.body#/files/0/fileId"}


@upload_route()
def description(request: Request) -> Response:
    return Response(describe())


@cache
def describe() -> dict[str, Any]:
    types = [UploadPlan, Resumption, Problem, *(route.answer for route in ROUTES)]
    references, components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    schemas = dict(zip(types, references, strict=True))
    return {
        "openapi": "3.1.0",
        "info": {"title": "Ister upload", "version": __version__},
        "security": [{"token": []}],
        "paths": {
            f"/{PREFIX}/{route.path}".replace("<", "{").replace(">", "}"): {
                "get" if hasattr(route.view.cls, "get") else "post": _operation(route, schemas)
            }
            for route in ROUTES
        },
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: Route, schemas: dict[Any, Any]) -> dict[str, Any]:
    def as_json(message: Any) -> dict[str, Any]:
        return {"application/json": {"schema": schemas[message]}}

    responses: dict[str, Any] = {"200": {"description": "Done", "content": as_json(route.answer)}}
    if route.name == "start":
        responses["200"]["links"] = {
            other.name: {"operationId": other.name, "parameters": ids}
            for other in ROUTES
            if (ids := {name: _IDS[name] for name in _path_parameters(other)})
        }
    for status in sorted((401, 403, 503, *route.refusals)):
        content = {"application/problem+json": {"schema": schemas[Problem]}}
        content |= as_json(Ack) if (status, route.answer) == (409, Ack) else {}
        responses[str(status)] = {"description": _REFUSALS[status], "content": content}
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in _path_parameters(route)
    ]
    parameters += [{"name": name, "in": "query", **_QUERIES[name]} for name in route.queries]
    operation: dict[str, Any] = {
        "operationId": route.name,
        "summary": route.view.__doc__,
        "parameters": parameters,
        "responses": responses,
    }
    if route.body:
        raw = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
        body = raw if route.body is bytes else as_json(route.body)
        operation["requestBody"] = {"required": True, "content": body}
    return operation


def _path_parameters(route: Route) -> list[str]:
    return re.findall("<(.+?)>", route.path)
