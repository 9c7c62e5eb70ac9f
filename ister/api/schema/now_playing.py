"""What is being played and read right now."""

import time
from typing import Any

from graphene import ID, Argument, Boolean, Float, Int, ObjectType, String

from ister.api.engine.context import Context
from ister.api.engine.declare import (
    enum_of,
    field,
    list_of,
    mutation,
    required,
    subscription,
    value,
)
from ister.api.engine.feeds import State
from ister.api.schema.activity import ServerActivitySnapshot
from ister.api.schema.user_objects import MediaType, PlayState, RepeatMode, milliseconds
from ister.instants import instant
from ister.playback.sessions import activities, vocabulary
from ister.playback.sessions.now_playing import LOOK_EVERY_S, LiveSession, SharedSnapshot, Snapshot

_snapshots = SharedSnapshot()
ActivityKind = enum_of("ActivityKind", "What a session is.", vocabulary.ActivityKind)


class PlaybackSession(ObjectType):
    """A queue or an activity that a player reported on in the last minute."""

    play_queue_id = ID(required=True, description="For an activity, its sessionId.")
    play_queue_item_id = ID()
    user_id = value(required(ID), lambda session: session.user.pk)
    user_name = value(String, lambda session: session.user.name)
    media_type = value(MediaType, "media_type")
    media_id = value(ID, lambda session: session.item.pk)
    title = value(String, lambda session: session.item.title)
    duration_in_milliseconds = milliseconds("duration_ms", Int, "Of the media file.")
    media_file_id = ID()
    artwork_image_id = ID()
    progress_in_milliseconds = milliseconds("progress_ms", required(Int), "In the media file.")
    play_state = value(required(PlayState), "play_state")
    node_name = String(required=True)
    updated_at = value(required(String), lambda session: instant(session.updated_at))
    follower_count = Int(required=True, description="In devices.")
    device_id = ID()
    device_name = String()
    anchor_position_ms = milliseconds("anchor_position_ms", Int, "At anchorServerTimeMs.")
    anchor_server_time_ms = Float(description="On the clock of /time.")
    repeat_mode = value(RepeatMode, "repeat_mode")
    activity_kind = value(required(ActivityKind), "activity_kind")
    progress_fraction = Float(description="Of an activity, from 0 to 1.")
    progress_label = String()


@field(PlaybackSession, required(Boolean))
def controllable(session: LiveSession, context: Context) -> bool:
    """By the caller."""
    return context.user.pk in session.controllers


@subscription(required(list_of(PlaybackSession)))
def now_playing(context: Context) -> State:
    """Your sessions and those shared with you: at once, and again after every change."""
    # The message about a change just before subscribing may still be on its way.
    opened_at = time.monotonic()
    return State(
        vocabulary.NOW_PLAYING_TOPIC,
        lambda context: [_snapshots.newer_than(opened_at).seen_by(context.user)],
        LOOK_EVERY_S,
    )


@field(ServerActivitySnapshot, required(list_of(PlaybackSession)), named="now_playing")
def sessions_now(snapshot: object, context: Context) -> list[LiveSession]:
    return Snapshot().seen_by(context.user)


@mutation(
    required(Boolean),
    session_id=ID(required=True),
    media_type=Argument(MediaType, required=True),
    media_id=ID(required=True),
    media_file_id=ID(),
    progress_fraction=Float(),
    progress_label=String(),
    play_state=Argument(PlayState, required=True),
    device_id=ID(required=True),
)
def report_activity(context: Context, **arguments: Any) -> bool:
    """Show a book, comic or game in nowPlaying for a minute. It stores no progress."""
    return activities.report_activity(context.user, activities.Report(**arguments))


@mutation(required(Boolean), session_id=ID(required=True))
def end_activity(context: Context, session_id: str) -> bool:
    return activities.end_activity(context.user, session_id)
