"""What plays without a queue: books, games, an app's song. It shows in `now_playing` alone."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.models import Item
from ister.catalog.models.queues import PlayState
from ister.catalog.nodes import this_node
from ister.catalog.queries.items import parse_id
from ister.catalog.queries.stretches import stretches_of, total_length_ms
from ister.db import bulk
from ister.errors import IsterError
from ister.playback.events import publish
from ister.playback.models import Activity
from ister.playback.sessions.vocabulary import NOW_PLAYING_TOPIC, checked_text, live_since
from ister.playback.vocabulary import MediaType, kind_of

MAX_ACTIVITIES = 20  # Of one user at once.
_REPORTED_TYPES = (MediaType.BOOK, MediaType.COMIC, MediaType.GAME)


@dataclass(frozen=True, slots=True)
class Report:
    session_id: str
    media_type: str
    media_id: str
    play_state: str
    device_id: str
    media_file_id: str | None = None
    progress_fraction: float | None = None
    progress_label: str | None = None


@transaction.atomic
def report_activity(user: User, report: Report) -> bool:
    """Return False for an item that the user does not see."""
    if report.media_type not in _REPORTED_TYPES:
        raise IsterError("Report only books, comics and games. The rest has updatePlayQueue.")
    items = scope_of(user).items().filter(kind=kind_of(report.media_type))
    item = items.filter(pk=parse_id(report.media_id)).first()
    if item is None:
        return False
    files = item.links.filter(file=parse_id(report.media_file_id)).values_list("file", flat=True)
    fraction, label = report.progress_fraction, (report.progress_label or "").strip()
    _store(
        user,
        checked_text(report.session_id, "A session's id"),
        item=item,
        media_type=report.media_type,
        media_file_id=files.first(),
        progress_fraction=None if fraction is None else min(max(fraction, 0), 1),
        progress_label=checked_text(label, "A label") if label else None,
        play_state=report.play_state,
        device_id=checked_text(report.device_id, "A device's id"),
    )
    return True


@transaction.atomic
def report_song(user: User, song: Item, app_name: str) -> None:
    """Note that an app has started a song that the user sees. It counts as playing to its end."""
    length_ms = total_length_ms(stretches_of(None, [song.pk])[song.pk])
    _store(
        user,
        f"app:{app_name}",
        item=song,
        media_type=song.kind,
        play_state=PlayState.PLAYING,
        device_id=app_name,
        ends_at=timezone.now() + timedelta(milliseconds=length_ms),
    )


def live_activities() -> QuerySet[Activity]:
    return Activity.objects.filter(Q(heartbeat_at__gt=live_since()) | Q(ends_at__gt=timezone.now()))


def _store(user: User, session_id: str, **values: Any) -> None:
    Activity.objects.exclude(pk__in=live_activities()).delete()
    values |= {"node_name": this_node().name, "heartbeat_at": timezone.now()}
    Activity.objects.update_or_create(user=user, session_id=session_id, defaults=values)
    newest = Activity.objects.filter(user=user).order_by("-heartbeat_at")
    bulk.delete(Activity, newest.values_list("pk", flat=True)[MAX_ACTIVITIES:])
    publish(NOW_PLAYING_TOPIC)


def end_activity(user: User, session_id: str) -> bool:
    own = Activity.objects.filter(user=user, session_id=checked_text(session_id, "A session's id"))
    if ended := own.delete()[0] > 0:
        publish(NOW_PLAYING_TOPIC)
    return ended
