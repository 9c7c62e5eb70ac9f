"""A reader's place in a book. The routes take a stream token, which is all that a reader has."""

from typing import Any, cast

import msgspec
from django.http import HttpResponse
from django.urls import path
from rest_framework.response import Response

from ister.accounts.visibility import scope_of
from ister.api.instants import instant
from ister.catalog.kinds import ItemKind
from ister.catalog.models import WatchStatus
from ister.catalog.queries.items import get_item
from ister.catalog.queries.stretches import files_of
from ister.errors import IsterError
from ister.media.formats import Medium
from ister.playback import reading
from ister.rest import (
    BearerToken,
    JsonParser,
    StreamToken,
    UserRequest,
    route,
)

MAX_BODY_BYTES = 64 * 1024


class _Report(msgspec.Struct, rename="camel"):
    book_id: str | int
    location: str
    progress: float
    reading_location_media_file_id: str | int | None = None
    chapter_id: str | int | None = None
    position_in_milliseconds: int | None = None


class _ReportParser(JsonParser):
    decoder = msgspec.json.Decoder(_Report, strict=False)
    max_bytes = MAX_BODY_BYTES
    too_large = f"The request passes the limit of {MAX_BODY_BYTES // 1024} KiB."
    invalid = "Send JSON with bookId, location and progress"


@route("POST", authentication_classes=[BearerToken, StreamToken], parser_classes=[_ReportParser])
def reading_progress(request: UserRequest) -> HttpResponse:
    # Another site can make a browser post a form with the token's cookie, but not JSON.
    is_bearer = isinstance(request.successful_authenticator, BearerToken)
    is_json = request._request.content_type == "application/json"
    if not (is_bearer or request.GET.get("token") or is_json):
        raise IsterError("With a cookie, send Content-Type: application/json.")
    report = cast(_Report, request.data)
    status = reading.record_reading(
        request.user,
        report.book_id,
        report.location,
        report.progress,
        file_id=report.reading_location_media_file_id,
        chapter_id=report.chapter_id,
        chapter_offset_ms=report.position_in_milliseconds,
    )
    stored = {"location": status.reading_location, "progress": status.reading_progress}
    return Response({"bookId": str(status.item_id), **stored, "finished": status.watched})


@route()
def book_progress(request: UserRequest) -> HttpResponse:
    if not request.GET.get("bookId"):
        raise IsterError("Give a bookId.")
    scope = scope_of(request.user)
    book = get_item(scope, request.GET["bookId"], ItemKind.BOOK)
    place = reading.place_in(request.user, book)
    body = {
        "bookId": str(book.pk),
        "reading": place.reading and _reading(place.reading),
        "chapters": [_chapter(chapter) for chapter in place.chapters],
        "epubFiles": [
            {"id": str(file.pk), "mediaOverlays": bool(file.facts.media_overlays)}
            for file in files_of(scope, [book.pk])[book.pk]
            if file.medium == Medium.DOCUMENT
        ],
    }
    return Response(body, headers={"Cache-Control": "no-store"})


def _reading(status: WatchStatus) -> dict[str, Any]:
    return {
        "location": status.reading_location,
        "mediaFileId": status.file_id and str(status.file_id),
        "progress": status.reading_progress,
        "updatedAt": instant(status.updated_at),
    }


def _chapter(chapter: reading.ChapterPlace) -> dict[str, Any]:
    return {
        "id": str(chapter.id),
        "number": chapter.number,
        "durationInMilliseconds": chapter.stretch.length_ms or None,
        "progressInMilliseconds": chapter.offset_ms,
        "watched": chapter.watched,
        "updatedAt": chapter.status and instant(chapter.status.updated_at),
    }


urlpatterns = [path("reading-progress", reading_progress), path("book-progress", book_progress)]
