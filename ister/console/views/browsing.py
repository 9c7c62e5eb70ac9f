"""A library as a grid, and searching."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from ister.accounts.models import User
from ister.accounts.visibility import visible_libraries
from ister.catalog.kinds import ItemKind
from ister.catalog.listing import version_of
from ister.catalog.search.query import search
from ister.console import shelves, words
from ister.console.cards import Card, cards_of
from ister.console.pages import one_of, page, show
from ister.console.paging import PAGE_SIZE, asked_page


@page(admin=False)
def library_page(request: HttpRequest, user: User, library_id: str) -> HttpResponse:
    library = one_of(visible_libraries(user), library_id, "library")
    lists = shelves.lists_of(library)
    if not lists:
        return redirect("library-folders", library.pk)
    kind = next((kind for kind in lists if kind == request.GET.get("kind")), next(iter(lists)))
    order = shelves.ORDERS.get(request.GET.get("sort", ""), shelves.ORDERS["name"])
    if term := request.GET.get("q", "").strip():
        found, items = None, search(term, [library.pk], PAGE_SIZE, [kind])
    else:
        rows = shelves.sorted_items(user, library, kind, order)
        found = asked_page(request, rows, version_of([library]))
        items = found.content
    return show(
        request,
        "library",
        library=library,
        lists=lists,
        kind=kind,
        orders=shelves.ORDERS,
        order=order,
        term=term,
        is_cut_short=bool(term) and len(items) == PAGE_SIZE,
        page=found,
        count=words.counted(found.total_elements if found else len(items), words.noun_of(kind)),
        cards=cards_of(user, items),
    )


@page(admin=False)
def search_page(request: HttpRequest, user: User) -> HttpResponse:
    term = request.GET.get("q", "").strip()
    library_ids = list(visible_libraries(user).values_list("pk", flat=True))
    kinds = [kind for kind in ItemKind if kind != ItemKind.SEASON]
    groups: dict[str, list[Card]] = {}
    items = search(term, library_ids, PAGE_SIZE, kinds)
    for card in cards_of(user, items):
        groups.setdefault(words.plural(words.noun_of(card.item.kind)), []).append(card)
    return show(
        request,
        "search",
        term=term,
        groups=list(groups.items()),
        is_cut_short=len(items) == PAGE_SIZE,
    )


urlpatterns = [
    path("libraries/<library_id>", library_page, name="library"),
    path("search", search_page, name="search"),
]
