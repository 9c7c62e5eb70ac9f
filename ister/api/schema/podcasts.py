"""Podcasts and their episodes."""

from collections.abc import Callable
from typing import Any

from graphene import ID, Argument, Boolean, Int, ObjectType, String

from ister.api.engine.batching import batched
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, field, list_of, mutation, query, required
from ister.api.schema.media_files import MAX_INT
from ister.api.schema.objects import Podcast, PodcastEpisode, SortingOrder
from ister.api.schema.pages import LISTING, PAGING, declare_by_id, item_page, page_type, parent
from ister.catalog import kinds
from ister.catalog.kinds import ItemKind, LibraryType
from ister.catalog.models import Item
from ister.catalog.queries import paging
from ister.catalog.queries.items import find_item, parse_id
from ister.catalog.queries.paging import Page, PageRequest
from ister.catalog.queries.parts import parts_of
from ister.catalog.queries.stretches import stretches_of
from ister.db import bulk
from ister.instants import instant
from ister.net.urls import redact
from ister.playback.podcast_downloads import request_download
from ister.playback.preferences import episode_orders
from metadata.models import Feed
from metadata.podcasts import subscriptions
from metadata.podcasts.directory import Listing, search_directory
from metadata.podcasts.downloads import download_errors

DEFAULT_EPISODE_PAGE_SIZE = 25


class PodcastDirectoryResult(ObjectType):
    name = String()
    author = String()
    feed_url = String(required=True)
    artwork_url = String()


def _declare_from_feed(name: str, type_: Any, column: str, shown: Callable[[Any], Any]) -> None:
    @field(Podcast, type_, named=name)
    @batched
    def of_feed(podcasts: list[Item], context: Context) -> dict[int, Any]:
        rows = bulk.select(Feed.objects.all(), "item", (p.pk for p in podcasts), "item", column)
        return {podcast_id: shown(value) for podcast_id, value in rows}


declare_by_id(ItemKind.PODCAST, ItemKind.PODCAST_EPISODE)
add_field(PodcastEpisode, "podcast", required(Podcast), parent)
_declare_from_feed("feed_url", required(String), "url", redact)
_declare_from_feed("active", required(Boolean), "active", bool)
_declare_from_feed("last_refreshed_at", String, "refreshed_at", instant)
_declare_from_feed("error", String, "error", lambda error: error or None)


@query(page_type(Podcast), **LISTING)
def podcasts(context: Context, **listing: Any) -> Page[Item]:
    """Those that are subscribed to."""
    return item_page(context, ItemKind.PODCAST, context.items.filter(feed__active=True), **listing)


@query(
    required(page_type(PodcastEpisode)),
    podcast_id=ID(required=True),
    sorting_order=Argument(SortingOrder),
    **PAGING,
)
def podcast_episodes(
    context: Context,
    podcast_id: str,
    page: int | None = None,
    size: int | None = None,
    sorting_order: str | None = None,
) -> Page[Item]:
    """By date of publication; by default in the caller's `episodeOrder`."""
    pk = parse_id(podcast_id)
    order = sorting_order or episode_orders(context.user, [pk])[pk]
    episodes = parts_of(context.scope, pk, ItemKind.PODCAST).filter(parent__kind=ItemKind.PODCAST)
    in_order = episodes if order == kinds.SortingOrder.DESCENDING else episodes.reverse()
    request = PageRequest.clamped(page, size, DEFAULT_EPISODE_PAGE_SIZE)
    return paging.page_of(in_order, request, context.scope)


@field(Podcast, required(SortingOrder))
@batched
def episode_order(podcasts: list[Item], context: Context) -> dict[int, kinds.SortingOrder]:
    """The caller's own."""
    return episode_orders(context.user, [podcast.pk for podcast in podcasts])


@field(PodcastEpisode, String)
def published_at(episode: Item, context: Context) -> str | None:
    return instant(episode.added_at) if (episode.details or {}).get("dated", True) else None


@field(PodcastEpisode, required(Boolean))
@batched
def downloaded(episodes: list[Item], context: Context) -> dict[int, bool]:
    there = _file_durations_ms(episodes, context)
    return {episode.pk: episode.pk in there for episode in episodes}


@field(PodcastEpisode, Int)
@batched
def duration_in_milliseconds(episodes: list[Item], context: Context) -> dict[int, int]:
    """Of the download, or else as the feed gives it."""
    measured = _file_durations_ms(episodes, context)
    return {
        episode.pk: min(duration_ms, MAX_INT)
        for episode in episodes
        if (duration_ms := measured.get(episode.pk) or (episode.details or {}).get("duration_ms"))
    }


def _file_durations_ms(episodes: list[Item], context: Context) -> dict[int, int]:
    downloads = stretches_of(context.scope, [episode.pk for episode in episodes])
    return {pk: stretches[0].file_ms for pk, stretches in downloads.items()}


@field(PodcastEpisode, String)
@batched
def download_error(episodes: list[Item], context: Context) -> dict[int, str]:
    """Why the last download failed."""
    return download_errors(episode.pk for episode in episodes)


@query(required(list_of(PodcastDirectoryResult)), term=String(required=True))
def search_podcast_directory(context: Context, term: str) -> list[Listing]:
    return list(search_directory(term))


@mutation(required(Podcast), admin=True, feed_url=String(required=True))
def subscribe_podcast(context: Context, feed_url: str) -> Item:
    """It answers when the feed has been read. The newest three episodes follow."""
    return subscriptions.subscribe(feed_url)


@mutation(required(Boolean), admin=True, id=ID(required=True))
def unsubscribe_podcast(context: Context, id: str) -> bool:
    """History stays, and is there again after a new subscription."""
    return subscriptions.unsubscribe(parse_id(id))


@mutation(required(Boolean))
def refresh_podcasts(context: Context) -> bool:
    """It answers at once, before the feeds have been read."""
    if any(library.type == LibraryType.PODCAST for library in context.libraries.values()):
        subscriptions.request_refresh()
    return True


@mutation(required(Boolean), episode_id=ID(required=True))
def download_podcast_episode(context: Context, episode_id: str) -> bool:
    """It answers at once; `downloaded` tells when the episode is there."""
    episode = find_item(context.scope, episode_id, ItemKind.PODCAST_EPISODE)
    if episode is not None:
        request_download(episode.pk)
    return episode is not None
