"""A library's collections of films, and the films of one."""

from dataclasses import replace

from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_libraries
from ister.catalog.kinds import LIBRARIES
from ister.catalog.queries.collections import collections_in, find_collection
from ister.catalog.queries.items import items_by_id, items_in_order
from ister.console.cards import cards_of
from ister.console.pages import asked_page_of_list, one_of, page, show
from ister.errors import NotFoundError
from ister.plurals import counted


@page(admin=False)
def collections_page(request: HttpRequest, user: User, library_id: str) -> HttpResponse:
    library = one_of(visible_libraries(user), library_id, "library")
    scope = scope_of(user, [library])
    found = asked_page_of_list(request, collections_in(scope))
    first_films = items_by_id(scope, [one.item_ids[0] for one in found.content])
    by_film = {card.item.pk: card for card in cards_of(scope, list(first_films.values()))}
    cards = [
        replace(
            card,
            url=reverse("collection", query={"name": one.name}),
            heading=one.name,
            caption=counted(len(one.item_ids), "film"),
        )
        for one in found.content
        if (card := by_film.get(one.item_ids[0]))
    ]
    tabs = {"lists": LIBRARIES[library.type].lists, "kind": "collections"}
    return show(request, "collections", library=library, page=found, cards=cards, **tabs)


@page(admin=False)
def collection_page(request: HttpRequest, user: User) -> HttpResponse:
    scope = scope_of(user)
    collection = find_collection(scope, request.GET.get("name", ""))
    if collection is None:
        raise NotFoundError("There is no such collection. It may have been renamed.")
    found = asked_page_of_list(request, collection.item_ids)
    return show(
        request,
        "collection",
        collection=collection,
        count=counted(found.total_elements, "film"),
        page=found,
        cards=cards_of(scope, items_in_order(scope, found.content), user),
    )


urlpatterns = [
    path("libraries/<library_id>/collections", collections_page, name="collections"),
    path("collection", collection_page, name="collection"),
]
