"""Listening along: devices that play a queue in step with its owner."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.models import PlayQueue
from ister.catalog.queries.items import parse_id
from ister.errors import IsterError
from ister.playback.events import publish
from ister.playback.models import Follower
from ister.playback.sessions import commands
from ister.playback.sessions.sharing import controlled_session, controllers_of
from ister.playback.sessions.vocabulary import (
    NOW_PLAYING_TOPIC,
    FollowResult,
    PlaybackCommandType,
    checked_text,
    live_since,
)

MAX_FOLLOWING_DEVICES = 50  # Of one user, on one queue.


def live_followers() -> QuerySet[Follower]:
    """Return the followers that are online. Callers check that the queue is still shared."""
    return Follower.objects.filter(seen_at__gt=live_since(), removed=False, user__is_active=True)


def followers_of(queue: PlayQueue) -> list[Follower]:
    rows = list(live_followers().filter(queue=queue).select_related("user").order_by("pk"))
    allowed = controllers_of(queue) if rows else ()
    return [row for row in rows if row.user_id in allowed]


@transaction.atomic
def follow(user: User, queue_id: object, device_id: str, *, active: bool) -> FollowResult:
    """Start, keep up or stop following."""
    own = Follower.objects.filter(queue=parse_id(queue_id), user=user)
    this = own.filter(device_id=checked_text(device_id, "A device's id"))
    queue = controlled_session(user, queue_id)
    if not active:
        if stopped := this.filter(removed=False).delete()[0]:
            publish(NOW_PLAYING_TOPIC)
        return FollowResult.OK if queue or stopped else FollowResult.NOT_FOUND
    Follower.objects.filter(seen_at__lte=live_since()).delete()
    if queue is None or this.filter(removed=True).exists():
        return FollowResult.NOT_FOUND
    if queue.current and not scope_of(user).items().filter(pk=queue.current.item_id).exists():
        return FollowResult.NO_LIBRARY_ACCESS
    if not this.update(seen_at=timezone.now()):
        if own.count() >= MAX_FOLLOWING_DEVICES:
            raise IsterError(f"At most {MAX_FOLLOWING_DEVICES} of your devices can follow a queue.")
        Follower.objects.get_or_create(queue=queue, user=user, device_id=device_id)
        publish(NOW_PLAYING_TOPIC)
    return FollowResult.OK


@transaction.atomic
def remove_followers(queue: PlayQueue, user_id: int, device_id: str | None) -> bool:
    """Send away one of a user's devices, or all of them. Return whether any was following."""
    rows = live_followers().filter(queue=queue, user=user_id)
    if device_id is not None:
        rows = rows.filter(device_id=checked_text(device_id, "A device's id"))
    device_ids = list(rows.order_by("pk").values_list("device_id", flat=True))
    rows.update(removed=True, seen_at=timezone.now())
    for each in device_ids:
        stop = PlaybackCommandType.STOP_FOLLOW
        commands.announce(commands.PlaybackCommand(queue.pk, stop, target_device_id=each))
    if device_ids:
        publish(NOW_PLAYING_TOPIC)
    return bool(device_ids)
