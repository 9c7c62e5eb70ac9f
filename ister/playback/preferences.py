"""A user's ratings, settings and ways of sorting, which follow them to every device."""

from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
from django.db.models import QuerySet

from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_library
from ister.catalog.kinds import KINDS, ItemKind, Sorting, SortingOrder
from ister.catalog.models import Item, ItemPreference, LibrarySorting, Profile, Rating
from ister.catalog.queries.items import get_item
from ister.catalog.queries.scope import Scope
from ister.db import bulk
from ister.db.prepared import prepared
from ister.errors import IsterError
from ister.media.languages import language_code
from ister.playback.profiles import changing

RATINGS = range(1, 11)
_Language = Annotated[str, msgspec.Meta(min_length=1, max_length=35)]
_Languages = Annotated[tuple[_Language, ...], msgspec.Meta(max_length=100)]


class Settings(msgspec.Struct, frozen=True):
    preferred_audio_languages: _Languages = ()
    preferred_subtitle_languages: _Languages = ()
    direct_play: bool = True
    transcode: bool = True
    max_video_height: Annotated[int, msgspec.Meta(gt=0)] | None = None
    auto_skip_intro: bool = False
    hide_subtitles_matching_audio: bool = False


def settings_of(user: User) -> Settings:
    stored = Profile.objects.filter(user=user).values_list("settings", flat=True).first()
    return msgspec.convert(stored or {}, Settings)


def save_settings(user: User, values: dict[str, Any]) -> Settings:
    try:
        settings = msgspec.convert(values, Settings)
    except msgspec.ValidationError as error:
        raise IsterError(f"A setting is wrong: {error}.") from None
    Profile.objects.update_or_create(
        user=user, defaults={"settings": msgspec.to_builtins(settings)}
    )
    return settings


def prefer_language(user: User, kind: str, language: str | None) -> None:
    """Put a language first among the user's "audio" or "subtitle" ones. None clears them."""
    name, values = f"preferred_{kind}_languages", msgspec.to_builtins(settings_of(user))
    others = [one for one in values[name] if (language_code(one) or one) != language]
    save_settings(user, values | {name: [language, *others][:100] if language else []})


def ratings_of(user: User, item_ids: Iterable[int]) -> dict[int, int]:
    return dict(_ratings(item_ids, user.pk))


@prepared
def _ratings(item_ids: Iterable[int], user_id: int) -> QuerySet[Any, Any]:
    return Rating.objects.filter(user=user_id, item__among=item_ids).values_list("item", "value")


def rated_items(user: User, scope: Scope) -> QuerySet[Item]:
    """Return the visible items and people that the user has rated, the best first."""
    rated = Item.objects.filter(scope.shows_person(), ratings__user=user)
    return rated.order_by("-ratings__value", "sort_name", "pk")


def set_rating(user: User, kind: ItemKind, item_id: object, rating: int | None) -> None:
    item = get_item(scope_of(user), item_id, kind)
    if not KINDS[kind].rated:
        raise IsterError(f"This {KINDS[kind].noun} cannot be rated.")
    if rating is not None and rating not in RATINGS:
        raise IsterError(f"A rating is from {RATINGS[0]} to {RATINGS[-1]}, or null to clear it.")
    with changing(user):
        if rating is None:
            Rating.objects.filter(user=user, item=item).delete()
        else:
            Rating.objects.update_or_create(user=user, item=item, defaults={"value": rating})


def library_sortings(user: User, library_ids: Iterable[int]) -> dict[int, tuple[str, str]]:
    rows = LibrarySorting.objects.filter(user=user)
    chosen = {row.library_id: (row.sorting, row.sorting_order) for row in rows}
    return {pk: chosen.get(pk, (Sorting.NAME, SortingOrder.ASCENDING)) for pk in library_ids}


def set_library_sorting(
    user: User, library_id: object, sorting: Sorting, order: SortingOrder
) -> None:
    LibrarySorting.objects.update_or_create(
        user=user,
        library=visible_library(user, library_id),
        defaults={"sorting": sorting, "sorting_order": order},
    )


def item_preferences(user: User, item_ids: Iterable[int]) -> dict[int, str]:
    """Return the reading directions of series, or the episode orders of podcasts, where set."""
    rows = ItemPreference.objects.filter(user=user)
    return dict(bulk.select(rows, "item", item_ids, "item", "value"))


def set_item_preference(user: User, kind: ItemKind, item_id: object, value: str | None) -> None:
    item = get_item(scope_of(user), item_id, kind)
    if value is None:
        ItemPreference.objects.filter(user=user, item=item).delete()
    else:
        ItemPreference.objects.update_or_create(user=user, item=item, defaults={"value": value})


def episode_orders(user: User, podcast_ids: Iterable[int]) -> dict[int, SortingOrder]:
    wanted = list(podcast_ids)
    chosen = item_preferences(user, wanted)
    return {pk: SortingOrder(chosen.get(pk, SortingOrder.DESCENDING)) for pk in wanted}
