"""What a player reports every few seconds, also while paused."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from ister.accounts.models import User
from ister.catalog.kinds import ItemKind
from ister.catalog.models import PlayQueue, QueueEntry
from ister.catalog.models.queues import PlayState, RepeatMode
from ister.catalog.nodes import this_node
from ister.catalog.queries.stretches import parse_media_id, present_links
from ister.errors import IsterError, NotFoundError
from ister.playback.entries import find_entry
from ister.playback.media import as_played, film_parts, stretch_in, stretches_to_play
from ister.playback.podcast_downloads import request_upcoming
from ister.playback.positions import has_newer, record_progress
from ister.playback.queues import locked
from ister.playback.sessions.following import followers_of

MAX_DEVICE_ID_LENGTH = 200
UNREPORTED_MS = 30_000  # What a player gets through between two heartbeats, at triple speed.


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
    # How long ago the position last moved, by playing or seeking. An age needs no right clock.
    age_ms: int = 0


def beat(user: User, queue: PlayQueue, heartbeat: Heartbeat) -> None:
    """Note where the owner's player is, store their progress, and let the queue grow."""
    if queue.user_id != user.pk:  # Controllers and followers do not report.
        raise NotFoundError("No such play queue.")
    if len(heartbeat.device_id or "") > MAX_DEVICE_ID_LENGTH:
        raise IsterError(f"A deviceId has at most {MAX_DEVICE_ID_LENGTH} characters.")
    node_name = this_node().name
    with locked(queue):
        entry = find_entry(queue.entries.all(), heartbeat.entry_id)
        moved_at = timezone.now() - timedelta(milliseconds=min(max(heartbeat.age_ms, 0), 2**40))
        before = queue.current_id, queue.progress_ms
        is_late = heartbeat.age_ms > 0 and (entry.pk, heartbeat.progress_ms) != before
        if is_late and has_newer(user, entry.item_id, moved_at):
            return
        if entry.pk != queue.current_id:
            _finish_chapter_before(user, queue, entry, moved_at)
            queue.media_file_id = None
        if heartbeat.stream_settings is not None:
            queue.stream_settings = dict(heartbeat.stream_settings)
            if file_id := parse_media_id(queue.stream_settings.pop("media_file_id", None))[0]:
                links = present_links(None).filter(item=entry.item_id, file=file_id)
                queue.media_file_id = file_id if links.exists() else None
        if queue.media_file_id is None:
            queue.media_file_id = _unnamed_file(user, entry)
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
                record_progress(listener, entry, queue.progress_ms, queue.media_file_id, moved_at)


def _unnamed_file(user: User, entry: QueueEntry) -> int | None:
    """Return the file that a player plays if it names none, where the item has several."""
    stretches = stretches_to_play(None, [entry.item_id], user)[entry.item_id]
    if len(stretches) < 2:
        return None
    return film_parts(stretches).get(entry.part, stretches[0]).file_id


def _finish_chapter_before(user: User, queue: PlayQueue, entry: QueueEntry, at: datetime) -> None:
    """Finish the chapter that was playing, if play has run on from it into this entry."""
    left = queue.current
    if left is None or queue.heartbeat_at is None or queue.play_state != PlayState.PLAYING:
        return
    following = queue.entries.filter(position__gt=left.position).order_by("position")
    if left.item.kind != ItemKind.CHAPTER or following.first() != entry:
        return
    stretches = stretches_to_play(None, [left.item_id])[left.item_id]
    end_ms = as_played(ItemKind.CHAPTER, stretch_in(stretches, queue.media_file_id)).end_ms
    silent_ms = (timezone.now() - queue.heartbeat_at) / timedelta(milliseconds=1)
    if end_ms and end_ms - queue.progress_ms <= UNREPORTED_MS + silent_ms:
        record_progress(user, left, end_ms, queue.media_file_id, at - timedelta(microseconds=1))
