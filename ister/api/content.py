"""What the routes that send media share: safe headers, and checks of their parameters."""

from collections.abc import Sequence

from django.http import HttpRequest
from django.utils.http import content_disposition_header

from ister.catalog.queries.items import parse_id
from ister.errors import IsterError
from ister.net.payload import Payload
from ister.net.responses import PayloadResponse
from ister.storage.names import legible

# No scripts, no forms, an origin of its own, and nothing fetched from another server.
_CONTENT_POLICY = (
    "sandbox; default-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; script-src 'none'"
)


def content(
    payload: Payload, file_name: str | None = None, *, as_attachment: bool = False
) -> PayloadResponse:
    """Answer with media, under headers that keep a browser from running scripts in it."""
    headers = {
        "Content-Security-Policy": _CONTENT_POLICY,
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "private, no-cache",
    }
    if file_name is not None:
        printable = "".join(filter(str.isprintable, legible(file_name)))
        headers["Content-Disposition"] = (
            content_disposition_header(as_attachment, printable) or "inline"
        )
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
    """Return a client's path inside a book or a game, or refuse one that leads outside."""
    if "\0" in path or path.startswith("/") or ".." in path.replace("\\", "/").split("/"):
        raise IsterError('The path must be relative, without "..".')
    return path
