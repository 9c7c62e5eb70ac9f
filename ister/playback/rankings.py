"""What a user played last, played most and rated highest."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from django.db.models import Case, Count, F, Max, Q, QuerySet, When

from ister.accounts.models import User
from ister.accounts.visibility import visible_libraries
from ister.catalog import listing
from ister.catalog.kinds import PERFORMING, ItemKind
from ister.catalog.models import Credit, Library, Rating, WatchStatus
from ister.playback.profiles import revision_of
from ister.playback.vocabulary import RankKind

# For each ranked kind: the kinds whose plays count for it, and the way from a play to it.
_PLAYS: dict[ItemKind, dict[ItemKind, str]] = {
    ItemKind.MOVIE: {ItemKind.MOVIE: "item"},
    ItemKind.TRACK: {ItemKind.TRACK: "item"},
    ItemKind.SHOW: {ItemKind.EPISODE: "item__parent__parent"},
    ItemKind.ALBUM: {ItemKind.TRACK: "item__parent"},
    ItemKind.PODCAST: {ItemKind.PODCAST_EPISODE: "item__parent"},
    ItemKind.BOOK: {ItemKind.BOOK: "item", ItemKind.CHAPTER: "item__parent"},
    ItemKind.SERIES: {ItemKind.BOOK: "item__parent", ItemKind.CHAPTER: "item__parent__parent"},
}


def ranked_in_libraries(
    user: User, kind: ItemKind, rank: RankKind, libraries: Collection[Library]
) -> dict[int, list[int]]:
    """Return the ids of the items, the best first, by library. What was added is no user's."""
    assert rank != RankKind.RECENTLY_ADDED
    library_ids = sorted(library.pk for library in libraries)

    def load() -> list[tuple[int, list[int]]]:
        ranked = _ranked(user, kind, rank, Q(item__library__among=library_ids))
        return list(_by_owner(ranked).items())

    key = ("ranked", user.pk, kind, rank, *library_ids)
    return dict(listing.remembered(key, (listing.version_of(libraries), revision_of(user)), load))


def ranked_tracks(user: User, rank: RankKind, artist_ids: Iterable[int]) -> dict[int, list[int]]:
    """Return the ids of the tracks, the best first, by artist."""
    credits = Credit.objects.filter(person__among=list(artist_ids), type__in=PERFORMING)
    if rank == RankKind.RECENTLY_ADDED:
        shown = credits.filter(item__visible=True, item__library__in=visible_libraries(user))
        newest = shown.order_by("-item__added_at", "item_id")
        return _by_owner(newest.values_list("person_id", "item_id"))
    # Joined with the credits, SQLite would try each of them for every play of the user.
    artists = _by_owner(credits.values_list("item_id", "person_id"))
    best = _ranked(user, ItemKind.TRACK, rank, Q(item__among=list(artists)))
    return _by_owner((artist_id, pk) for _, pk in best for artist_id in artists[pk])


def _ranked(user: User, kind: ItemKind, rank: RankKind, wanted: Q) -> Iterable[tuple[Any, ...]]:
    """Return the library and the id of each item, the best first."""
    wanted &= Q(user=user, item__library__in=visible_libraries(user))
    if rank == RankKind.HIGHEST_RATED:
        ratings = Rating.objects.filter(wanted, item__kind=kind, item__visible=True)
        return ratings.order_by("-value", "item_id").values_list("item__library", "item_id")
    ways, counted = _PLAYS[kind], Q()
    for played, way in ways.items():
        counted |= Q(item__kind=played) & Q(**{f"{way}__visible": True})
    target = Case(*(When(item__kind=played, then=F(f"{way}__id")) for played, way in ways.items()))
    score = Max("updated_at") if rank == RankKind.RECENTLY_PLAYED else Count("*")
    plays: QuerySet[Any] = WatchStatus.objects.filter(wanted, counted)
    scored = plays.values("item__library", target=target).annotate(score=score)
    return scored.order_by("-score", "target").values_list("item__library", "target")


def _by_owner(rows: Iterable[tuple[Any, ...]]) -> dict[int, list[int]]:
    """Group pairs by their first value, in their order and without repeats."""
    groups: dict[int, list[int]] = defaultdict(list)
    for owner_id, member_id in dict.fromkeys(rows):
        groups[owner_id].append(member_id)
    return groups
