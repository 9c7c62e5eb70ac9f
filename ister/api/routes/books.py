"""What a reader calls: the content of books and comics, and the user's place in them."""

from typing import Any, cast

import msgspec
from django.http import HttpResponse
from django.urls import path
from rest_framework.response import Response

from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_file
from ister.api.parameters import asked_width, inner_path
from ister.catalog.kinds import ItemKind
from ister.catalog.models import File, WatchStatus
from ister.catalog.queries.items import get_item
from ister.catalog.queries.stretches import files_of, items_in
from ister.catalog.sources import source_of
from ister.errors import IsterError, NotFoundError
from ister.instants import instant
from ister.media.formats import Medium
from ister.playback import reading
from ister.rest import BearerToken, JsonParser, StreamToken, UserRequest, route
from ister.streaming import book_pages
from ister.streaming.responses import media_response

PAGE_WIDTHS = (240, 480)
MAX_BODY_BYTES = 64 * 1024


def _book_file(user: User, file_id: str) -> File:
    file = visible_file(user, file_id)
    if book_pages.reader_format(file) is None:
        raise NotFoundError("The file is not a book or a comic.")
    return file


@route()
def epub_resource(request: UserRequest, file_id: str, entry: str) -> HttpResponse:
    name = inner_path(entry)
    return media_response(book_pages.entry_payload(_book_file(request.user, file_id), name))


@route()
def epub_sizes(request: UserRequest, file_id: str) -> HttpResponse:
    return media_response(book_pages.entry_sizes_payload(_book_file(request.user, file_id)))


@route()
def manifest(request: UserRequest, file_id: str) -> HttpResponse:
    file = _book_file(request.user, file_id)
    items = items_in(scope_of(request.user), [file.pk])[file.pk]
    body = {
        "mediaFileId": str(file.pk),
        "bookId": next((str(item.pk) for item in items if item.kind == ItemKind.BOOK), None),
        "format": book_pages.reader_format(file),
        "pageCount": file.facts.page_count,
        "pages": book_pages.pages(file),
    }
    return Response(body)


@route()
def page(request: UserRequest, file_id: str, index: int) -> HttpResponse:
    width = None
    if request.GET.get("width"):
        width = asked_width(request, PAGE_WIDTHS) or PAGE_WIDTHS[-1]
    return media_response(book_pages.page_payload(_book_file(request.user, file_id), index, width))


@route()
def whole_file(request: UserRequest, file_id: str) -> HttpResponse:
    file = _book_file(request.user, file_id)
    return media_response(source_of(file).payload(), file.name)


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


urlpatterns = [
    path("epub/<file_id>/resource/<path:entry>", epub_resource),
    path("epub/<file_id>/sizes", epub_sizes),
    path("comic/<file_id>/manifest", manifest),
    path("comic/<file_id>/page/<int:index>", page),
    path("comic/<file_id>/file", whole_file),
    path("reading-progress", reading_progress),
    path("book-progress", book_progress),
]
