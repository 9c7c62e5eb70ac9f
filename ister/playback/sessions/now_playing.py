"""The sessions that are live on any node, and which of them someone may see."""

import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item, Library, PlayQueue
from ister.catalog.queries.pictures import artwork_of
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import stretches_of
from ister.db import bulk
from ister.playback.event_bus import EventBus
from ister.playback.media import as_played, media_id, stretch_in
from ister.playback.sessions.activities import live_activities
from ister.playback.sessions.devices import devices_by_owner_and_id
from ister.playback.sessions.following import live_followers
from ister.playback.sessions.sharing import Audience, overrides_of, sharing_of
from ister.playback.sessions.vocabulary import ActivityKind, live_since

# Expiry and changes to the catalog send no message, so subscribers look this often.
LOOK_EVERY_S = 5
_ACTIVITY_KINDS: dict[str, ActivityKind] = {
    ItemKind.GAME: ActivityKind.GAME,
    ItemKind.BOOK: ActivityKind.READING,
}


@dataclass(slots=True, kw_only=True)
class LiveSession:
    play_queue_id: str  # Or the id that a player gave its activity.
    user: User
    item: Item
    media_type: str
    activity_kind: ActivityKind
    play_state: str
    node_name: str
    updated_at: datetime
    device_id: str | None
    file_id: int | None
    viewers: Audience
    controllers: Audience | tuple[()] = ()
    play_queue_item_id: int | None = None
    progress_ms: int = 0
    anchor_position_ms: int | None = None
    anchor_server_time_ms: float | None = None
    repeat_mode: str | None = None
    follower_count: int = 0
    progress_fraction: float | None = None
    progress_label: str | None = None
    device_name: str | None = None
    media_file_id: str | None = None
    duration_ms: int | None = None
    artwork_image_id: int | None = None


class Snapshot:
    def __init__(self) -> None:
        self._sessions = [*_playing(), *_without_a_queue()]
        self._open_ids: set[int] = set()
        if self._sessions:
            libraries = list(Library.objects.all())
            _describe(self._sessions, Scope.of(libraries))
            self._open_ids.update(library.pk for library in libraries if library.visible_to_all)

    def seen_by(self, user: User) -> list[LiveSession]:
        """Return the sessions that are shared with a user, of what they may see."""
        shared = [session for session in self._sessions if user.pk in session.viewers]
        are_open = all(session.item.library_id in self._open_ids for session in shared)
        if not shared or (are_open and not user.is_limited):
            return shared
        scope = scope_of(user)
        return [one for one in shared if scope.covers(one.item.library_id, "items", one.item.pk)]


class SharedSnapshot:
    """Reads the sessions once for each change, for all subscribers of a process."""

    def __init__(self) -> None:
        self._latest: tuple[int, float, Snapshot] | None = None

    def newer_than(self, moment: float) -> Snapshot:
        """Return one from after this `time.monotonic()`, and after the last message."""
        heard, now = EventBus.messages_heard, time.monotonic()
        latest = self._latest
        if latest is None or latest[0] != heard or latest[1] < max(moment, now - LOOK_EVERY_S):
            self._latest = latest = heard, now, Snapshot()
        return latest[2]


def _playing() -> list[LiveSession]:
    live = PlayQueue.objects.filter(heartbeat_at__gt=live_since(), current__item__visible=True)
    queues = sorted(live.select_related("user", "current__item"), key=lambda q: q.pk)
    if not queues:
        return []
    sharing, overrides = sharing_of({queue.user_id for queue in queues}), overrides_of(queues)
    controllers = {
        queue.pk: Audience.controllers(sharing[queue.user_id], overrides.get(queue.pk))
        for queue in queues
    }
    following = bulk.select(live_followers(), "queue", controllers, "queue", "user")
    follower_counts = Counter(pk for pk, user_id in following if user_id in controllers[pk])
    return [
        LiveSession(
            play_queue_id=str(queue.pk),
            user=queue.user,
            item=queue.current.item,
            media_type=queue.current.item.kind,
            activity_kind=ActivityKind.PLAYBACK,
            play_state=queue.play_state,
            node_name=queue.node_name,
            updated_at=queue.heartbeat_at,
            device_id=queue.device_id,
            file_id=queue.media_file_id,
            viewers=Audience.viewers(sharing[queue.user_id]),
            controllers=controllers[queue.pk],
            play_queue_item_id=queue.current_id,
            progress_ms=queue.progress_ms,
            anchor_position_ms=queue.anchor_position_ms,
            anchor_server_time_ms=queue.anchor_server_time_ms,
            repeat_mode=queue.repeat_mode,
            follower_count=follower_counts[queue.pk],
        )
        for queue in queues
        if queue.current and queue.heartbeat_at
    ]


def _without_a_queue() -> list[LiveSession]:
    live = live_activities().filter(item__visible=True)
    activities = list(live.select_related("user", "item").order_by("pk"))
    sharing = sharing_of({each.user_id for each in activities}) if activities else {}
    return [
        LiveSession(
            play_queue_id=each.session_id,
            user=each.user,
            item=each.item,
            media_type=each.media_type,
            activity_kind=_ACTIVITY_KINDS.get(each.item.kind, ActivityKind.PLAYBACK),
            play_state=each.play_state,
            node_name=each.node_name,
            updated_at=each.heartbeat_at,
            device_id=each.device_id,
            file_id=each.media_file_id,
            media_file_id=str(each.media_file_id) if each.media_file_id else None,
            viewers=Audience.viewers(sharing[each.user_id]),
            progress_fraction=each.progress_fraction,
            progress_label=each.progress_label,
            device_name=each.device_id if each.ends_at else None,  # An app gives its name.
        )
        for each in activities
    ]


def _describe(sessions: list[LiveSession], scope: Scope) -> None:
    devices = devices_by_owner_and_id({session.user.pk for session in sessions})
    artwork = artwork_of(scope, [session.item for session in sessions])
    stretches = stretches_of(scope, {session.item.pk for session in sessions})
    for session in sessions:
        device = devices.get((session.user.pk, session.device_id or ""))
        session.device_name = device.name if device else session.device_name
        cover = artwork[session.item.pk].cover
        session.artwork_image_id = cover.id if cover else None
        if session.activity_kind is ActivityKind.PLAYBACK and (own := stretches[session.item.pk]):
            kind, stretch = session.item.kind, stretch_in(own, session.file_id)
            session.media_file_id = media_id(kind, stretch)
            session.duration_ms = as_played(kind, stretch).file_ms or None
