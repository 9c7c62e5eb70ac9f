"""The content of books and comics."""

from django.http import HttpResponse
from django.urls import path
from rest_framework.response import Response

from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_file
from ister.api.content import asked_width, content, inner_path
from ister.catalog.kinds import ItemKind
from ister.catalog.models import File
from ister.catalog.queries.stretches import items_in
from ister.catalog.sources import source_of
from ister.errors import NotFoundError
from ister.rest import UserRequest, route
from ister.streaming import book_pages

PAGE_WIDTHS = (240, 480)


def _volume(user: User, file_id: str) -> File:
    file = visible_file(user, file_id)
    if book_pages.reader_format(file) is None:
        raise NotFoundError("The file is not a book or a comic.")
    return file


@route()
def epub_resource(request: UserRequest, file_id: str, entry: str) -> HttpResponse:
    name = inner_path(entry)
    return content(book_pages.entry_payload(_volume(request.user, file_id), name))


@route()
def manifest(request: UserRequest, file_id: str) -> HttpResponse:
    file = _volume(request.user, file_id)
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
    return content(book_pages.page_payload(_volume(request.user, file_id), index, width))


@route()
def whole_file(request: UserRequest, file_id: str) -> HttpResponse:
    file = _volume(request.user, file_id)
    return content(source_of(file).payload(), file.name)


urlpatterns = [
    path("epub/<file_id>/resource/<path:entry>", epub_resource),
    path("comic/<file_id>/manifest", manifest),
    path("comic/<file_id>/page/<int:index>", page),
    path("comic/<file_id>/file", whole_file),
]
