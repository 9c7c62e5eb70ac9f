"""The routes of uploads. A view's docstring is its text in the description."""

from rest_framework.request import Request
from rest_framework.response import Response

from ister.accounts.visibility import parse_id
from ister.errors import IsterError
from upload import destinations, preview, sessions, transfer
from upload.api.base import UploadView, body_length, read_plan


class Directories(UploadView):
    """List the directories of all libraries but podcasts."""

    def get(self, request: Request) -> Response:
        own_url = f"{request.scheme}://{request.get_host()}"
        library_id = request.query_params.get("libraryId")
        return Response(destinations.list_destinations(own_url, library_id))


class Previews(UploadView):
    """Say what would become of each file. Changes nothing."""

    def post(self, request: Request) -> Response:
        return Response(preview.preview(read_plan(request)))


class Sessions(UploadView):
    """Preview the plan again, and start a session for the files that it would send."""

    def post(self, request: Request) -> Response:
        return Response(sessions.start(read_plan(request)))


class OneSession(UploadView):
    """Show how far each file is, for resuming."""

    def get(self, request: Request, session: str) -> Response:
        return Response(sessions.show(session))


class Chunk(UploadView):
    """Store the body at an offset of the file. Sending stored bytes again does no harm."""

    def post(self, request: Request, session: str, file: str) -> Response:
        length, text = body_length(request), request.query_params.get("offset", "")
        if not (offset := parse_id(text)) and set(text) != {"0"}:
            raise IsterError("offset must be a whole number of bytes, from 0.")
        read = request._request.read
        return Response(transfer.receive_chunk(session, file, offset, length, read))


class Complete(UploadView):
    """Put the file in its place. Repeatable. The last file completes the session."""

    def post(self, request: Request, session: str, file: str) -> Response:
        return Response(transfer.complete(session, file))


class Abort(UploadView):
    """End the session. Completed files stay, and open ones fail."""

    def post(self, request: Request, session: str) -> Response:
        return Response(sessions.abort(session))
