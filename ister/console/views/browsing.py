"""A library as a grid, and searching."""

from dataclasses import dataclass
from typing import Self

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils import timezone

from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_libraries
from ister.catalog.identity import fold
from ister.catalog.kinds import LIBRARIES, ItemKind, Sorting, SortingOrder
from ister.catalog.queries.filters import (
    MAX_VALUE_LENGTH,
    Condition,
    Field,
    Filter,
    Filtering,
    Match,
    Operator,
)
from ister.catalog.queries.genres import genres_in
from ister.catalog.queries.items import parse_id
from ister.catalog.queries.paging import listed
from ister.catalog.queries.scope import Scope
from ister.catalog.search.query import search, search_files
from ister.console import words
from ister.console.cards import Card, cards_of, finished_word
from ister.console.pages import PAGE_SIZE, asked_page, one_of, page, show
from ister.errors import IsterError
from ister.playback.preferences import library_sortings, set_library_sorting
from ister.playback.profiles import revision_of
from ister.playback.standings import WATCHABLE_KINDS, unwatched
from ister.plurals import counted, plural


@dataclass(frozen=True, slots=True)
class Order:
    label: str
    sorting: Sorting
    direction: SortingOrder


ORDERS = {
    "name": Order("Name", Sorting.NAME, SortingOrder.ASCENDING),
    "name-reversed": Order("Z to A", Sorting.NAME, SortingOrder.DESCENDING),
    "added": Order("Last added", Sorting.DATE_CREATED, SortingOrder.DESCENDING),
    "first-added": Order("First added", Sorting.DATE_CREATED, SortingOrder.ASCENDING),
    "newest": Order("Newest", Sorting.RELEASE_YEAR, SortingOrder.DESCENDING),
    "oldest": Order("Oldest", Sorting.RELEASE_YEAR, SortingOrder.ASCENDING),
}


@dataclass(frozen=True, slots=True)
class Choices:
    """What a visitor narrows a list of one kind to."""

    kind: ItemKind
    genre: str
    year: int
    unwatched: bool

    @classmethod
    def asked(cls, request: HttpRequest, kind: ItemKind) -> Self:
        genre = fold(request.GET.get("genre", "").replace("\0", ""))[:MAX_VALUE_LENGTH].strip()
        year = min(parse_id(request.GET.get("year")), 9999) if kind != ItemKind.PERSON else 0
        return cls(kind, genre, year, "unwatched" in request.GET and kind in WATCHABLE_KINDS)

    @property
    def unwatched_label(self) -> str:
        """Return the filter's label, or nothing for a kind that is never finished."""
        return f"Un{finished_word(self.kind)}" if self.kind in WATCHABLE_KINDS else ""

    def query(self, user: User, scope: Scope) -> Q:
        values = {Field.GENRE: self.genre, Field.RELEASE_YEAR: self.year}
        conditions = tuple(
            Condition(field, Operator.EQUALS, str(value))
            for field, value in values.items()
            if value
        )
        filtering = Filtering(scope, user.pk, self.kind, timezone.now())
        test = filtering.query(Filter(Match.ALL, conditions)) if conditions else Q()
        return test & unwatched(user, self.kind) if self.unwatched else test


@page(admin=False)
def library_page(request: HttpRequest, user: User, library_id: str) -> HttpResponse:
    library = one_of(visible_libraries(user), library_id, "library")
    lists = LIBRARIES[library.type].lists
    scope = scope_of(user, [library])
    if not lists:
        return redirect("library-folders", library.pk)
    kind = next((kind for kind in lists if kind == request.GET.get("kind")), next(iter(lists)))
    order = ORDERS.get(request.GET.get("sort", "")) or _saved_order(user, library.pk)
    choices = Choices.asked(request, kind)
    matching = scope.listable(kind).filter(choices.query(user, scope))
    if term := request.GET.get("q", "").strip():
        found, best = None, search(term, scope, PAGE_SIZE, [kind])
        kept = set(
            matching.filter(pk__among=[item.pk for item in best]).values_list("pk", flat=True)
        )
        items, is_cut_short = [item for item in best if item.pk in kept], len(best) == PAGE_SIZE
    else:
        rows = listed(matching, kind, library.pk, order.sorting, order.direction)
        version = (scope, revision_of(user)) if choices.unwatched else scope
        searches = kind == ItemKind.PERSON or bool(choices.genre or choices.year)
        found = asked_page(request, rows, version, searches=searches)
        items, is_cut_short = found.content, False
    return show(
        request,
        "library",
        library=library,
        lists=lists,
        kind=kind,
        orders=ORDERS,
        order=order,
        term=term,
        is_cut_short=is_cut_short,
        choices=choices,
        genres=genres_in(scope, library),
        page=found,
        count=counted(found.total_elements if found else len(items), words.noun_of(kind)),
        cards=cards_of(scope, items, user),
    )


@page("POST", admin=False)
def save_order(request: HttpRequest, user: User, library_id: str) -> HttpResponse:
    if (order := ORDERS.get(request.POST.get("sort", ""))) is None:
        raise IsterError("There is no such order.")
    set_library_sorting(user, library_id, order.sorting, order.direction)
    return HttpResponse(status=204)


@page(admin=False)
def search_page(request: HttpRequest, user: User) -> HttpResponse:
    term = request.GET.get("q", "").strip()
    scope = scope_of(user)
    kinds = [kind for kind in ItemKind if kind != ItemKind.SEASON]
    groups: dict[str, list[Card]] = {}
    items = search(term, scope, PAGE_SIZE, kinds)
    for card in cards_of(scope, items, user):
        groups.setdefault(plural(words.noun_of(card.item.kind)), []).append(card)
    return show(
        request,
        "search",
        term=term,
        groups=list(groups.items()),
        files=search_files(term, scope, PAGE_SIZE),
        is_cut_short=len(items) == PAGE_SIZE,
    )


def _saved_order(user: User, library_id: int) -> Order:
    saved = library_sortings(user, [library_id])[library_id]
    return next(order for order in ORDERS.values() if (order.sorting, order.direction) == saved)


urlpatterns = [
    path("libraries/<library_id>", library_page, name="library"),
    path("libraries/<library_id>/order", save_order, name="library-order"),
    path("search", search_page, name="search"),
]
