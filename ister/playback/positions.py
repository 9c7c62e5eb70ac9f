"""Where a user stopped in an item. Positions are in the player's time (`media.as_played`)."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.kinds import PLAYABLE_KINDS, ItemKind, SegmentType
from ister.catalog.models import Item, QueueEntry, Segment, WatchStatus
from ister.catalog.queries.items import get_item
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import Stretch
from ister.db import bulk
from ister.errors import IsterError
from ister.playback.finishing import is_finished, is_worth_storing, part_taking_over
from ister.playback.history import WITH_ONE_ROW, not_after_now, statuses_of, store
from ister.playback.media import VIDEO_KINDS, as_played, stretch_in, stretches_to_play
from ister.playback.profiles import changing
from ister.playback.saved_views import checked_comment

# A player reports 0 while it opens a file, before it has gone to the saved place.
STARTED_OVER_AFTER_MS = 5_000


class ResumePoint(NamedTuple):
    file_id: int | None
    position_ms: int
    updated_at: datetime


def resume_points(user: User, item_ids: Iterable[int]) -> dict[int, ResumePoint]:
    """Return where to go on in each item that the user left midway. A song starts over."""
    rows = statuses_of(user).exclude(item__kind=ItemKind.TRACK).reverse()  # The newest last.
    columns = ("item", "watched", "file", "progress_ms", "updated_at")
    newest = {pk: rest for pk, *rest in bulk.select(rows, "item", item_ids, *columns)}
    return {pk: ResumePoint(*point) for pk, (watched, *point) in newest.items() if not watched}


def record_progress(
    user: User,
    entry: QueueEntry,
    progress_ms: int,
    file_id: int | None = None,
    at: datetime | None = None,
) -> None:
    """Store a position that was reached `at` some time or now, if the user sees the item."""
    scope, item_id = scope_of(user), entry.item_id
    kind = scope.items().filter(pk=item_id).values_list("kind", flat=True).first()
    if kind is None:
        return
    stretches = stretches_to_play(scope, [item_id])[item_id]
    stretch = as_played(kind, stretch_in(stretches, file_id))
    if not is_worth_storing(kind, stretch, progress_ms) and not (
        kind != ItemKind.TRACK and _is_rewind(user, entry, progress_ms - stretch.start_ms)
    ):
        return
    same = Q(item=item_id) if kind in WITH_ONE_ROW else Q(entry_id=entry.pk)
    if entry.part:  # The parts of a film are one play.
        parts = QueueEntry.objects.filter(queue=entry.queue_id, item=item_id)
        same |= Q(entry_id__in=parts.values("pk"), watched=False)
    values = _place(kind, stretches, stretch, progress_ms)
    with changing(user):
        rows = statuses_of(user).filter(same)
        store(user, item_id, rows, entry_id=entry.pk, updated_at=not_after_now(at), **values)


def has_newer(user: User, item_id: int, at: datetime) -> bool:
    """Say whether the user has been in this item since then."""
    return statuses_of(user).filter(item=item_id, updated_at__gt=at).exists()


def played_elsewhere(user: User, item: Item, since: datetime, queue_id: int) -> WatchStatus | None:
    """Return a newer play of an item, or in a chapter's book, unless this queue made it."""
    own = Q(item__parent=item.parent_id) if item.kind == ItemKind.CHAPTER else Q(item=item)
    last = statuses_of(user).filter(own, updated_at__gt=since).first()
    asking = QueueEntry.objects.filter(queue=queue_id)
    return None if last is None or asking.filter(pk=last.entry_id or 0).exists() else last


def save_position(
    user: User,
    item_id: object,
    position_ms: int,
    *,
    file_id: int | None = None,
    at: datetime | None = None,
    comment: str | None = None,
) -> WatchStatus | None:
    """Store a position that comes from no queue. Return None if a newer one is there.

    In a track it is a bookmark, which counts as no play.
    """
    scope = scope_of(user)
    item = get_item(scope, item_id)
    if item.kind not in PLAYABLE_KINDS:
        raise IsterError(f"A {item.kind} has no position in time.")
    if not 0 <= position_ms < 2**31:
        raise IsterError("The position must be a time within the item.")
    stretches = stretches_to_play(scope, [item.pk], user)[item.pk]
    stretch = as_played(item.kind, stretch_in(stretches, file_id))
    values = _place(item.kind, stretches, stretch, position_ms)
    values["comment"] = checked_comment(comment)
    rivals = replaced = statuses_of(user).filter(item=item)
    if item.kind == ItemKind.TRACK:
        rivals = replaced = _bookmarks(user).filter(item=item)
        values |= {"watched": False, "is_play": False}
    elif item.kind not in WITH_ONE_ROW:
        replaced = rivals.filter(Q(watched=False) | Q(updated_at=at or None), entry_id=None)
    with changing(user):
        at = not_after_now(at)
        if rivals.filter(updated_at__gt=at).exists():
            return None
        return store(user, item.pk, replaced, updated_at=at, **values)


def saved_positions(user: User, scope: Scope) -> QuerySet[WatchStatus]:
    """Return the bookmarks in tracks and the places in all else that plays, the newest first."""
    later = Q(updated_at__gt=OuterRef("updated_at"))
    later |= Q(updated_at=OuterRef("updated_at"), pk__gt=OuterRef("pk"))
    is_newest = ~Exists(statuses_of(user).filter(later, item=OuterRef("item")))
    resumed = [kind for kind in PLAYABLE_KINDS if kind != ItemKind.TRACK]
    midway = Q(is_newest, item__kind__in=resumed, progress_ms__gt=0)
    rows = WatchStatus.objects.filter(scope.shows_item("item__"), user=user, watched=False)
    return rows.filter(Q(is_play=False) | midway).order_by("-updated_at", "-pk")


def clear_position(user: User, item_id: object) -> None:
    """Forget where the user stopped. Finished plays stay."""
    item = get_item(scope_of(user), item_id)
    rows = _bookmarks(user) if item.kind == ItemKind.TRACK else statuses_of(user)
    with changing(user):
        rows.filter(item=item, item__kind__in=PLAYABLE_KINDS, watched=False).delete()


def _bookmarks(user: User) -> QuerySet[WatchStatus]:
    return WatchStatus.objects.filter(user=user, is_play=False)


def _is_rewind(user: User, entry: QueueEntry, offset_ms: int) -> bool:
    """Say whether a position near the start takes the place of one further on."""
    last = statuses_of(user).filter(item=entry.item_id).first()
    if last is None or last.watched or offset_ms < 0:
        return False
    return last.entry_id == entry.pk or offset_ms >= STARTED_OVER_AFTER_MS


def _place(
    kind: str, stretches: Sequence[Stretch], stretch: Stretch, position_ms: int
) -> dict[str, object]:
    """Return the values of a row for this position."""
    if kind == ItemKind.MOVIE and (part := part_taking_over(stretches, stretch, position_ms)):
        stretch, position_ms = part, part.start_ms
    outro = None
    if kind in VIDEO_KINDS:
        marks = Segment.objects.filter(item=stretch.item_id, file=stretch.file_id, removed=False)
        outro = marks.filter(type=SegmentType.OUTRO).values_list("start_ms", "end_ms").first()
    return {
        "progress_ms": position_ms,
        "watched": is_finished(kind, stretches, stretch, position_ms, outro),
        "file_id": stretch.file_id or None,
    }
