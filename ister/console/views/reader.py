"""Paging through a comic or a PDF."""

from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts.models import User
from ister.accounts.visibility import parse_id, visible_file, visible_items
from ister.console.pages import page, show
from ister.errors import NotFoundError
from ister.streaming.book_pages import reader_format


@page(admin=False)
def read(request: HttpRequest, user: User, file_id: str) -> HttpResponse:
    file = visible_file(user, file_id)
    count = file.facts.page_count
    if not count or reader_format(file) not in ("CBZ", "PDF"):
        raise NotFoundError("Only comics and PDFs open here. Download it, or use the player.")
    item = visible_items(user).filter(links__file=file).select_related("parent", "library").first()
    series = item.parent if item else None
    number = min(max(parse_id(request.GET.get("page")), 1), count)
    return show(
        request,
        "read",
        file=file,
        item=item,
        library=item and item.library,
        number=number,
        count=count,
        right_to_left=bool(series and (series.details or {}).get("right_to_left")),
    )


urlpatterns = [path("files/<file_id>/read", read, name="read")]
