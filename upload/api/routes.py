"""The table that both the URLs and the OpenAPI description are made from."""

from dataclasses import dataclass
from typing import Any

from upload.api import views
from upload.api.base import UploadView
from upload.messages import Ack, Destination, Plan, Preview, Session

PREFIX = "library-upload"


@dataclass(frozen=True, slots=True)
class Route:
    name: str
    path: str
    view: type[UploadView]
    answer: Any
    refusals: tuple[int, ...] = ()
    body: type | None = None
    query: str | None = None


_SESSION = "sessions/<session>"
_FILE = f"{_SESSION}/files/<file>"
_WRITING = (404, 409, 421, 429, 507)
ROUTES = (
    Route("directories", "directories", views.Directories, list[Destination], query="libraryId"),
    Route("preview", "preview", views.Previews, Preview, (400, 404, 409, 411), Plan),
    Route("start", "sessions", views.Sessions, Session, (400, 411, *_WRITING), Plan),
    Route("session", _SESSION, views.OneSession, Session, (404,)),
    Route("chunk", f"{_FILE}/chunk", views.Chunk, Ack, (400, 411, *_WRITING), bytes, "offset"),
    Route("complete", f"{_FILE}/complete", views.Complete, Ack, _WRITING),
    Route("abort", f"{_SESSION}/abort", views.Abort, Session, (404, 421)),
)
