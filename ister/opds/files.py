"""Downloads, covers and single pages."""

from django.http import HttpResponse

from ister.accounts.visibility import scope_of
from ister.catalog.kinds import ItemKind
from ister.catalog.queries.books import file_and_book
from ister.catalog.queries.items import find_item
from ister.catalog.queries.people import authors_of
from ister.catalog.queries.pictures import find_image
from ister.catalog.sources import source_of
from ister.errors import NotFoundError
from ister.opds import entries
from ister.opds.access import app_route
from ister.playback.reading import record_fetched_page
from ister.rest import UserRequest
from ister.streaming import book_pages
from ister.streaming.extract import Bounds
from ister.streaming.pictures import image_payload
from ister.streaming.responses import media_response

COVER = Bounds(1280, jpeg=True)
THUMBNAIL = Bounds(240, jpeg=True)


@app_route
def download(request: UserRequest, file_id: str, name: str) -> HttpResponse:
    """Send a book. The name in the address is only for apps that read no header."""
    scope = scope_of(request.user)
    file, book = file_and_book(scope, file_id)
    if book is None:
        raise NotFoundError("No such book.")
    series = find_item(scope, book.parent_id, ItemKind.SERIES)
    title, authors = entries.full_title(book, series), authors_of(scope, [book])[book.pk]
    payload = source_of(file).payload(entries.media_type(file))
    return media_response(payload, entries.file_name(title, authors, file), as_attachment=True)


@app_route
def cover(request: UserRequest, image_id: str, bounds: Bounds) -> HttpResponse:
    return media_response(image_payload(find_image(scope_of(request.user), image_id), bounds))


@app_route
def page(request: UserRequest, file_id: str, index: int) -> HttpResponse:
    file, book = file_and_book(scope_of(request.user), file_id)
    payload = book_pages.page_payload(file, index, None, jpeg=True)
    if book and request.method == "GET":
        record_fetched_page(request.user, book, file, index)
    return media_response(payload)
