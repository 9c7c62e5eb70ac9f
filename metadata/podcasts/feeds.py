"""Fetching feeds, and their covers."""

import logging
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from hashlib import blake2b

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from ister.catalog.changes import changing_item
from ister.catalog.kinds import ImageType, ItemKind, Origin
from ister.catalog.models import Image, Item
from ister.catalog.sources import source_of_image
from ister.catalog.stores import store
from ister.db import bulk
from ister.jobs.run import Run
from ister.logs import one_line
from ister.media.facts import UnreadableError
from ister.net import client
from ister.net.urls import redact
from metadata.models import Feed
from metadata.podcasts.decoding import decode_one
from metadata.podcasts.downloads import request_newest
from metadata.podcasts.parsing import Document, ParsedFeed, parse_feed
from metadata.podcasts.writing import SOURCE, write_feed

logger = logging.getLogger(__name__)
MAX_FEED_BYTES = 32 * 1024 * 1024
MAX_COVER_BYTES = 20 * 1024 * 1024
COVER_TIMEOUT_S = 15
_ACCEPT = "application/rss+xml, application/atom+xml, application/xml;q=0.9, */*;q=0.5"
_FETCHED = (
    *("final_url", "etag", "last_modified", "digest"),
    *("cover_url", "public_only", "refreshed_at", "error"),
)


def subscribed_feeds() -> QuerySet[Feed]:
    active = Feed.objects.filter(active=True)
    # The subquery changes no result, but keeps SQLite from starting with all the items.
    return active.filter(item__in=active.values("item"), item__visible=True).select_related("item")


def unsubscribed_among(items: Iterable[Item]) -> set[int]:
    """Return the ids of the podcasts that stay only for their history."""
    podcast_ids = [item.pk for item in items if item.kind == ItemKind.PODCAST]
    return {
        pk for (pk,) in bulk.select(Feed.objects.filter(active=False), "item", podcast_ids, "item")
    }


def refresh_feeds(run: Run) -> bool:
    """The hourly stage."""
    feeds = subscribed_feeds().order_by("pk")
    run.advance(0, total=feeds.count())
    while not run.out_of_time:
        feed = feeds.filter(pk__gt=run.cursor or 0).first()
        if feed is None:
            return False
        run.cursor = feed.pk
        refresh(feed, run.commit)
        run.advance()
    return True


def refresh(
    feed: Feed, commit: Callable[[], AbstractContextManager[None]] = transaction.atomic
) -> None:
    """Fetch a feed. One that fails keeps all that it had, and gets an `error`."""
    try:
        parsed = fetch(feed)
    except (OSError, UnreadableError) as error:
        feed.error = one_line(str(error))
        logger.warning("The feed of %s failed: %s", one_line(feed.item.title), feed.error)
        with commit():
            feed.save(update_fields=["error"])
        return
    with commit():
        save(feed, parsed)
    fetch_cover(feed)


def fetch(feed: Feed) -> ParsedFeed | None:
    """Return None if it has not changed. Notes the reply on `feed`, without saving."""
    conditions = {"If-None-Match": feed.etag, "If-Modified-Since": feed.last_modified}
    headers = {"Accept": _ACCEPT} | {name: value for name, value in conditions.items() if value}
    reply = client.fetch(feed.url, headers=headers, max_bytes=MAX_FEED_BYTES)
    parsed = None
    if reply.status != 304 or not feed.digest:
        digest = blake2b(reply.body, digest_size=16).hexdigest()
        if (digest, reply.url, reply.public) != (feed.digest, feed.final_url, feed.public_only):
            content_type = reply.headers.get("content-type", "")
            parsed = decode_one(parse_feed, Document(reply.body, content_type, reply.url))
            feed.cover_url = parsed.cover_url
        feed.digest, feed.final_url, feed.public_only = digest, reply.url, reply.public
        feed.etag, feed.last_modified = (
            value if value.isascii() and value.isprintable() else ""
            for value in (reply.headers.get(name, "") for name in ("etag", "last-modified"))
        )
    feed.refreshed_at, feed.error = timezone.now(), ""
    return parsed


def save(feed: Feed, parsed: ParsedFeed | None) -> None:
    """Keep what `fetch` found. Call it in a transaction."""
    if parsed is not None:
        write_feed(feed, parsed)
    feed.save(update_fields=_FETCHED)
    request_newest(feed.item)


def fetch_cover(feed: Feed) -> None:
    """A cover that fails is tried again at the next refresh, and the old one stays meanwhile."""
    from ister.media.pictures import check_picture

    covers = Image.objects.filter(item=feed.item_id, source=SOURCE)
    known = covers.filter(source_uri=feed.cover_url).first()
    if feed.cover_url is None or (known and (known.dismissed or not _is_lost(known))):
        return
    try:
        reply = client.fetch(
            feed.cover_url,
            public_only=feed.public_only,
            max_bytes=MAX_COVER_BYTES,
            timeout_s=COVER_TIMEOUT_S,
        )
        picture = decode_one(check_picture, reply.body)
        digest = blake2b(picture.data, digest_size=8).hexdigest()
        path = f"podcasts/{feed.item_id}-{digest}.{picture.extension}"
        directory = store(path, picture.data)
    except (OSError, UnreadableError) as error:
        logger.warning("The cover %s failed: %s", redact(feed.cover_url), one_line(str(error)))
        return
    with changing_item(feed.item_id):
        if not covers.filter(source_uri=feed.cover_url).update(directory=directory, path=path):
            covers.filter(selected=False, dismissed=False).delete()
            Image.objects.create(
                item_id=feed.item_id,
                type=ImageType.COVER,
                origin=Origin.PROVIDER,
                source=SOURCE,
                source_uri=feed.cover_url,
                directory=directory,
                path=path,
            )


def _is_lost(image: Image) -> bool:
    try:
        source_of_image(image).open().close()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False
