"""The types of user state, with the members that their own row holds. Other modules extend them."""

from operator import attrgetter
from typing import Any

from graphene import Boolean, Float, Int, ObjectType, String

from ister.api.engine.declare import enum_of, required, value
from ister.api.schema.media_files import MAX_INT
from ister.api.schema.objects import Identified
from ister.api.schema.pages import declare_media
from ister.catalog.kinds import ItemKind
from ister.catalog.models import queues
from ister.instants import instant
from ister.playback import vocabulary

MediaType = enum_of("MediaType", "What is played or read.", vocabulary.MediaType)
PlayState = enum_of("PlayState", "Whether a player is playing.", queues.PlayState)
RepeatMode = enum_of("RepeatMode", "What a player repeats.", queues.RepeatMode)
RankKind = enum_of("RankKind", "What a ranking goes by.", vocabulary.RankKind)
PlayQueueSourceType = enum_of("PlayQueueSourceType", "What fills a queue.", queues.SourceType)


def milliseconds(attribute: str, type_: Any = Int, description: str | None = None) -> Any:
    """Return a field for a time that may be longer than GraphQL's Int can say."""
    get = attrgetter(attribute)
    return value(type_, lambda row: get(row) and min(get(row), MAX_INT), description)


class PlayQueue(Identified, ObjectType):
    current_item_id = value(String, "current_id")
    progress_in_milliseconds = milliseconds("progress_ms", required(Int), "In the media file.")
    shuffle = Boolean(required=True)
    source_type = value(PlayQueueSourceType, "source_type")
    source_exhausted = Boolean(required=True, description="The queue will not grow by itself.")


class PlayQueueItem(Identified, ObjectType):
    position = Float(required=True, description="Only to sort by.")
    type = value(required(MediaType), "media_type")


class PlaylistItem(Identified, ObjectType):
    position = Float(required=True, description="Only to sort by.")
    type = value(required(MediaType), "media_type")


class WatchStatus(Identified, ObjectType):
    """One play, or the place in a book or a chapter."""

    play_queue_item_id = value(
        required(String),
        lambda status: status.entry_id or "",
        "Empty if it came from no queue.",
    )
    watched = Boolean(required=True)
    progress_in_milliseconds = milliseconds("progress_ms", required(Int), "In the media file.")
    reading_location = String()
    reading_progress = Float(description="From 0 to 1.")
    created_at = value(required(String), lambda status: instant(status.created_at))
    updated_at = value(required(String), lambda status: instant(status.updated_at))


class RecentlyWatched(ObjectType):
    """Something to continue with."""

    type = value(required(MediaType), "media_type")


declare_media(ItemKind.MOVIE, PlaylistItem, WatchStatus, RecentlyWatched)
declare_media(ItemKind.EPISODE, PlayQueueItem, PlaylistItem, WatchStatus, RecentlyWatched)
declare_media(ItemKind.TRACK, PlayQueueItem, PlaylistItem, WatchStatus)
declare_media(ItemKind.CHAPTER, PlayQueueItem, WatchStatus)
declare_media(ItemKind.CHAPTER, RecentlyWatched, by="chapter_id")
declare_media(ItemKind.BOOK, PlaylistItem, WatchStatus, RecentlyWatched)
declare_media(ItemKind.GAME, WatchStatus, RecentlyWatched)
declare_media(ItemKind.PODCAST_EPISODE, PlayQueueItem, PlaylistItem, WatchStatus, RecentlyWatched)
