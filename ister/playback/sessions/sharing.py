"""Who may see what a user plays, and who may control it. Admins are no exception."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from django.db import transaction
from django.utils import timezone

from ister.accounts.models import User
from ister.catalog.models import PlayQueue
from ister.catalog.queries.items import parse_id
from ister.playback.events import publish
from ister.playback.models import QueueSharing, Sharing
from ister.playback.sessions.vocabulary import (
    NOW_PLAYING_TOPIC,
    ControlScope,
    SharingScope,
    live_since,
)

# Queue ids can be guessed, so others reach a queue only while it is in recent use.
SHARED_AFTER_USE = timedelta(minutes=10)


@dataclass(frozen=True, slots=True)
class Audience:
    owner_id: int
    scope: str = SharingScope.PRIVATE
    listed_ids: Collection[int] = ()

    def __contains__(self, user_id: object) -> bool:
        if user_id == self.owner_id or self.scope == SharingScope.EVERYONE:
            return True
        return self.scope == SharingScope.ALLOWLIST and user_id in self.listed_ids

    @classmethod
    def viewers(cls, sharing: Sharing) -> Self:
        return cls(sharing.user_id, sharing.now_playing_scope, sharing.viewer_ids)

    @classmethod
    def controllers(cls, sharing: Sharing, override: QueueSharing | None) -> Self:
        rule = override or sharing
        if rule.control_scope == ControlScope.SAME_AS_NOW_PLAYING:
            return cls.viewers(sharing)
        return cls(sharing.user_id, rule.control_scope, rule.controller_ids)


def sharing_of(user_ids: Iterable[int]) -> dict[int, Sharing]:
    wanted = list(user_ids)
    stored = {row.user_id: row for row in Sharing.objects.filter(user__among=wanted)}
    return {pk: stored.get(pk) or Sharing(user_id=pk) for pk in wanted}


def overrides_of(queues: Iterable[PlayQueue]) -> dict[int, QueueSharing]:
    rows = QueueSharing.objects.filter(queue__among=[queue.pk for queue in queues])
    return {row.queue_id: row for row in rows}


def controllers_of(queue: PlayQueue) -> Audience:
    sharing = sharing_of([queue.user_id])[queue.user_id]
    return Audience.controllers(sharing, overrides_of([queue]).get(queue.pk))


def may_control(user: User, queue: PlayQueue) -> bool:
    if queue.user_id == user.pk:
        return True
    used_at = max(queue.used_at, queue.heartbeat_at or queue.used_at)
    return timezone.now() - used_at < SHARED_AFTER_USE and user.pk in controllers_of(queue)


def controlled_queue(user: User, queue_id: object) -> PlayQueue | None:
    queue = PlayQueue.objects.filter(pk=parse_id(queue_id)).first()
    return queue if queue and may_control(user, queue) else None


def controlled_session(user: User, queue_id: object) -> PlayQueue | None:
    """Like `controlled_queue`, but only while a player reports on it."""
    queue = controlled_queue(user, queue_id)
    return queue if queue and queue.heartbeat_at and queue.heartbeat_at > live_since() else None


def own_queue(user: User, queue_id: object) -> PlayQueue | None:
    return PlayQueue.objects.filter(pk=parse_id(queue_id), user=user).first()


@transaction.atomic
def update_sharing(
    user: User,
    now_playing_scope: str,
    control_scope: str,
    viewer_ids: Iterable[object],
    controller_ids: Iterable[object],
) -> Sharing:
    values = {
        "now_playing_scope": now_playing_scope,
        "control_scope": control_scope,
        "viewer_ids": _known_users(viewer_ids),
        "controller_ids": _known_users(controller_ids),
    }
    publish(NOW_PLAYING_TOPIC)
    return Sharing.objects.update_or_create(user=user, defaults=values)[0]


@transaction.atomic
def override_sharing(
    queue: PlayQueue, control_scope: str | None, controller_ids: Iterable[object]
) -> None:
    """Set who controls one queue. Without a scope, the owner's settings count again."""
    if control_scope is None:
        QueueSharing.objects.filter(queue=queue).delete()
    else:
        values = {"control_scope": control_scope, "controller_ids": _known_users(controller_ids)}
        QueueSharing.objects.update_or_create(queue=queue, defaults=values)
    publish(NOW_PLAYING_TOPIC)


def _known_users(ids: Iterable[object]) -> list[int]:
    """Return the ids of the users that exist. A player may send that of a removed one."""
    known = User.objects.filter(pk__among=[parse_id(each) for each in ids])
    return list(known.order_by("pk").values_list("pk", flat=True))
