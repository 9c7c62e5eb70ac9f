"""A library as a grid, and searching."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_libraries
from ister.catalog.kinds import LIBRARIES, ItemKind, Sorting, SortingOrder
from ister.catalog.queries.paging import listed
from ister.catalog.queries.scope import Scope
from ister.catalog.search.query import search, search_files
from ister.console import words
from ister.console.cards import Card, cards_of
from ister.console.pages import PAGE_SIZE, asked_page, one_of, page, show


@dataclass(frozen=True, slots=True)
class Order:
    label: str
    sorting: Sorting
    direction: SortingOrder


ORDERS = {
    "name": Order("Name", Sorting.NAME, SortingOrder.ASCENDING),
    "added": Order("Last added", Sorting.DATE_CREATED, SortingOrder.DESCENDING),
    "newest": Order("Newest", Sorting.RELEASE_YEAR, SortingOrder.DESCENDING),
    "oldest": Order("Oldest", Sorting.RELEASE_YEAR, SortingOrder.ASCENDING),
}


@page(admin=False)
def library_page(request: HttpRequest, user: User, library_id: str) -> HttpResponse:
    library = one_of(visible_libraries(user), library_id, "library")
    lists = LIBRARIES[library.type].lists
    scope = Scope.of([library])
    if not lists:
        return redirect("library-folders", library.pk)
    kind = next((kind for kind in lists if kind == request.GET.get("kind")), next(iter(lists)))
    order = ORDERS.get(request.GET.get("sort", ""), ORDERS["name"])
    if term := request.GET.get("q", "").strip():
        found, items = None, search(term, [library.pk], PAGE_SIZE, [kind])
    else:
        rows = listed(scope.listable(kind), kind, library.pk, order.sorting, order.direction)
        found = asked_page(request, rows, scope)
        items = found.content
    return show(
        request,
        "library",
        library=library,
        lists=lists,
        kind=kind,
        orders=ORDERS,
        order=order,
        term=term,
        is_cut_short=bool(term) and len(items) == PAGE_SIZE,
        page=found,
        count=words.counted(found.total_elements if found else len(items), words.noun_of(kind)),
        cards=cards_of(scope, items),
    )


@page(admin=False)
def search_page(request: HttpRequest, user: User) -> HttpResponse:
    term = request.GET.get("q", "").strip()
    scope = scope_of(user)
    kinds = [kind for kind in ItemKind if kind != ItemKind.SEASON]
    groups: dict[str, list[Card]] = {}
    items = search(term, list(scope.library_ids), PAGE_SIZE, kinds)
    for card in cards_of(scope, items):
        groups.setdefault(words.plural(words.noun_of(card.item.kind)), []).append(card)
    return show(
        request,
        "search",
        term=term,
        groups=list(groups.items()),
        files=search_files(term, scope, PAGE_SIZE),
        is_cut_short=len(items) == PAGE_SIZE,
    )


urlpatterns = [
    path("libraries/<library_id>", library_page, name="library"),
    path("search", search_page, name="search"),
]
