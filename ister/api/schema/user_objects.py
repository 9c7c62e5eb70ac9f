"""The types of user state, with the members that their own row holds. Other modules extend them."""

from operator import attrgetter
from typing import Any

from graphene import Boolean, Float, Int, ObjectType, String

from ister.api.engine.batching import batched, referenced
from ister.api.engine.context import Context
from ister.api.engine.declare import enum_of, field, required, value
from ister.api.instants import instant
from ister.api.schema.media_files import MAX_INT
from ister.api.schema.objects import (
    Book,
    Chapter,
    Episode,
    Game,
    Identified,
    Movie,
    PodcastEpisode,
    Track,
)
from ister.catalog.kinds import PLAYABLE_KINDS, ItemKind
from ister.catalog.models import Item, queues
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
    progress_in_milliseconds = milliseconds("progress_ms", required(Int), "In the current file.")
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
    progress_in_milliseconds = milliseconds("progress_ms", required(Int), "In the file.")
    reading_location = String()
    reading_progress = Float(description="From 0 to 1.")
    created_at = value(required(String), lambda status: instant(status.created_at))
    updated_at = value(required(String), lambda status: instant(status.updated_at))


class RecentlyWatched(ObjectType):
    """Something to continue with."""

    type = value(required(MediaType), "media_type")


def declare_media(kind: ItemKind, type_: Any, *owners: Any, by: str = "item_id") -> None:
    """Add a field such as `movie`: the row's item, if it is of that kind and visible."""

    @field(owners, type_, named=kind.value)
    @batched
    def media(rows: list[Any], context: Context) -> dict[int, Item]:
        items = referenced(context.items, by, [row for row in rows if _may_be(row, kind)])
        return {row_id: item for row_id, item in items.items() if item.kind == kind}


def _may_be(row: object, kind: ItemKind) -> bool:
    """An entry knows its kind, which spares a queue of tracks the search for films."""
    media_type = getattr(row, "media_type", None)
    return media_type not in PLAYABLE_KINDS or media_type == kind


declare_media(ItemKind.MOVIE, Movie, PlayQueueItem, PlaylistItem, WatchStatus, RecentlyWatched)
declare_media(ItemKind.EPISODE, Episode, PlayQueueItem, PlaylistItem, WatchStatus, RecentlyWatched)
declare_media(ItemKind.TRACK, Track, PlayQueueItem, PlaylistItem, WatchStatus)
declare_media(ItemKind.CHAPTER, Chapter, PlayQueueItem, WatchStatus)
declare_media(ItemKind.CHAPTER, Chapter, RecentlyWatched, by="chapter_id")
declare_media(ItemKind.BOOK, Book, PlaylistItem, WatchStatus, RecentlyWatched)
declare_media(ItemKind.GAME, Game, WatchStatus, RecentlyWatched)
declare_media(
    ItemKind.PODCAST_EPISODE,
    PodcastEpisode,
    PlayQueueItem,
    PlaylistItem,
    WatchStatus,
    RecentlyWatched,
)
