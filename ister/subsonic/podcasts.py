"""Podcasts. An episode plays once the server has downloaded it."""

from collections import defaultdict
from collections.abc import Sequence

from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item
from ister.catalog.queries.items import get_item
from ister.catalog.queries.metadata import best_texts
from ister.catalog.queries.parts import part_order, parts_by_whole
from ister.instants import instant
from ister.net.urls import redact
from ister.playback.podcast_downloads import episodes_on_their_way, request_download
from ister.subsonic.calls import Call, Fields, endpoint
from ister.subsonic.entries import Entries
from ister.subsonic.lists import MAX_SIZE
from ister.subsonic.replies import fields
from metadata.podcasts import subscriptions
from metadata.podcasts.downloads import delete_download, download_errors
from metadata.podcasts.feeds import subscribed_feeds


@endpoint("getPodcasts")
def get_podcasts(call: Call) -> Fields:
    rows = subscribed_feeds().filter(call.scope.shows_item("item__"))
    if named := call.text("id"):
        rows = rows.filter(item=get_item(call.scope, named, ItemKind.PODCAST))
    feeds = list(rows.order_by("item__sort_name", "pk"))
    podcast_ids = [feed.item_id for feed in feeds]
    episodes = defaultdict(list)
    if call.flag("includeEpisodes", default=True):
        parts = parts_by_whole(call.scope, podcast_ids, ItemKind.PODCAST)
        for episode in _episodes(call, [one for own in parts.values() for one in own]):
            episodes[episode["channelId"]].append(episode)
    described = Entries(call, [feed.item for feed in feeds])
    [descriptions] = best_texts(call.scope, podcast_ids, "description")
    channels = [
        fields(
            id=str(feed.item_id),
            url=redact(feed.url),
            title=feed.item.title,
            description=descriptions.get(feed.item_id),
            coverArt=described.marks(feed.item).get("coverArt"),
            status="error" if feed.error else "completed",
            errorMessage=feed.error or None,
            episode=episodes[str(feed.item_id)],
        )
        for feed in feeds
    ]
    return {"podcasts": {"channel": channels}}


@endpoint("getNewestPodcasts")
def get_newest_podcasts(call: Call) -> Fields:
    episodes = call.scope.items().filter(kind=ItemKind.PODCAST_EPISODE, parent__feed__active=True)
    count = min(call.number("count", 20), MAX_SIZE)
    newest = episodes.order_by(*part_order(ItemKind.PODCAST))[:count]
    return {"newestPodcasts": {"episode": _episodes(call, list(newest))}}


@endpoint("getPodcastEpisode")
def get_podcast_episode(call: Call) -> Fields:
    return {"podcastEpisode": _episodes(call, [_episode_named(call)])[0]}


@endpoint("downloadPodcastEpisode")
def download_podcast_episode(call: Call) -> None:
    request_download(_episode_named(call).pk)


@endpoint("deletePodcastEpisode")
def delete_podcast_episode(call: Call) -> None:
    call.require_admin()
    delete_download(_episode_named(call).pk)


@endpoint("refreshPodcasts")
def refresh_podcasts(call: Call) -> None:
    if call.libraries != call.music_libraries:
        subscriptions.request_refresh()


@endpoint("createPodcastChannel")
def create_podcast_channel(call: Call) -> None:
    call.require_admin()
    subscriptions.subscribe(call.required("url"))


@endpoint("deletePodcastChannel")
def delete_podcast_channel(call: Call) -> None:
    call.require_admin()
    subscriptions.unsubscribe(get_item(call.scope, call.required("id"), ItemKind.PODCAST).pk)


def _episode_named(call: Call) -> Item:
    return get_item(call.scope, call.required("id"), ItemKind.PODCAST_EPISODE)


def _episodes(call: Call, items: Sequence[Item]) -> list[Fields]:
    described, item_ids = Entries(call, items), [item.pk for item in items]
    [descriptions] = best_texts(call.scope, item_ids, "description")
    statuses = dict.fromkeys(download_errors(item_ids), "error")
    statuses |= dict.fromkeys(episodes_on_their_way(), "downloading")
    episodes = []
    for item in items:
        song = described.song(item)
        is_there = "path" in song
        episodes.append(
            song
            | fields(
                streamId=song["id"] if is_there else None,
                channelId=str(item.parent_id),
                description=descriptions.get(item.pk),
                status="completed" if is_there else statuses.get(item.pk, "skipped"),
                publishDate=instant(item.added_at),
            )
        )
    return episodes
