"""What a user has played, and how far."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_libraries
from ister.catalog.kinds import PERFORMING, ItemKind
from ister.catalog.models import QueueEntry, WatchStatus
from ister.catalog.queries.items import get_item, parse_id
from ister.catalog.queries.people import works_of
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import Stretch, next_part, stretches_of
from ister.db import bulk
from ister.errors import IsterError
from ister.playback.media import as_played, stretch_in
from ister.playback.profiles import changing

WATCHED_WITHIN_MS = 60_000
_STORED_AFTER_MS: dict[str, int] = {ItemKind.CHAPTER: 5_000, ItemKind.TRACK: 30_000}
_USUALLY_STORED_AFTER_MS = 60_000
_WITH_ONE_ROW = (ItemKind.BOOK, ItemKind.CHAPTER)


def is_worth_storing(kind: str, stretch: Stretch, position_ms: int) -> bool:
    """Say whether enough was played, so that skipping through a queue leaves no history."""
    needed_ms = _STORED_AFTER_MS.get(kind, _USUALLY_STORED_AFTER_MS)
    # An item shorter than its threshold would otherwise never count as played.
    if stretch.length_ms and (kind == ItemKind.TRACK or stretch.length_ms <= needed_ms):
        needed_ms = min(needed_ms, stretch.length_ms // 2)
    return position_ms - stretch.start_ms >= needed_ms


def is_watched(stretches: Sequence[Stretch], current: Stretch, position_ms: int) -> bool:
    ends_here = bool(current.length_ms) and next_part(stretches, current) is None
    return ends_here and current.end_ms - position_ms < WATCHED_WITHIN_MS


def statuses_of(user: User) -> QuerySet[WatchStatus]:
    """Return the newest first. The caller narrows them to items that the user sees."""
    return WatchStatus.objects.filter(user=user).order_by("-updated_at", "-pk")


def resumed_files(user: User, item_ids: Iterable[int]) -> dict[int, int]:
    """Return the id of the file in which the user stopped, for each item that they left midway."""
    rows = statuses_of(user).reverse()  # The newest last.
    plays = bulk.select(rows, "item", item_ids, "item", "file", "watched")
    stopped_in = {item_id: None if watched else file_id for item_id, file_id, watched in plays}
    return {item_id: file_id for item_id, file_id in stopped_in.items() if file_id}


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


def record_progress(
    user: User, entry: QueueEntry, progress_ms: int, file_id: int | None = None
) -> None:
    """Store a position in what is playing, if the user sees the entry's item."""
    scope = scope_of(user)
    kind = scope.items().filter(pk=entry.item_id).values_list("kind", flat=True).first()
    if kind is None:
        return
    stretches = stretches_of(scope, [entry.item_id])[entry.item_id]
    stretch = as_played(kind, stretch_in(stretches, file_id))
    if not is_worth_storing(kind, stretch, progress_ms):
        return
    same = Q(item=entry.item_id) if kind in _WITH_ONE_ROW else Q(entry_id=entry.pk)
    if entry.part:  # The parts of a film are one play.
        parts = QueueEntry.objects.filter(queue=entry.queue_id, item=entry.item_id)
        same |= Q(entry_id__in=parts.values("pk"), watched=False)
    with changing(user):
        store(
            user,
            entry.item_id,
            statuses_of(user).filter(same),
            entry_id=entry.pk,
            progress_ms=progress_ms,
            watched=is_watched(stretches, stretch, progress_ms),
            file_id=stretch.file_id or None,
        )


def mark_played(user: User, kind: ItemKind, item_id: object) -> WatchStatus:
    """Add a finished play, or finish the one row of a book or a chapter."""
    item = get_item(scope_of(user), item_id, kind)
    values: dict[str, Any] = {"watched": True}
    if kind == ItemKind.BOOK:
        values["reading_progress"] = 1.0
    elif kind != ItemKind.GAME:
        first = stretch_in(stretches_of(None, [item.pk])[item.pk])
        values["progress_ms"] = as_played(kind, first).end_ms
    rows = statuses_of(user).filter(item=item)
    with changing(user):
        return store(user, item.pk, rows if kind in _WITH_ONE_ROW else rows.none(), **values)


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
        return rows.filter(item__library__in=visible_libraries(user)).delete()[0] > 0


def store(user: User, item_id: int, rows: QuerySet[WatchStatus], **values: Any) -> WatchStatus:
    """Replace `rows` by one row with these values. Call it inside `changing`."""
    now = timezone.now()
    status, *older = list(rows) or [WatchStatus(user=user, item_id=item_id, created_at=now)]
    if older:
        rows.exclude(pk=status.pk).delete()
    for name, value in ({"updated_at": now, "dismissed": False} | values).items():
        setattr(status, name, value)
    status.save()
    return status
