"""Play queues and their heartbeat."""

from copy import copy
from typing import Any

from django.db.models import F, QuerySet
from graphene import ID, Argument, Boolean, Float, InputField, InputObjectType, Int

from ister.api.engine.batching import batched, grouped, referenced
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, enum_of, field, list_of, mutation, query, required
from ister.api.schema.filters import FilterKind, MediaFilterInput, without_nulls
from ister.api.schema.objects import Movie, SortingEnum, SortingOrder
from ister.api.schema.user_objects import (
    MediaType,
    PlayQueue,
    PlayQueueItem,
    PlayQueueSourceType,
    PlayState,
    RankKind,
    RepeatMode,
)
from ister.catalog import models
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item, QueueEntry
from ister.catalog.queries.stretches import stretches_of
from ister.playback import queues
from ister.playback.heartbeat import Heartbeat, beat
from ister.playback.media import film_parts, media_id, resumed_files, stretches_to_play
from ister.playback.queue_sources import QueueRequest
from ister.playback.sessions.sharing import controlled_queue
from ister.playback.vocabulary import kind_of

SubtitleFormat = enum_of("SubtitleFormat", "How a player takes subtitles.", ("webvtt", "srt"))
_ID = ID(required=True)


class CreatePlayQueueInput(InputObjectType):
    source_type = InputField(required(PlayQueueSourceType))
    source_id = ID(description="For FILTER: a saved view, unless `filter` is given.")
    start_id = ID(description="The item to play first.")
    shuffle = Boolean(description="Needed for LIBRARY.")
    rank_kind = InputField(RankKind, description="Needed for ARTIST.")
    filter = InputField(MediaFilterInput)
    filter_kind = InputField(FilterKind)
    library_id = ID(description="Narrows `filter`.")
    sorting = InputField(SortingEnum)
    sorting_order = InputField(SortingOrder)


class StreamSettingsInput(InputObjectType):
    direct = Boolean(required=True)
    transcode = Boolean(required=True)
    subtitle_format = InputField(SubtitleFormat)
    media_file_id = ID(description="Which of the item's files is playing.")


def _entries() -> QuerySet[QueueEntry]:
    return QueueEntry.objects.order_by("position", "pk").annotate(
        media_type=F("item__kind"), library_id=F("item__library"), is_present=F("item__visible")
    )


@field(PlayQueue, list_of(PlayQueueItem))
@batched
def play_queue_items(rows: list[models.PlayQueue], context: Context) -> dict[int, list[QueueEntry]]:
    return grouped(_entries(), "queue_id", rows)


@field(PlayQueue, PlayQueueItem)
@batched
def current_item(rows: list[models.PlayQueue], context: Context) -> dict[int, QueueEntry]:
    return referenced(_entries(), "current_id", rows)


@field(PlayQueue, ID)
@batched
def current_media_file_id(rows: list[models.PlayQueue], context: Context) -> dict[int, str]:
    current = current_item.load(rows, context)
    stretches = stretches_of(context.scope, {entry.item_id for entry in current.values()})
    return {
        queue.pk: media_id(entry.media_type, stretch)
        for queue in rows
        if (entry := current.get(queue.pk))
        for stretch in stretches[entry.item_id]
        if stretch.file_id == queue.media_file_id
    }


@field(PlayQueueItem, Movie)
@batched
def movie(entries: list[Any], context: Context) -> dict[int, Item]:
    """A film in parts has an entry for each, with that part first in `mediaFile`.

    Clients cache objects by id, and would give all these entries one part. So where the first file
    is not the film's usual one, its id has leading zeros. Every argument takes that id too.
    """
    of_films = [entry for entry in entries if entry.media_type == ItemKind.MOVIE]
    films = referenced(context.items, "item_id", of_films)
    in_parts = [entry for entry in of_films if entry.part and entry.pk in films]
    stretches = stretches_to_play(
        context.scope, {entry.item_id for entry in in_parts}, context.user
    )
    resumed = resumed_files(context.user, stretches)
    for entry in in_parts:
        own = stretches[entry.item_id]
        part = film_parts(own).get(entry.part)
        if part and part.file_id != resumed.get(entry.item_id, own[0].file_id):
            film: Any = copy(films[entry.pk])
            film.shown_id, film.first_file_id = f"{'0' * entry.part}{film.pk}", part.file_id
            films[entry.pk] = film
    return films


add_field(
    PlayQueueItem,
    "part",
    required(Int),
    lambda entry, _: entry.part,
    "Of a film in several files; otherwise 0.",
)


@field(PlayQueueItem, required(Boolean))
def accessible(entry: Any, context: Context) -> bool:
    """If not, its library is closed to you or its file is gone, and it shows no item."""
    return entry.is_present and context.scope.covers(entry.library_id, "items", entry.item_id)


@query(PlayQueue, id=_ID)
def get_play_queue(context: Context, id: str) -> models.PlayQueue | None:
    return controlled_queue(context.user, id)


@mutation(required(PlayQueue), input=Argument(required(CreatePlayQueueInput)))
def create_play_queue(context: Context, input: dict[str, Any]) -> models.PlayQueue:
    return queues.create_queue(context.user, QueueRequest(**without_nulls(input)))


@mutation(
    PlayQueue,
    id=_ID,
    progress_in_milliseconds=Int(required=True),
    play_queue_item_id=_ID,
    stream_settings=Argument(StreamSettingsInput),
    play_state=Argument(PlayState),
    device_id=ID(),
    anchor_position_ms=Int(),
    anchor_server_time_ms=Float(),
    repeat_mode=Argument(RepeatMode),
    age_ms=Int(description="How long ago the position last moved. An outdated one is not stored."),
)
def update_play_queue(
    context: Context, id: str, progress_in_milliseconds: int, play_queue_item_id: str, **more: Any
) -> models.PlayQueue:
    """The heartbeat: send it about every 10 seconds, also while paused."""
    queue = queues.find_queue(context.user, id)
    heartbeat = Heartbeat(play_queue_item_id, progress_in_milliseconds, **without_nulls(more))
    beat(context.user, queue, heartbeat)
    return queue


@mutation(
    required(PlayQueue),
    play_queue_id=_ID,
    media_type=Argument(required(MediaType)),
    media_id=_ID,
    after_play_queue_item_id=ID(),
)
def add_play_queue_item(
    context: Context,
    play_queue_id: str,
    media_type: str,
    media_id: str,
    after_play_queue_item_id: str | None = None,
) -> models.PlayQueue:
    """Behind the given entry, or else at the end."""
    queue = queues.find_queue(context.user, play_queue_id)
    queues.add_item(context.user, queue, kind_of(media_type), media_id, after_play_queue_item_id)
    return queue


@mutation(required(PlayQueue), play_queue_id=_ID, album_id=_ID)
def add_play_queue_album(context: Context, play_queue_id: str, album_id: str) -> models.PlayQueue:
    queue = queues.find_queue(context.user, play_queue_id)
    queues.add_album(context.user, queue, album_id)
    return queue


@mutation(
    required(PlayQueue), play_queue_id=_ID, play_queue_item_id=_ID, after_play_queue_item_id=ID()
)
def move_play_queue_item(
    context: Context,
    play_queue_id: str,
    play_queue_item_id: str,
    after_play_queue_item_id: str | None = None,
) -> models.PlayQueue:
    """Behind the given entry, or else to the front."""
    queue = queues.find_queue(context.user, play_queue_id)
    queues.move_entry(queue, play_queue_item_id, after_play_queue_item_id)
    return queue


@mutation(required(PlayQueue), play_queue_id=_ID, play_queue_item_id=_ID)
def remove_play_queue_item(
    context: Context, play_queue_id: str, play_queue_item_id: str
) -> models.PlayQueue:
    queue = queues.find_queue(context.user, play_queue_id)
    queues.remove_entry(queue, play_queue_item_id)
    return queue
