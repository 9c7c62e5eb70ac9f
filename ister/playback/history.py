"""What a user has played, and how far."""

from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from ister.accounts.models import User
from ister.accounts.visibility import parse_id, visible_items, visible_libraries
from ister.catalog.kinds import PERFORMING, ItemKind
from ister.catalog.models import Credit, QueueEntry, WatchStatus
from ister.errors import IsterError
from ister.playback.profiles import changing, find_item
from ister.playback.spans import is_watched, is_worth_storing, span_in, spans_of

_WITH_ONE_ROW = (ItemKind.BOOK, ItemKind.CHAPTER)


def statuses_of(user: User) -> QuerySet[WatchStatus]:
    """Return the newest first. The caller narrows them to items that the user sees."""
    return WatchStatus.objects.filter(user=user).order_by("-updated_at", "-pk")


def history_of(user: User, kind: ItemKind, item_id: object) -> QuerySet[WatchStatus]:
    """A book's history includes that of its chapters."""
    pk = parse_id(item_id)
    wanted = Q(pk=pk, kind=kind)
    if kind == ItemKind.BOOK:
        wanted |= Q(parent=pk, kind=ItemKind.CHAPTER)
    return statuses_of(user).filter(item__in=visible_items(user).filter(wanted))


def album_history(user: User, album_id: object) -> QuerySet[WatchStatus]:
    tracks = visible_items(user).filter(kind=ItemKind.TRACK, parent=parse_id(album_id))
    return statuses_of(user).filter(item__in=tracks)


def artist_history(user: User, artist_id: object) -> QuerySet[WatchStatus]:
    credits = Credit.objects.filter(person=parse_id(artist_id), type__in=PERFORMING)
    tracks = visible_items(user).filter(pk__in=credits.values("item_id"))
    return statuses_of(user).filter(item__in=tracks)


def record_progress(
    user: User, entry: QueueEntry, progress_ms: int, file_id: int | None = None
) -> None:
    """Store a position in the file that is playing, if the user sees the entry's item."""
    kind = visible_items(user).filter(pk=entry.item_id).values_list("kind", flat=True).first()
    if kind is None:
        return
    span = span_in(spans_of([entry.item_id])[entry.item_id], file_id)
    if not is_worth_storing(kind, span, progress_ms):
        return
    same = Q(item=entry.item_id) if kind in _WITH_ONE_ROW else Q(entry_id=entry.pk)
    with changing(user):
        store(
            user,
            entry.item_id,
            statuses_of(user).filter(same),
            entry_id=entry.pk,
            progress_ms=progress_ms,
            watched=is_watched(span, progress_ms),
            file_id=span.file_id,
        )


def mark_played(user: User, kind: ItemKind, item_id: object) -> WatchStatus:
    """Add a finished play, or finish the one row of a book or a chapter."""
    item = find_item(user, kind, item_id)
    values: dict[str, Any] = {"watched": True}
    if kind == ItemKind.BOOK:
        values["reading_progress"] = 1.0
    elif kind != ItemKind.GAME:
        values["progress_ms"] = span_in(spans_of([item.pk])[item.pk]).end_ms
    rows = statuses_of(user).filter(item=item)
    with changing(user):
        return store(user, item.pk, rows if kind in _WITH_ONE_ROW else rows.none(), **values)


def record_game_played(user: User, game_id: object, duration_ms: int) -> WatchStatus:
    game = find_item(user, ItemKind.GAME, game_id)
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
    """Leave one row, with these values, in place of `rows`. Call it while `changing`."""
    now = timezone.now()
    status, *older = list(rows) or [WatchStatus(user=user, item_id=item_id, created_at=now)]
    if older:
        rows.exclude(pk=status.pk).delete()
    for name, value in ({"updated_at": now, "dismissed": False} | values).items():
        setattr(status, name, value)
    status.save()
    return status
