"""The sessions that are live on any node, and which of them someone may see."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

from ister.accounts.models import User
from ister.accounts.visibility import open_libraries, visible_libraries
from ister.catalog.kinds import FileState, ImageType, ItemKind
from ister.catalog.models import Item, ItemFile, PlayQueue
from ister.catalog.pictures import shown_images
from ister.db import bulk
from ister.playback.event_bus import EventBus
from ister.playback.models.sessions import Activity
from ister.playback.sessions.devices import devices_by_owner_and_id
from ister.playback.sessions.following import live_followers
from ister.playback.sessions.sharing import Audience, overrides_of, sharing_of
from ister.playback.sessions.vocabulary import ActivityKind, live_since

# Expiry and changes to the catalog send no message, so subscribers look this often.
LOOK_EVERY_S = 5


@dataclass(slots=True, kw_only=True)
class Session:
    play_queue_id: str  # Or the id that a player gave its activity.
    user: User
    item: Item
    media_type: str
    activity_kind: ActivityKind
    play_state: str
    node_name: str
    updated_at: datetime
    device_id: str | None
    media_file_id: int | None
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
    duration_ms: int | None = None
    artwork_image_id: int | None = None


class Snapshot:
    def __init__(self) -> None:
        self._sessions = [*_playing(), *_reading_or_gaming()]
        self._open_ids: set[int] = set()
        if self._sessions:
            _describe(self._sessions)
            self._open_ids.update(open_libraries().values_list("pk", flat=True))

    def seen_by(self, user: User) -> list[Session]:
        """Leaves out what is not shared with them, and what is in a library that they lack."""
        shared = [session for session in self._sessions if user.pk in session.viewers]
        if all(session.item.library_id in self._open_ids for session in shared):
            return shared
        library_ids = set(visible_libraries(user).values_list("pk", flat=True))
        return [session for session in shared if session.item.library_id in library_ids]


class SharedSnapshot:
    """Lets all subscribers of a process cost one reading for each change."""

    def __init__(self) -> None:
        self._latest: tuple[int, float, Snapshot] | None = None

    def newer_than(self, moment: float) -> Snapshot:
        """Return one from after this `time.monotonic()`, and after the last message."""
        heard, now = EventBus.messages_heard, time.monotonic()
        latest = self._latest
        if latest is None or latest[0] != heard or latest[1] < max(moment, now - LOOK_EVERY_S):
            self._latest = latest = heard, now, Snapshot()
        return latest[2]


def _playing() -> list[Session]:
    live = PlayQueue.objects.filter(heartbeat_at__gt=live_since(), current__item__visible=True)
    queues = sorted(live.select_related("user", "current__item__parent"), key=lambda q: q.pk)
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
        Session(
            play_queue_id=str(queue.pk),
            user=queue.user,
            item=queue.current.item,
            media_type=queue.current.item.kind,
            activity_kind=ActivityKind.PLAYBACK,
            play_state=queue.play_state,
            node_name=queue.node_name,
            updated_at=queue.heartbeat_at,
            device_id=queue.device_id,
            media_file_id=queue.media_file_id,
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


def _reading_or_gaming() -> list[Session]:
    live = Activity.objects.filter(heartbeat_at__gt=live_since(), item__visible=True)
    activities = list(live.select_related("user", "item__parent").order_by("pk"))
    sharing = sharing_of({each.user_id for each in activities}) if activities else {}
    return [
        Session(
            play_queue_id=each.session_id,
            user=each.user,
            item=each.item,
            media_type=each.media_type,
            activity_kind=(
                ActivityKind.GAME if each.item.kind == ItemKind.GAME else ActivityKind.READING
            ),
            play_state=each.play_state,
            node_name=each.node_name,
            updated_at=each.heartbeat_at,
            device_id=each.device_id,
            media_file_id=each.media_file_id,
            viewers=Audience.viewers(sharing[each.user_id]),
            progress_fraction=each.progress_fraction,
            progress_label=each.progress_label,
        )
        for each in activities
    ]


def _describe(sessions: list[Session]) -> None:
    devices = devices_by_owner_and_id({session.user.pk for session in sessions})
    covers = _covers({pk for session in sessions for pk in _lineage(session.item)})
    lengths_ms = _file_lengths_ms({session.item.pk for session in sessions})
    for session in sessions:
        device = devices.get((session.user.pk, session.device_id or ""))
        session.device_name = device.name if device else None
        own = (covers[pk] for pk in _lineage(session.item) if pk in covers)
        session.artwork_image_id = next(own, None)
        if session.activity_kind is ActivityKind.PLAYBACK and (
            files := lengths_ms[session.item.pk]
        ):
            if session.media_file_id not in files:
                session.media_file_id = next(iter(files))
            session.duration_ms = files[session.media_file_id]


def _lineage(item: Item) -> list[int]:
    """An episode is shown with its season's or show's cover, a track with its album's."""
    ids = (item.pk, item.parent_id, item.parent.parent_id if item.parent else None)
    return [pk for pk in ids if pk is not None]


def _covers(item_ids: set[int]) -> dict[int, int]:
    best_first = bulk.select(
        shown_images().filter(type=ImageType.COVER), "item", item_ids, "item", "pk"
    )
    return dict(reversed(best_first))


def _file_lengths_ms(item_ids: set[int]) -> dict[int, dict[int | None, int | None]]:
    """By item and file. Progress is in the file's time, also where items share a file."""
    links = ItemFile.objects.filter(is_extra=False, file__state=FileState.OK).order_by("part", "pk")
    lengths: dict[int, dict[int | None, int | None]] = defaultdict(dict)
    for pk, file_id, ms in bulk.select(
        links, "item", item_ids, "item", "file", "file__duration_ms"
    ):
        lengths[pk][file_id] = ms
    return lengths
