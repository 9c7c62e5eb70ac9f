"""The content of books and comics."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path

from ister.accounts.models import User
from ister.accounts.visibility import visible_file, visible_items
from ister.api.rest import asked_width, content, inner_path, route
from ister.catalog.kinds import ItemKind
from ister.catalog.models import File
from ister.catalog.sources import source_of
from ister.errors import NotFoundError
from ister.streaming import book_pages

PAGE_WIDTHS = (240, 480)


def _volume(user: User, file_id: str) -> File:
    file = visible_file(user, file_id)
    if book_pages.reader_format(file) is None:
        raise NotFoundError("The file is not a book or a comic.")
    return file


@route()
def epub_resource(request: HttpRequest, user: User, file_id: str, entry: str) -> HttpResponse:
    name = inner_path(entry)
    return content(book_pages.entry_payload(_volume(user, file_id), name))


@route()
def manifest(request: HttpRequest, user: User, file_id: str) -> HttpResponse:
    file = _volume(user, file_id)
    book = visible_items(user).filter(links__file=file, kind=ItemKind.BOOK).first()
    body = {
        "mediaFileId": str(file.pk),
        "bookId": book and str(book.pk),
        "format": book_pages.reader_format(file),
        "pageCount": file.facts.page_count,
        "pages": book_pages.pages(file),
    }
    return JsonResponse(body)


@route()
def page(request: HttpRequest, user: User, file_id: str, index: int) -> HttpResponse:
    width = None
    if request.GET.get("width"):
        width = asked_width(request, PAGE_WIDTHS) or PAGE_WIDTHS[-1]
    return content(book_pages.page_payload(_volume(user, file_id), index, width))


@route()
def whole_file(request: HttpRequest, user: User, file_id: str) -> HttpResponse:
    file = _volume(user, file_id)
    return content(source_of(file).payload(), file.name)


urlpatterns = [
    path("epub/<file_id>/resource/<path:entry>", epub_resource),
    path("comic/<file_id>/manifest", manifest),
    path("comic/<file_id>/page/<int:index>", page),
    path("comic/<file_id>/file", whole_file),
]
