"""Long lists, a page at a time."""

from collections.abc import Hashable

from django.db.models import QuerySet
from django.http import HttpRequest

from ister.accounts.visibility import parse_id
from ister.catalog.listing import Page, PageRequest, Row, page_of

PAGE_SIZE = 60


def asked_page(
    request: HttpRequest, rows: QuerySet[Row], version: Hashable = None, size: int = PAGE_SIZE
) -> Page[Row]:
    """Return the page that `?page=` names, from 1; past the end, the last one."""
    number = parse_id(request.GET.get("page")) - 1
    found = page_of(rows, PageRequest.clamped(number, size), version)
    if found.number >= found.total_pages > 0:
        return page_of(rows, PageRequest(found.total_pages - 1, size), version)
    return found
