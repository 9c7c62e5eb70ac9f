"""The routes under /library-upload. A view's docstring is its text in the OpenAPI description."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import msgspec
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ister import rest
from ister.catalog.queries.items import parse_id
from ister.errors import IsterError
from upload import destinations, errors, preview, sessions, transfer
from upload.messages import Ack, Destination, Preview, Resumption, SessionReport, UploadPlan

PREFIX = "library-upload"
MAX_PLAN_BYTES = 64 * 1024 * 1024
_SESSION = "sessions/<session>"
_FILE = f"{_SESSION}/files/<file>"
_WRITING = (404, 409, 421, 429, 507)
_SENDING = (400, 411, *_WRITING)


class _UploadsAreOn(BasePermission):
    def has_permission(self, request: Request, view: APIView) -> bool:
        if not destinations.limits().upload_enabled:
            raise errors.UnavailableError("Uploads are switched off in the settings.")
        return True


class _PlanParser(rest.JsonParser):
    decoder: msgspec.json.Decoder[Any] = msgspec.json.Decoder(UploadPlan)
    max_bytes = MAX_PLAN_BYTES
    too_large = f"A plan may have {MAX_PLAN_BYTES // 2**20} MiB. Upload it in parts."
    invalid = "The body is no plan"


class _ResumptionParser(_PlanParser):
    decoder: msgspec.json.Decoder[Any] = msgspec.json.Decoder(Resumption)
    invalid = "The body is no list of files to restart"


upload_route = partial(
    rest.route,
    authentication_classes=[rest.BearerToken, rest.SessionCookie],
    permission_classes=[rest.IsAdmin, _UploadsAreOn],
)


@upload_route()
def _directories(request: Request) -> Response:
    """List the directories of all libraries but podcasts."""
    own_url = f"{request.scheme}://{request.get_host()}"
    return Response(destinations.list_destinations(own_url, request.GET.get("libraryId")))


@upload_route("POST", parser_classes=[_PlanParser])
def _preview(request: Request) -> Response:
    """Say what would become of each file. Changes nothing."""
    return Response(preview.preview(cast(UploadPlan, request.data)))


@upload_route("POST", parser_classes=[_PlanParser])
def _start(request: Request) -> Response:
    """Preview the plan again, and start a session for the files that it would send."""
    return Response(sessions.start(cast(UploadPlan, request.data)))


@upload_route()
def _session(request: Request, session: str) -> Response:
    """Show how far each file is, for resuming."""
    return Response(sessions.show(session))


@upload_route("POST")
def _chunk(request: Request, session: str, file: str) -> Response:
    """Store the body at an offset of the file. Sending stored bytes again does no harm."""
    length, text = rest.body_length(request), request.GET.get("offset", "")
    if not (offset := parse_id(text)) and set(text) != {"0"}:
        raise IsterError("offset must be a whole number of bytes, from 0.")
    return _acknowledge(
        transfer.receive_chunk, session, file, offset, length, request.read, _turn(request)
    )


@upload_route("POST")
def _complete(request: Request, session: str, file: str) -> Response:
    """Put the file in its place. Repeatable. The last file completes the session."""
    return _acknowledge(transfer.complete, session, file, _turn(request))


@upload_route("POST")
def _batch(request: Request, session: str) -> Response:
    """Store and complete small files, whose bytes follow each other. Send open ones again alone."""
    file_ids, length = request.GET.get("files", "").split(","), rest.body_length(request)
    return Response(transfer.receive_batch(session, file_ids, length, request.read, _turn(request)))


@upload_route("POST")
def _abort(request: Request, session: str) -> Response:
    """End the session. Completed files stay, and open ones fail."""
    return Response(sessions.abort(session))


@upload_route("POST", parser_classes=[_ResumptionParser])
def _resume(request: Request, session: str) -> Response:
    """Take the session over, after comparing each file's `stored` ranges with your own bytes."""
    return Response(transfer.resume(session, cast(Resumption, request.data).restart_file_ids))


def _turn(request: Request) -> int | None:
    return parse_id(request.GET["turn"]) if "turn" in request.GET else None


def _acknowledge(step: Callable[..., Ack], *arguments: object) -> Response:
    try:
        return Response(step(*arguments))
    except errors.OutOfStepError as error:
        return Response(error.ack, error.http_status)


@dataclass(frozen=True, slots=True)
class Route:
    name: str
    path: str
    view: Any
    answer: Any
    refusals: tuple[int, ...] = ()
    body: type | None = None
    queries: tuple[str, ...] = ()


ROUTES = (
    Route("directories", "directories", _directories, list[Destination], queries=("libraryId",)),
    Route("preview", "preview", _preview, Preview, (400, 404, 409, 411), UploadPlan),
    Route("start", "sessions", _start, SessionReport, _SENDING, UploadPlan),
    Route("session", _SESSION, _session, SessionReport, (404,)),
    Route("chunk", f"{_FILE}/chunk", _chunk, Ack, _SENDING, bytes, ("offset", "turn")),
    Route("complete", f"{_FILE}/complete", _complete, Ack, _WRITING, queries=("turn",)),
    Route("batch", f"{_SESSION}/batch", _batch, list[Ack], _SENDING, bytes, ("files", "turn")),
    Route("resume", f"{_SESSION}/resume", _resume, SessionReport, (400, 404, 421, 429), Resumption),
    Route("abort", f"{_SESSION}/abort", _abort, SessionReport, (404, 421)),
)
