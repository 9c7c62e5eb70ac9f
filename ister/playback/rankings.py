"""What a user played last, played most and rated highest."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Case, Count, F, Max, Q, QuerySet, When

from ister.accounts.models import User
from ister.catalog.kinds import PERFORMING, PLAYABLE_KINDS, ItemKind, ancestors_of
from ister.catalog.models import Credit, Rating, WatchStatus
from ister.catalog.queries import paging
from ister.catalog.queries.parts import path_up
from ister.catalog.queries.scope import Scope
from ister.playback.profiles import revision_of
from ister.playback.vocabulary import RankKind

_PLAYED_KINDS = (*PLAYABLE_KINDS, ItemKind.BOOK)


def ranked_in_libraries(
    user: User, scope: Scope, kind: ItemKind, rank: RankKind
) -> dict[int, list[int]]:
    """Return the ids of the items, the best first, by library."""
    return dict(_ranking(user, scope, kind, rank)[0])


def ranked_ids(user: User, scope: Scope, kind: ItemKind, rank: RankKind) -> list[int]:
    """Like `ranked_in_libraries`, in one list."""
    return _ranking(user, scope, kind, rank)[1]


def _ranking(user: User, scope: Scope, kind: ItemKind, rank: RankKind) -> Sequence[Any]:
    assert rank != RankKind.RECENTLY_ADDED  # That is the same for all users: see `listed`.

    def load() -> list[Any]:
        rows = list(_ranked(user, scope, kind, rank, Q()))
        return [dict(_by_owner(rows)), [pk for _, pk in rows]]

    key = ("ranked", user.pk, kind, rank, scope.key)
    return paging.remembered(key, (scope, revision_of(user)), load)


def ranked_tracks(
    user: User, scope: Scope, rank: RankKind, artist_ids: Iterable[int]
) -> dict[int, list[int]]:
    """Return the ids of the tracks, the best first, by artist."""
    credits = Credit.objects.filter(person__among=list(artist_ids), type__in=PERFORMING)
    if rank == RankKind.RECENTLY_ADDED:
        shown = credits.filter(scope.shows_item("item__"), item__kind=ItemKind.TRACK)
        newest = shown.order_by("-item__added_at", "item_id")
        return _by_owner(newest.values_list("person_id", "item_id"))
    # Joined with the credits, SQLite would try each of them for every play of the user.
    artists = _by_owner(credits.values_list("item_id", "person_id"))
    best = _ranked(user, scope, ItemKind.TRACK, rank, Q(item__among=list(artists)))
    return _by_owner((artist_id, pk) for _, pk in best for artist_id in artists[pk])


def _ranked(
    user: User, scope: Scope, kind: ItemKind, rank: RankKind, wanted: Q
) -> Iterable[tuple[Any, ...]]:
    """Return the library and the id of each item, the best first."""
    wanted &= Q(user=user) & scope.covers_item("item__")
    if rank == RankKind.HIGHEST_RATED:
        ratings = Rating.objects.filter(wanted, item__kind=kind, item__visible=True)
        return ratings.order_by("-value", "item_id").values_list("item__library", "item_id")
    # The lookup from a play to the ranked item, for each kind whose plays count for it.
    ways = {
        played: "item" if played == kind else f"item__{path_up(played, kind)}"
        for played in _PLAYED_KINDS
        if kind in (played, *ancestors_of(played))
    }
    counted = Q()
    for played, way in ways.items():
        counted |= Q(item__kind=played) & Q(**{f"{way}__visible": True})
    target = Case(*(When(item__kind=played, then=F(f"{way}__id")) for played, way in ways.items()))
    score = Max("updated_at") if rank == RankKind.RECENTLY_PLAYED else Count("*")
    plays: QuerySet[Any] = WatchStatus.objects.filter(wanted, counted, is_play=True)
    scored = plays.values("item__library", target=target).annotate(score=score)
    return scored.order_by("-score", "target").values_list("item__library", "target")


def _by_owner(rows: Iterable[tuple[Any, ...]]) -> dict[int, list[int]]:
    """Group pairs by their first value, in their order and without repeats."""
    groups: dict[int, list[int]] = defaultdict(list)
    for owner_id, member_id in dict.fromkeys(rows):
        groups[owner_id].append(member_id)
    return groups
