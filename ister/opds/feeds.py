"""The feeds that an app browses. `?library=` narrows a list, and `?page=` counts from 1."""

from django.db.models import QuerySet
from django.http import HttpResponse

from ister.accounts.visibility import scope_of, visible_libraries
from ister.catalog.kinds import LIBRARIES, ItemKind
from ister.catalog.models import Item, Library
from ister.catalog.queries import books as catalog
from ister.catalog.queries.items import get_item, get_row, items_in_order, parse_id
from ister.catalog.queries.paging import Page, PageRequest, last_added, listed, page_of
from ister.catalog.queries.parts import BY_NUMBER
from ister.catalog.queries.scope import Scope
from ister.catalog.search.query import search as search_catalog
from ister.opds import atom, entries
from ister.opds.access import app_route
from ister.opds.atom import ACQUISITION, NAVIGATION, Element
from ister.playback.continue_watching import continuations
from ister.rest import UserRequest

PAGE_SIZE = 50
MAX_FOUND = 200
_TYPES = [name for name, spec in LIBRARIES.items() if ItemKind.BOOK in spec.lists]
_LISTS = (
    ("Continue reading", "/continue", ACQUISITION),
    ("Newest", "/newest", ACQUISITION),
    ("Series", "/series", NAVIGATION),
    ("Authors", "/authors", NAVIGATION),
    ("All books", "/books", ACQUISITION),
)


@app_route
def start(request: UserRequest) -> HttpResponse:
    libraries = [
        entries.section(request, one.name, f"/libraries/{one.pk}", NAVIGATION)
        for one in _libraries(request).order_by("name")
    ]
    found = [*_lists(request, {}), *libraries]
    return atom.feed(request, atom.server_name(), NAVIGATION, found, up=None)


@app_route
def library(request: UserRequest, library_id: str) -> HttpResponse:
    found = _library(request, library_id)
    return atom.feed(request, found.name, NAVIGATION, _lists(request, {"library": found.pk}))


@app_route
def all_books(request: UserRequest) -> HttpResponse:
    scope = _scope(request)
    return _books(request, "All books", scope, listed(catalog.readable(scope), ItemKind.BOOK))


@app_route
def newest(request: UserRequest) -> HttpResponse:
    scope = _scope(request)
    return _books(request, "Newest", scope, last_added(catalog.readable(scope), ItemKind.BOOK))


@app_route
def continue_reading(request: UserRequest) -> HttpResponse:
    ids = [begun.item_id for begun in continuations(request.user)]
    return _picked_books(request, "Continue reading", _scope(request), ids)


@app_route
def search(request: UserRequest) -> HttpResponse:
    scope, term = _scope(request), request.GET.get("q", "")
    found = search_catalog(term, scope, MAX_FOUND, [ItemKind.BOOK])
    return _picked_books(request, "Search", scope, [book.pk for book in found])


@app_route
def search_description(request: UserRequest) -> HttpResponse:
    return atom.search_description(request)


@app_route
def all_series(request: UserRequest) -> HttpResponse:
    scope = _scope(request)
    return _groups(request, "Series", scope, listed(catalog.series(scope), ItemKind.SERIES))


@app_route
def series(request: UserRequest, item_id: str) -> HttpResponse:
    scope = _scope(request)
    found = get_item(scope, item_id, ItemKind.SERIES)
    rows = catalog.readable(scope).filter(parent=found).order_by(*BY_NUMBER)
    return _books(request, found.title, scope, rows, "/series")


@app_route
def all_authors(request: UserRequest) -> HttpResponse:
    scope = _scope(request)
    return _groups(request, "Authors", scope, listed(catalog.authors(scope), ItemKind.PERSON))


@app_route
def author(request: UserRequest, item_id: str) -> HttpResponse:
    scope = _scope(request)
    found = get_item(scope, item_id, ItemKind.PERSON)
    return _books(request, found.title, scope, catalog.written_by(scope, found.pk), "/authors")


def _libraries(request: UserRequest) -> QuerySet[Library]:
    return visible_libraries(request.user).filter(type__in=_TYPES)


def _library(request: UserRequest, library_id: str) -> Library:
    return get_row(_libraries(request), library_id, "No such library.")


def _scope(request: UserRequest) -> Scope:
    asked = request.GET.get("library")
    libraries = [_library(request, asked)] if asked else list(_libraries(request))
    return scope_of(request.user, libraries)


def _within(request: UserRequest) -> dict[str, int]:
    library_id = parse_id(request.GET.get("library"))
    return {"library": library_id} if library_id else {}


def _asked_page(request: UserRequest) -> PageRequest:
    return PageRequest.clamped(parse_id(request.GET.get("page")) - 1, PAGE_SIZE)


def _lists(request: UserRequest, query: dict[str, int]) -> list[Element]:
    return [
        entries.section(request, title, atom.with_query(path, query), media_type)
        for title, path, media_type in _LISTS
    ]


def _groups(request: UserRequest, title: str, scope: Scope, rows: QuerySet[Item]) -> HttpResponse:
    page = page_of(rows, _asked_page(request), scope)
    path = atom.with_query(f"/{title.lower()}/{{}}", _within(request))
    found = entries.groups(request, scope, page.content, path)
    return atom.feed(request, title, NAVIGATION, found, page)


def _books(
    request: UserRequest, title: str, scope: Scope, rows: QuerySet[Item], up: str = ""
) -> HttpResponse:
    page = page_of(rows, _asked_page(request), scope)
    found = entries.books(request, scope, page.content)
    return atom.feed(request, title, ACQUISITION, found, page, up)


def _picked_books(request: UserRequest, title: str, scope: Scope, ids: list[int]) -> HttpResponse:
    """Answer with those of these items that can be read, in the order given."""
    readable = set(catalog.readable(scope).filter(pk__among=ids).values_list("pk", flat=True))
    page = Page.of([pk for pk in ids if pk in readable], _asked_page(request))
    found = entries.books(request, scope, items_in_order(scope, page.content))
    return atom.feed(request, title, ACQUISITION, found, page)
