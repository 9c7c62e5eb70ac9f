"""The caller's rankings, within a library or an artist's tracks."""

from collections.abc import Mapping, Sequence
from typing import Any

from graphene import Argument, Int

from ister.accounts.visibility import scope_of
from ister.api.engine.batching import batched, paged
from ister.api.engine.context import Context
from ister.api.engine.declare import field, list_of, required
from ister.api.schema import user_objects
from ister.api.schema.objects import TYPES, Library, Person
from ister.api.schema.pages import PAGING, page_type
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item
from ister.catalog.queries.items import items_by_id
from ister.catalog.queries.paging import Page, PageRequest, last_added
from ister.playback.rankings import ranked_in_libraries, ranked_tracks
from ister.playback.vocabulary import RankKind

LIBRARY_LIST_SIZE = 15
TRACK_LIST_SIZE = 10
MAX_LIST_SIZE = 50
_PLAYED = {
    "recently_played": RankKind.RECENTLY_PLAYED,
    "most_played": RankKind.MOST_PLAYED,
    "highest_rated": RankKind.HIGHEST_RATED,
}
_READ = {"recently_read": RankKind.RECENTLY_PLAYED}
_LIBRARY_LISTS = {
    (ItemKind.MOVIE, "movies"): _PLAYED,
    (ItemKind.SHOW, "shows"): _PLAYED,
    (ItemKind.ALBUM, "albums"): _PLAYED,
    (ItemKind.PODCAST, "podcasts"): _PLAYED,
    (ItemKind.BOOK, "books"): _READ | {"highest_rated": RankKind.HIGHEST_RATED},
    (ItemKind.SERIES, "series"): _READ,
}
_TRACK_LISTS = {
    "top_played_tracks": RankKind.MOST_PLAYED,
    "recently_played_tracks": RankKind.RECENTLY_PLAYED,
    "top_rated_tracks": RankKind.HIGHEST_RATED,
    "recently_added_tracks": RankKind.RECENTLY_ADDED,
}


def _parts(
    context: Context, ranked: Mapping[int, Sequence[int]], request: PageRequest
) -> dict[int, list[Item]]:
    wanted = {owner_id: ids[request.start : request.stop] for owner_id, ids in ranked.items()}
    items = items_by_id(context.scope, (pk for ids in wanted.values() for pk in ids))
    return {key: [items[pk] for pk in ids if pk in items] for key, ids in wanted.items()}


def _declare_top(owner: Any, name: str, kind: ItemKind, rank: RankKind, usual_size: int) -> None:
    @field(owner, required(list_of(TYPES[kind])), named=name, limit=Int())
    @batched
    def top(owners: list[Any], context: Context, limit: int | None = None) -> dict[int, Any]:
        if owner is Library:
            ranked = ranked_in_libraries(context.user, scope_of(context.user, owners), kind, rank)
        else:
            ranked = ranked_tracks(context.user, context.scope, rank, [one.pk for one in owners])
        size = usual_size if limit is None else min(max(limit, 1), MAX_LIST_SIZE)
        return _parts(context, ranked, PageRequest(0, size))


def _declare_library_pages(name: str, item_kind: ItemKind, ranks: Sequence[RankKind]) -> None:
    rank = Argument(required(user_objects.RankKind))

    @field(Library, required(page_type(TYPES[item_kind])), named=name, kind=rank, **PAGING)
    @batched
    def pages(
        libraries: list[Any],
        context: Context,
        kind: RankKind,
        page: int | None = None,
        size: int | None = None,
    ) -> dict[int, Page[Item]]:
        request = PageRequest.clamped(page, size, LIBRARY_LIST_SIZE)
        if kind == RankKind.RECENTLY_ADDED:
            newest = last_added(context.items, item_kind)
            return paged(newest, "library_id", libraries, request, context.scope)
        ids, ranked = [library.pk for library in libraries], {}
        if kind in ranks:
            ranked = ranked_in_libraries(
                context.user, scope_of(context.user, libraries), item_kind, kind
            )
        parts = _parts(context, ranked, request)
        return {
            pk: Page(parts.get(pk, []), len(ranked.get(pk, ())), request.number, request.size)
            for pk in ids
        }


for (_kind, _plural), _lists in _LIBRARY_LISTS.items():
    _declare_library_pages(f"ranked_{_plural}", _kind, list(_lists.values()))
    for _name, _rank in _lists.items():
        _declare_top(Library, f"{_name}_{_plural}", _kind, _rank, LIBRARY_LIST_SIZE)
for _name, _rank in _TRACK_LISTS.items():
    _declare_top(Person, _name, ItemKind.TRACK, _rank, TRACK_LIST_SIZE)
