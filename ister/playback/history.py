"""What a user has played, and how far."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.kinds import PERFORMING, ItemKind
from ister.catalog.models import Item, WatchStatus
from ister.catalog.queries.items import get_item, parse_id
from ister.catalog.queries.parts import parts_of, playable_ids
from ister.catalog.queries.people import works_of
from ister.catalog.queries.scope import Scope
from ister.db import bulk
from ister.db.prepared import prepared
from ister.errors import IsterError
from ister.playback.media import as_played, stretch_in, stretches_to_play
from ister.playback.profiles import changing

WITH_ONE_ROW = (ItemKind.BOOK, ItemKind.CHAPTER)


class PlayTotals(NamedTuple):
    plays: int
    last_played_at: datetime


def not_after_now(at: datetime | None) -> datetime:
    """Return the moment, or else now. A date ahead would win over all that the user does next."""
    now = timezone.now()
    return min(at, now) if at else now


def statuses_of(user: User) -> QuerySet[WatchStatus]:
    """Return the plays, the newest first. The caller narrows them to items that the user sees."""
    return WatchStatus.objects.filter(user=user, is_play=True).order_by("-updated_at", "-pk")


def play_totals(user: User, item_ids: Iterable[int], by: str = "item") -> dict[int, PlayTotals]:
    """Count the plays of each item that has any; with `by="item__parent"`, those of its parts."""
    return {pk: PlayTotals(count, last) for pk, count, last in _totals(item_ids, user, by)}


@prepared
def _totals(item_ids: Iterable[int], user: User, by: str) -> QuerySet[Any, Any]:
    plays = statuses_of(user).filter(**{f"{by}__among": item_ids}).order_by()
    return plays.values_list(by).annotate(Count("pk"), Max("updated_at"))


def history_of(user: User, scope: Scope, kind: ItemKind, item_id: object) -> QuerySet[WatchStatus]:
    """Return an item's plays. A book's include those of its chapters."""
    pk = parse_id(item_id)
    wanted = Q(pk=pk, kind=kind)
    if kind == ItemKind.BOOK:
        wanted |= Q(parent=pk, kind=ItemKind.CHAPTER)
    return statuses_of(user).filter(item__in=scope.items().filter(wanted))


def track_history(user: User, scope: Scope, kind: str, owner_id: object) -> QuerySet[WatchStatus]:
    """Return the plays of an album's tracks, or else of an artist's."""
    pk, is_album = parse_id(owner_id), kind == ItemKind.ALBUM
    tracks = scope.items().filter(parent=pk) if is_album else works_of(scope, pk, PERFORMING)
    return statuses_of(user).filter(item__in=tracks.filter(kind=ItemKind.TRACK))


def mark_played(
    user: User, kind: ItemKind, item_id: object, at: datetime | None = None
) -> WatchStatus:
    """Add a finished play, or finish the one row of a book or a chapter.

    A play that ended `at` the same time as a stored one is that one, so an import can be repeated.
    """
    item = get_item(scope_of(user), item_id, kind)
    values: dict[str, Any] = {"watched": True}
    if kind == ItemKind.BOOK:
        values["reading_progress"] = 1.0
    elif kind != ItemKind.GAME:
        values |= {"progress_ms": ends_ms(kind, [item.pk])[item.pk], "file_id": None}
    rows = statuses_of(user).filter(item=item)
    with changing(user):
        at = not_after_now(at)
        if kind in WITH_ONE_ROW:
            newer = rows.filter(updated_at__gt=at).first()
            return newer or store(user, item.pk, rows, updated_at=at, **values)
        same = rows.filter(updated_at=at, watched=True).first()
        return same or store(user, item.pk, rows.none(), updated_at=at, **values)


def set_watched(user: User, item_id: object, *, watched: bool) -> None:
    """Mark an item and all that it holds as watched, or else delete their plays."""
    scope = scope_of(user)
    item = get_item(scope, item_id)
    if item.kind in (ItemKind.PERSON, ItemKind.GAME):
        raise IsterError(f"A {item.kind} cannot be marked as watched.")
    played_ids = playable_ids(scope, [item.pk], item.kind)[item.pk]
    book_ids = [item.pk] if item.kind == ItemKind.BOOK else []
    if item.kind == ItemKind.SERIES:
        book_ids = list(parts_of(scope, item.pk, item.kind).values_list("pk", flat=True))
    with changing(user):
        if watched:
            _finish(user, played_ids, book_ids)
        else:
            statuses_of(user).filter(item__among=played_ids + book_ids).delete()


def _finish(user: User, played_ids: list[int], book_ids: list[int]) -> None:
    """Finish the newest play of each item, or give it one. The last item counts as played last."""
    rows, item_ids = statuses_of(user).reverse(), played_ids + book_ids
    plays = bulk.select(rows, "item", item_ids, "item", "pk", "watched")
    newest = {item_id: (pk, watched) for item_id, pk, watched in plays}
    kind = Item.objects.filter(pk__in=played_ids[:1]).values_list("kind", flat=True).first()
    ends, now = ends_ms(kind, played_ids) if kind else {}, timezone.now()
    added, finished = [], []
    for index, item_id in enumerate(item_ids, 1 - len(item_ids)):
        at = bulk.prepared(WatchStatus, "updated_at", now + timedelta(microseconds=index))
        place = (ends.get(item_id, 0), None if item_id in ends else 1.0, at)
        if item_id not in newest:
            added.append((item_id, *place))
        elif not newest[item_id][1]:
            finished.append((True, None, *place, newest[item_id][0]))
    columns = ("progress_ms", "reading_progress", "updated_at")
    bulk.insert(WatchStatus, ("item_id", *columns), added, user_id=user.pk, watched=True)
    bulk.update(WatchStatus, ("watched", "file_id", *columns), finished)


def ends_ms(kind: str, item_ids: list[int]) -> dict[int, int]:
    stretches = stretches_to_play(None, item_ids)
    return {pk: as_played(kind, stretch_in(stretches[pk])).end_ms for pk in item_ids}


def record_game_played(user: User, game_id: object, duration_ms: int) -> WatchStatus:
    game = get_item(scope_of(user), game_id, ItemKind.GAME)
    if duration_ms < 0:
        raise IsterError("The time played cannot be negative.")
    with changing(user):
        return WatchStatus.objects.create(user=user, item=game, progress_ms=duration_ms)


def delete_status(user: User, status_id: object) -> bool:
    """Return whether the user had such a row."""
    rows = statuses_of(user).filter(pk=parse_id(status_id))
    with changing(user):
        return rows.filter(scope_of(user).covers_item("item__")).delete()[0] > 0


def store(user: User, item_id: int, rows: QuerySet[WatchStatus], **values: Any) -> WatchStatus:
    """Replace `rows` by one row with these values. Call it inside `changing`."""
    now = values.get("updated_at") or timezone.now()
    status, *older = list(rows) or [WatchStatus(user=user, item_id=item_id, created_at=now)]
    if older:
        rows.exclude(pk=status.pk).delete()
    for name, value in ({"updated_at": now, "dismissed": False} | values).items():
        setattr(status, name, value)
    status.save()
    return status
