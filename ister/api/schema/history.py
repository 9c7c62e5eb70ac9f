"""Watch status, history, continue watching and the place in a book."""

from collections.abc import Callable, Iterable
from typing import Any

from django.db.models import Aggregate, Count, Max, Sum
from graphene import ID, Argument, Boolean, Float, Int, ObjectType, String

from ister.api.engine.batching import batched, grouped
from ister.api.engine.context import Context
from ister.api.engine.declare import enum_of, field, list_of, mutation, query, required, value
from ister.api.schema.objects import Book, Chapter, Episode, Game, Movie, PodcastEpisode, Track
from ister.api.schema.pages import optional_id
from ister.api.schema.user_objects import MediaType, RecentlyWatched, WatchStatus, milliseconds
from ister.catalog import models
from ister.catalog.models import Item
from ister.catalog.queries.items import items_by_id
from ister.db.instances import instances
from ister.instants import instant, parse_instant
from ister.playback import continue_watching, history, positions, reading
from ister.playback.vocabulary import kind_of

DEFAULT_HISTORY_SIZE = 100
MAX_HISTORY_SIZE = 1000
BookProgressMode = enum_of("BookProgressMode", "How a book was last used.", reading.Mode)
TrackHistoryScope = enum_of("TrackHistoryScope", "Whose tracks.", ("album", "artist"))
_ID = ID(required=True)
_DATE = String(description="ISO 8601. By default, now.")
_MEDIA = {"media_type": Argument(required(MediaType)), "media_id": _ID}


class BookProgress(ObjectType):
    mode = value(required(BookProgressMode), "mode")
    progress = Float(required=True, description="In the whole book, from 0 to 1.")
    finished = Boolean(required=True)
    duration_in_milliseconds = milliseconds("duration_ms", Int, "Null while reading.")
    position_in_milliseconds = milliseconds("position_ms", Int, "Null while reading.")
    updated_at = value(required(String), lambda progress: instant(progress.updated_at))


@field((Movie, Episode, Book, Chapter, PodcastEpisode), list_of(WatchStatus))
@batched
def watch_status(items: list[Item], context: Context) -> dict[int, list[models.WatchStatus]]:
    """Yours, the newest first."""
    return grouped(history.statuses_of(context.user), "item_id", items)


def _declare_total(
    owner: Any, name: str, type_: Any, total: Aggregate, shown: Callable[[Any], Any]
) -> None:
    @field(owner, type_, named=name)
    @batched
    def of_plays(items: list[Item], context: Context) -> dict[int, Any]:
        plays = history.statuses_of(context.user).filter(item__among=[item.pk for item in items])
        totals = dict(plays.order_by().values_list("item_id").annotate(total=total))
        return {item.pk: shown(totals.get(item.pk)) for item in items}


_declare_total(Track, "play_count", Int, Count("pk"), lambda count: count)
_declare_total(Track, "last_played_at", String, Max("updated_at"), instant)
_declare_total(Game, "last_played", String, Max("updated_at"), instant)
_declare_total(Game, "play_time_ms", required(Float), Sum("progress_ms"), lambda ms: int(ms or 0))


@field(Book, BookProgress)
@batched
def progress(books: list[Item], context: Context) -> dict[int, reading.Progress | None]:
    """Null if you have not begun it."""
    places = reading.started_places(context.user, [book.pk for book in books])
    return {book_id: place.progress for book_id, place in places.items()}


@field(Book, Chapter)
@batched
def resume_chapter(books: list[Item], context: Context) -> dict[int, Item | None]:
    """Where you stopped listening. Null before you begin, and after the end."""
    places = reading.started_places(context.user, [book.pk for book in books])
    wanted = {key: found.id for key, place in places.items() if (found := place.resume_chapter)}
    chapters = items_by_id(context.scope, wanted.values())
    return {book_id: chapters.get(chapter_id) for book_id, chapter_id in wanted.items()}


@query(list_of(RecentlyWatched), library_id=ID())
def recently_watched(
    context: Context, library_id: str | None = None
) -> list[continue_watching.Continuation]:
    """What you are in the middle of, the most recent first."""
    return continue_watching.continuations(context.user, optional_id(library_id))


@query(required(list_of(WatchStatus)), **_MEDIA)
def playback_history(
    context: Context, media_type: str, media_id: str
) -> Iterable[models.WatchStatus]:
    """The newest first. A book's includes that of its chapters."""
    return instances(history.history_of(context.user, context.scope, kind_of(media_type), media_id))


@query(
    required(list_of(WatchStatus)), scope=Argument(required(TrackHistoryScope)), id=_ID, limit=Int()
)
def track_playback_history(
    context: Context, scope: str, id: str, limit: int | None = None
) -> Iterable[models.WatchStatus]:
    """The newest first."""
    count = DEFAULT_HISTORY_SIZE if limit is None else min(max(limit, 1), MAX_HISTORY_SIZE)
    return instances(history.track_history(context.user, context.scope, scope, id)[:count])


@mutation(required(WatchStatus), played_at=_DATE, **_MEDIA)
def mark_played(
    context: Context, media_type: str, media_id: str, played_at: str | None = None
) -> models.WatchStatus:
    """Add a finished play. One with the date of a stored play is not added again."""
    at = parse_instant(played_at)
    return history.mark_played(context.user, kind_of(media_type), media_id, at)


@mutation(required(Boolean), media_id=_ID, watched=Boolean(required=True, default_value=True))
def set_watched(context: Context, media_id: str, watched: bool) -> bool:
    """Of an item and all that it holds, such as a season. False deletes their plays."""
    history.set_watched(context.user, media_id, watched=watched)
    return True


@mutation(WatchStatus, media_id=_ID, progress_in_milliseconds=Int(required=True), played_at=_DATE)
def save_position(
    context: Context, media_id: str, progress_in_milliseconds: int, played_at: str | None = None
) -> models.WatchStatus | None:
    """Without a queue. Null if a newer position is stored."""
    at = parse_instant(played_at)
    return positions.save_position(context.user, media_id, progress_in_milliseconds, at=at)


@mutation(required(Boolean), id=_ID)
def delete_watch_status(context: Context, id: str) -> bool:
    """False if you have no such row."""
    return history.delete_status(context.user, id)


@mutation(required(Boolean), hidden=Boolean(required=True, default_value=True), **_MEDIA)
def hide_recently_watched(context: Context, media_type: str, media_id: str, hidden: bool) -> bool:
    """Take an entry off `recentlyWatched` until you play on. Your progress stays."""
    continue_watching.set_hidden(context.user, kind_of(media_type), media_id, hidden=hidden)
    return True


@mutation(
    required(WatchStatus),
    book_id=_ID,
    location=String(required=True),
    progress=Float(required=True),
)
def update_reading_progress(
    context: Context, book_id: str, location: str, progress: float
) -> models.WatchStatus:
    return reading.record_reading(context.user, book_id, location, progress)


@mutation(required(WatchStatus), game_id=_ID, duration_ms=Int(required=True))
def record_game_played(context: Context, game_id: str, duration_ms: int) -> models.WatchStatus:
    return history.record_game_played(context.user, game_id, duration_ms)
