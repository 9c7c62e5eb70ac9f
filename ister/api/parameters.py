"""Checks of the parameters that several routes take."""

from collections.abc import Sequence

from django.http import HttpRequest

from ister.catalog.queries.items import parse_id
from ister.errors import IsterError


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
