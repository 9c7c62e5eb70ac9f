"""Splitting an item, and merging another into it."""

from collections import defaultdict

from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.identity import sort_key
from ister.catalog.kinds import KINDS, ItemKind
from ister.catalog.models import Item
from ister.catalog.queries.items import parse_id
from ister.catalog.queries.parts import parts_of
from ister.catalog.queries.scope import Scope
from ister.catalog.search.query import search
from ister.console.contents import find_item
from ister.console.pages import done, page, show
from ister.errors import IsterError
from ister.storage.names import join
from scanning.register import by_hand

MAX_LISTED_FILES = 40  # More are offered by their folders.
MAX_CANDIDATES = 10


@page("GET", "POST")
def regroup(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    scope = scope_of(user)
    item, error = find_item(scope, item_id), ""
    choices = _choices(item)
    try:
        if "merge" in request.POST:
            by_hand.merge_items(item, find_item(scope, request.POST["merge"]))
            return done(request, "Merged. Nobody's history was lost.", "item", item.pk)
        if "automatic" in request.POST:
            return done(request, "Its files decide again.", "item", by_hand.regroup_by_files(item))
        if request.method == "POST":
            chosen = [
                pk
                for one in request.POST.getlist("files")
                for pk in choices.get(parse_id(one), ("", [0]))[1]
            ]
            new = by_hand.split_item(item, chosen)
            return done(request, "Split. This is the new item.", "item", new.pk)
    except IsterError as refusal:
        error = str(refusal)
    term = request.GET.get("q", item.title)
    return show(
        request,
        "regroup",
        item=item,
        library=item.library,
        noun=KINDS[item.kind].noun,
        error=error,
        choices=[(pk, label) for pk, (label, _) in choices.items()],
        term=term,
        candidates=[(one, by_hand.files_of(one)[:1]) for one in _candidates(scope, item, term)],
        is_regrouped=by_hand.is_regrouped(item),
    )


def _choices(item: Item) -> dict[int, tuple[str, list[int]]]:
    """Return what can be split off, as a label and its files, by the id of the first."""
    files = by_hand.files_of(item)
    by_folder = item.kind in (ItemKind.ALBUM, ItemKind.PERSON) or len(files) > MAX_LISTED_FILES
    groups: dict[str, list[int]] = defaultdict(list)
    for file in files:
        groups[
            join(file.directory.name, file.folder.group_folder if by_folder else file.path)
        ].append(file.pk)
    return {groups[label][0]: (label, groups[label]) for label in sorted(groups, key=sort_key)}


def _candidates(scope: Scope, item: Item, term: str) -> list[Item]:
    if item.kind == ItemKind.SEASON and item.parent_id:  # Seasons are not in the search index.
        found = list(parts_of(scope, item.parent_id, ItemKind.SHOW))
    else:
        found = search(term, scope.only(item.library_id), MAX_CANDIDATES + 1, [item.kind])
    return [one for one in found if one.pk != item.pk]


urlpatterns = [path("items/<item_id>/regroup", regroup, name="regroup")]
