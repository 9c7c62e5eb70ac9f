"""What a player reports every few seconds, also while paused."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from ister.accounts.models import User
from ister.catalog.models import PlayQueue
from ister.catalog.models.queues import PlayState, RepeatMode
from ister.catalog.nodes import this_node
from ister.catalog.queries.stretches import parse_media_id, present_links, stretches_of
from ister.errors import IsterError, NotFoundError
from ister.playback.entries import find_entry
from ister.playback.history import record_progress
from ister.playback.media import parts_of
from ister.playback.podcast_downloads import request_upcoming
from ister.playback.queues import locked
from ister.playback.sessions.following import followers_of

MAX_DEVICE_ID_LENGTH = 200


@dataclass(frozen=True, slots=True)
class Heartbeat:
    entry_id: object
    progress_ms: int  # In the media file.
    play_state: PlayState = PlayState.PLAYING
    repeat_mode: RepeatMode | None = None
    device_id: str | None = None
    anchor_position_ms: int | None = None
    anchor_server_time_ms: float | None = None
    stream_settings: Mapping[str, Any] | None = None  # Without them, the earlier ones stand.


def beat(user: User, queue: PlayQueue, heartbeat: Heartbeat) -> None:
    """Note where the owner's player is, store their progress, and let the queue grow."""
    if queue.user_id != user.pk:  # Controllers and followers do not report.
        raise NotFoundError("No such play queue.")
    if len(heartbeat.device_id or "") > MAX_DEVICE_ID_LENGTH:
        raise IsterError(f"A deviceId has at most {MAX_DEVICE_ID_LENGTH} characters.")
    node_name = this_node().name
    with locked(queue):
        entry = find_entry(queue.entries.all(), heartbeat.entry_id)
        before = queue.current_id, queue.progress_ms
        if entry.pk != queue.current_id:
            queue.media_file_id = None
        if heartbeat.stream_settings is not None:
            queue.stream_settings = dict(heartbeat.stream_settings)
            if file_id := parse_media_id(queue.stream_settings.pop("media_file_id", None))[0]:
                links = present_links(None).filter(item=entry.item_id, file=file_id)
                queue.media_file_id = file_id if links.exists() else None
        if entry.part and queue.media_file_id is None:
            part = parts_of(stretches_of(None, [entry.item_id])[entry.item_id]).get(entry.part)
            queue.media_file_id = part.file_id if part else None
        queue.current = entry
        queue.progress_ms = max(heartbeat.progress_ms, 0)  # Decoders start a little below 0.
        queue.play_state, queue.repeat_mode = heartbeat.play_state, heartbeat.repeat_mode
        queue.anchor_position_ms = heartbeat.anchor_position_ms
        queue.anchor_server_time_ms = heartbeat.anchor_server_time_ms
        queue.device_id, queue.node_name = heartbeat.device_id, node_name
        queue.heartbeat_at = timezone.now()
        if entry.pk != before[0]:
            request_upcoming(queue)
        # A paused player keeps reporting, which must not undo what the user did since.
        if (entry.pk, queue.progress_ms) != before:
            listeners = {user, *(follower.user for follower in followers_of(queue))}
            for listener in sorted(listeners, key=lambda each: each.pk):
                record_progress(listener, entry, queue.progress_ms, queue.media_file_id)
