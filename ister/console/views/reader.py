"""Reading books, comics and PDFs in the page."""

from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.kinds import ItemKind
from ister.catalog.models import File, Item
from ister.catalog.queries.books import file_and_book
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import files_of
from ister.console.pages import page, show
from ister.errors import IsterError, NotFoundError
from ister.playback import preferences, reading
from ister.streaming.book_pages import reader_format


@page(admin=False)
def read(request: HttpRequest, user: User, file_id: str) -> HttpResponse:
    scope = scope_of(user)
    file, book = _file_and_book(scope, file_id)
    series = book.parent if book else None
    following = reading.next_volume(scope, book) if book else None
    return show(
        request,
        "read",
        file=file,
        item=book,
        series=series,
        library=book and book.library,
        is_text=reader_format(file) == "EPUB",
        direction=reading.directions_of(user, [series])[series.pk] if series else "",
        following=following,
        following_file=following and _file_like(scope, following, file),
    )


@page("GET", "POST", admin=False)
def place(request: HttpRequest, user: User, file_id: str) -> HttpResponse:
    """Give the user's place in a file. A post moves it first, unless it has moved elsewhere."""
    file, book = _file_and_book(scope_of(user), file_id)
    if book is None:
        raise NotFoundError("The file belongs to no book, so no place is kept.")
    is_saved = request.method == "POST" and _save(request, user, book, file)
    return JsonResponse({"saved": is_saved, **_described(reading.place_in(user, book), file)})


@page("POST", admin=False)
def direction(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    if (chosen := request.POST.get("direction")) not in ("ltr", "rtl"):
        raise IsterError("The direction must be ltr or rtl.")
    preferences.set_item_preference(user, ItemKind.SERIES, item_id, chosen)
    return HttpResponse(status=204)


def _file_and_book(scope: Scope, file_id: str) -> tuple[File, Item | None]:
    file, book = file_and_book(scope, file_id)
    if reader_format(file) is None:
        raise NotFoundError("Only EPUBs, comics and PDFs open here. Download it instead.")
    return file, book


def _file_like(scope: Scope, book: Item, current: File) -> File | None:
    """Return a file of the book that opens here, if possible in the format being read."""
    files = filter(reader_format, files_of(scope, [book.pk])[book.pk])
    return min(files, key=lambda file: reader_format(file) != reader_format(current), default=None)


def _save(request: HttpRequest, user: User, book: Item, file: File) -> bool:
    try:
        location, progress = request.POST["location"], float(request.POST["progress"])
    except (KeyError, ValueError):
        raise IsterError("Send a location, and a progress from 0 to 1.") from None
    known = request.POST.getlist("replaces")
    try:
        reading.record_reading(user, book.pk, location, progress, file_id=file.pk, replaces=known)
    except reading.MovedOnError:
        return False
    return True


def _described(found: reading.Place, file: File) -> dict[str, Any]:
    return {
        "stored": (found.reading and found.reading.reading_location) or "",
        "location": found.location_in(file),
        "fraction": found.fraction,
        "page": found.page_in(file) or 0,
    }


urlpatterns = [
    path("files/<file_id>/read", read, name="read"),
    path("files/<file_id>/place", place, name="reading-place"),
    path("items/<item_id>/direction", direction, name="reading-direction"),
]
