"""How far a user is in items of any kind, for lists and cards."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.db.models import Count, Q

from ister.accounts.models import User
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item
from ister.catalog.queries.parts import path_up
from ister.db import bulk
from ister.playback.finishing import played_and_total_ms
from ister.playback.history import statuses_of
from ister.playback.media import as_played, stretch_in, stretches_to_play
from ister.playback.reading import Mode, started_places

_TIMED_KINDS = (ItemKind.MOVIE, ItemKind.EPISODE, ItemKind.CHAPTER, ItemKind.PODCAST_EPISODE)
_OF_EPISODES = (ItemKind.SEASON, ItemKind.SHOW)
_BOOK_PLAYS = (ItemKind.BOOK, ItemKind.CHAPTER)
WATCHABLE_KINDS = (*_TIMED_KINDS, *_OF_EPISODES, ItemKind.BOOK, ItemKind.SERIES)


@dataclass(frozen=True, slots=True)
class Standing:
    """Something that is being watched again is both `watched` and midway."""

    watched: bool = False
    fraction: float | None = None  # Only midway.
    left_ms: int | None = None  # Of what plays, if its length is known.
    parts_left: int | None = None  # Of a season, a show or a series.


def standings_of(user: User, items: Sequence[Item]) -> dict[int, Standing]:
    """Return the standing in each of these visible items that the user has begun."""
    by_kind = defaultdict(list)
    for item in items:
        by_kind[item.kind].append(item.pk)
    return {
        pk: standing
        for kind, item_ids in by_kind.items()
        for pk, standing in _standings(user, kind, item_ids).items()
    }


def unwatched(user: User, kind: ItemKind) -> Q:
    """Match the items of this kind that the user has not finished."""
    plays = statuses_of(user).order_by()
    if kind in _TIMED_KINDS:
        return ~Q(pk__in=plays.filter(watched=True).values("item"))
    begun = set()
    for played in (ItemKind.EPISODE,) if kind in _OF_EPISODES else _BOOK_PLAYS:
        way = f"item__{path_up(played, kind)}"
        begun |= set(plays.filter(item__kind=played).values_list(way, flat=True).distinct())
    standings = _standings(user, kind, begun - {None})
    return ~Q(pk__among=sorted(pk for pk, standing in standings.items() if standing.watched))


def _standings(user: User, kind: str, item_ids: Collection[int]) -> dict[int, Standing]:
    if kind in _TIMED_KINDS:
        return _in_time(user, kind, item_ids)
    if kind in _OF_EPISODES:
        way = path_up(ItemKind.EPISODE, kind)
        episodes = Item.objects.filter(**{f"{way}__among": list(item_ids)}, visible=True)
        seen = statuses_of(user).filter(item__in=episodes, watched=True).order_by()
        counts = seen.values_list(f"item__{way}").annotate(Count("item", distinct=True))
        return _by_parts(dict(counts), way)
    if kind == ItemKind.SERIES:
        books = Item.objects.filter(visible=True)
        series_of = dict(bulk.select(books, "parent", item_ids, "pk", "parent"))
        begun = _in_books(user, series_of)
        return _by_parts(Counter(series_of[pk] for pk in begun if begun[pk].watched), "parent")
    return _in_books(user, item_ids) if kind == ItemKind.BOOK else {}


def _in_time(user: User, kind: str, item_ids: Collection[int]) -> dict[int, Standing]:
    rows = statuses_of(user).reverse()  # The newest last.
    plays = bulk.select(rows, "item", item_ids, "item", "watched", "file", "progress_ms")
    found = {pk: Standing(watched=True) for pk, watched, _, _ in plays if watched}
    newest = {pk: rest for pk, *rest in plays}
    midway = {pk: place for pk, (watched, *place) in newest.items() if not watched}
    stretches = stretches_to_play(None, midway)
    for pk, (file_id, position_ms) in midway.items():
        current = as_played(kind, stretch_in(stretches[pk], file_id))
        played_ms, total_ms = played_and_total_ms(stretches[pk], current, position_ms)
        if played_ms and total_ms:
            left_ms = max(total_ms - played_ms, 0)
            found[pk] = Standing(pk in found, min(played_ms / total_ms, 1), left_ms)
        elif played_ms:
            found[pk] = Standing(pk in found, 0)
    return found


def _in_books(user: User, book_ids: Collection[int]) -> dict[int, Standing]:
    found = {}
    for pk, place in started_places(user, book_ids).items():
        if (progress := place.progress) is None:
            continue
        if progress.finished:
            found[pk] = Standing(watched=True)
        elif progress.mode == Mode.LISTENING and progress.duration_ms:
            left_ms = progress.duration_ms - (progress.position_ms or 0)
            found[pk] = Standing(False, progress.progress, left_ms)
        else:
            found[pk] = Standing(False, progress.progress)
    return found


def _by_parts(watched: dict[int, int], way: str) -> dict[int, Standing]:
    """Return the standing in wholes, from how many of their parts are watched."""
    parts = Item.objects.filter(**{f"{way}__among": list(watched)}, visible=True)
    found = {}
    for pk, total in parts.values_list(way).annotate(Count("pk")) if watched else ():
        left = total - watched[pk]
        found[pk] = Standing(False, watched[pk] / total, None, left) if left else Standing(True)
    return found
