"""The caller's ratings, settings and ways of sorting."""

from operator import itemgetter
from typing import Any

from graphene import ID, Argument, Boolean, InputObjectType, Int, ObjectType, String

from ister.api.engine.batching import batched
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, enum_of, field, list_of, mutation, query, required
from ister.api.schema.objects import TYPES, Library, Series, SortingEnum, SortingOrder
from ister.catalog import kinds, models
from ister.catalog.kinds import RATED_KINDS, ItemKind
from ister.catalog.models import Item
from ister.playback import preferences, ratings, reading
from ister.playback.user_settings import Settings, save_settings, settings_of

RatingMediaType = enum_of("RatingMediaType", "What can be rated.", RATED_KINDS)
ReadingDirection = enum_of("ReadingDirection", "The way that pages turn.", ("ltr", "rtl"))
_ID = ID(required=True)


class _Settings:
    preferred_audio_languages = required(list_of(String))
    preferred_subtitle_languages = required(list_of(String))
    direct_play = Boolean(required=True)
    transcode = Boolean(required=True)
    max_video_height = Int()


class UserSettings(_Settings, ObjectType):
    auto_skip_intro = Boolean(required=True)
    hide_subtitles_matching_audio = Boolean(required=True)


class UserSettingsInput(_Settings, InputObjectType):
    auto_skip_intro = Boolean(required=True, default_value=False)
    hide_subtitles_matching_audio = Boolean(required=True, default_value=False)


@query(required(UserSettings))
def user_settings(context: Context) -> Settings:
    return settings_of(context.user)


@mutation(required(UserSettings), input=Argument(required(UserSettingsInput)))
def update_user_settings(context: Context, input: dict[str, Any]) -> Settings:
    return save_settings(context.user, dict(input))


@field(tuple(TYPES[kind] for kind in RATED_KINDS), Int)
@batched
def rating(items: list[Item], context: Context) -> dict[int, int]:
    """Yours, from 1 to 10."""
    return ratings.ratings_of(context.user, [item.pk for item in items])


@mutation(
    required(Boolean), media_type=Argument(required(RatingMediaType)), media_id=_ID, rating=Int()
)
def set_rating(context: Context, media_type: str, media_id: str, rating: int | None = None) -> bool:
    """From 1 to 10, or null to clear it."""
    ratings.set_rating(context.user, ItemKind(media_type), media_id, rating)
    return True


@batched
def _sortings(libraries: list[models.Library], context: Context) -> dict[int, tuple[str, str]]:
    return preferences.library_sortings(context.user, [library.pk for library in libraries])


add_field(Library, "sorting", required(SortingEnum), _sortings.each(itemgetter(0)))
add_field(Library, "sorting_order", required(SortingOrder), _sortings.each(itemgetter(1)))


@mutation(
    required(Boolean),
    library_id=_ID,
    sorting=Argument(required(SortingEnum)),
    sorting_order=Argument(required(SortingOrder)),
)
def set_library_sorting(
    context: Context, library_id: str, sorting: kinds.Sorting, sorting_order: kinds.SortingOrder
) -> bool:
    preferences.set_library_sorting(context.user, library_id, sorting, sorting_order)
    return True


@field(Series, ReadingDirection)
@batched
def user_reading_direction(series: list[Item], context: Context) -> dict[int, str]:
    return preferences.item_preferences(context.user, [one.pk for one in series])


@field(Series, required(ReadingDirection))
@batched
def reading_direction(series: list[Item], context: Context) -> dict[int, str]:
    """Your choice, or else what its files say."""
    return reading.directions_of(context.user, series)


@mutation(required(Boolean), series_id=_ID, direction=Argument(ReadingDirection))
def set_series_reading_direction(
    context: Context, series_id: str, direction: str | None = None
) -> bool:
    """Null goes back to what its files say."""
    preferences.set_item_preference(context.user, ItemKind.SERIES, series_id, direction)
    return True


@mutation(required(Boolean), podcast_id=_ID, order=Argument(required(SortingOrder)))
def set_podcast_episode_order(context: Context, podcast_id: str, order: str) -> bool:
    preferences.set_item_preference(context.user, ItemKind.PODCAST, podcast_id, order)
    return True
