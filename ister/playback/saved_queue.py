"""The queue that a music app saves whole, and picks up again from any player.

Such an app reports its plays itself, so saving a queue adds nothing to the history.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from ister.accounts.models import User
from ister.catalog.models import PlayQueue, QueueEntry
from ister.catalog.models.queues import PlayState
from ister.catalog.queries.scope import Scope
from ister.db import bulk
from ister.errors import IsterError
from ister.playback.entries import check_room
from ister.playback.media import SONG_KINDS

# Of `device_id`, before the app's name. A player that takes the queue over writes its own id.
_APP_PREFIX = "app:"
_SAVED = Q(device_id__startswith=_APP_PREFIX)


class SavedQueue(NamedTuple):
    item_ids: Sequence[int]
    current: int  # A place in `item_ids`.
    position_ms: int
    saved_by: str
    saved_at: datetime


def save_queue(user: User, scope: Scope, saved: SavedQueue) -> None:
    """Replace what the user's apps saved before. Songs that have gone since are left out."""
    check_room(QueueEntry.objects.none(), len(saved.item_ids))
    if saved.item_ids and saved.current >= len(saved.item_ids):
        raise IsterError("The current song is not in the queue.")
    if saved.position_ms >= 2**31:
        raise IsterError("The position must be a time within the song.")
    saved = _shown(scope, saved)
    with transaction.atomic():
        User.objects.select_for_update(no_key=True).get(pk=user.pk)  # Two apps may save at once.
        queue = PlayQueue.objects.filter(_SAVED, user=user).first()
        queue = queue or PlayQueue.objects.create(user=user, play_state=PlayState.PAUSED)
        entries = queue.entries.order_by("position")
        # Apps save every few seconds, mostly with only a new position.
        if list(entries.values_list("item", flat=True)) != saved.item_ids:
            bulk.delete(QueueEntry, entries.values_list("pk", flat=True))
            rows = [(pk, place) for place, pk in enumerate(saved.item_ids)]
            bulk.insert(QueueEntry, ("item_id", "position"), rows, queue_id=queue.pk)
        queue.current = entries[saved.current :].first()
        queue.progress_ms, queue.used_at = saved.position_ms, saved.saved_at
        queue.device_id = _APP_PREFIX + saved.saved_by
        queue.save()


def last_queue(user: User, scope: Scope) -> SavedQueue:
    """Return the queue of songs or podcasts that the user had last, in an app or a player."""
    queues = PlayQueue.objects.filter(_SAVED | Q(current__item__kind__in=SONG_KINDS), user=user)
    if (queue := queues.order_by("-used_at").first()) is None:
        return SavedQueue([], 0, 0, "", timezone.now())
    entries = dict(queue.entries.order_by("position", "pk").values_list("pk", "item"))
    current = list(entries).index(queue.current_id) if queue.current_id in entries else 0
    device = queue.device_id or ""
    saved_by = device.removeprefix(_APP_PREFIX) if device.startswith(_APP_PREFIX) else "Ister"
    whole = SavedQueue([*entries.values()], current, queue.progress_ms, saved_by, queue.used_at)
    return _shown(scope, whole)


def _shown(scope: Scope, saved: SavedQueue) -> SavedQueue:
    """Keep what the user sees. If the current song goes, the next one starts from its top."""
    songs = scope.items().filter(kind__in=SONG_KINDS)
    seen = {pk for (pk,) in bulk.select(songs, "pk", set(saved.item_ids), "pk")}
    item_ids = [pk for pk in saved.item_ids if pk in seen]
    before = sum(pk in seen for pk in saved.item_ids[: saved.current])
    stays = bool(item_ids) and saved.item_ids[saved.current] in seen
    return saved._replace(
        item_ids=item_ids,
        current=min(before, max(len(item_ids) - 1, 0)),
        position_ms=saved.position_ms if stays else 0,
    )
