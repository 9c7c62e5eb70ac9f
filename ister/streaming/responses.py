"""The reply in which every web interface sends media."""

from django.utils.http import content_disposition_header

from ister.net.payload import Payload
from ister.net.responses import PayloadResponse
from ister.storage.names import legible

# No scripts, no forms, an origin of its own, and nothing fetched from another server.
_CONTENT_POLICY = (
    "sandbox; default-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; script-src 'none'"
)


def media_response(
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
