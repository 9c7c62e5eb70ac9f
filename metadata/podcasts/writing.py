"""Writes what a feed says into the catalog. Episodes that left the feed stay."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from ister.catalog.changes import changing
from ister.catalog.identity import item_key, sort_key
from ister.catalog.kinds import ItemKind, Origin
from ister.catalog.models import Item, Metadata
from ister.db import bulk
from metadata.models import Enclosure, Feed
from metadata.podcasts.parsing import ParsedEpisode, ParsedFeed

SOURCE = "PODCAST_FEED"
_ITEM_COLUMNS = ("name", "season", "number", "added_at", "details")
_METADATA_COLUMNS = ("item_id", "title", "description", "released", "genres")
_ENCLOSURE_COLUMNS = ("url", "mime_type", "public_only")


def write_feed(feed: Feed, parsed: ParsedFeed) -> None:
    podcast = feed.item
    with changing(podcast.library_id) as change:
        Item.objects.filter(pk=podcast.pk).update(
            name=parsed.title, details={"author": parsed.author}
        )
        episodes = _write_episodes(podcast, parsed.episodes)
        _write_enclosures(episodes, feed.public_only)
        described: list[tuple[Any, ...]]
        described = [
            (podcast.pk, parsed.title, parsed.description, None, list(parsed.genres) or None)
        ]
        for pk, episode in episodes.items():
            released = episode.published_at and episode.published_at.date().isoformat()
            described.append((pk, episode.title, episode.description, released, None))
        ids = [podcast.pk, *episodes]
        own = Metadata.objects.filter(source=SOURCE)
        stored = bulk.select(own, "item", ids, *_METADATA_COLUMNS, "pk")
        # They get no language: a player shows only the few that it knows, and text without any.
        bulk.reconcile(
            Metadata,
            _METADATA_COLUMNS,
            stored,
            described,
            1,
            origin=int(Origin.PROVIDER),
            source=SOURCE,
        )
        change.described.update(ids)


def _write_episodes(podcast: Item, episodes: Sequence[ParsedEpisode]) -> dict[int, ParsedEpisode]:
    known = Item.objects.filter(parent=podcast).values_list("key", "pk", *_ITEM_COLUMNS)
    stored = {key: (pk, tuple(values)) for key, pk, *values in known}
    by_id: dict[int, ParsedEpisode] = {}
    new, changed = [], []
    now = timezone.now()
    for place, episode in enumerate(episodes):
        key = item_key(ItemKind.PODCAST_EPISODE, podcast.pk, episode.guid)
        if key not in stored:
            # Without dates, the feed's own order, the newest first, is all there is to go by.
            new.append((key, episode, _values(episode, now - timedelta(milliseconds=place))))
            continue
        pk, old = stored[key]
        by_id[pk] = episode
        if (values := _values(episode, old[3])) != old:
            changed.append((*_prepared(values), pk))
    bulk.update(Item, _ITEM_COLUMNS, changed)
    new.reverse()
    new.sort(key=lambda row: row[2][3])  # Ids then grow with time, and so can break ties.
    rows = []
    for pk, (key, episode, values) in zip(bulk.reserve_ids(Item, len(new)), new, strict=True):
        by_id[pk] = episode
        rows.append((pk, key, episode.title, sort_key(episode.title), *_prepared(values)))
    bulk.insert(
        Item,
        ("id", "key", "title", "sort_name", *_ITEM_COLUMNS),
        rows,
        kind=ItemKind.PODCAST_EPISODE.value,
        library_id=podcast.library_id,
        parent_id=podcast.pk,
    )
    return by_id


def _values(episode: ParsedEpisode, first_seen_at: datetime) -> tuple[Any, ...]:
    details = {"duration_ms": episode.duration_ms, "dated": episode.published_at is not None}
    added_at = episode.published_at or first_seen_at
    return episode.title, episode.season, episode.number, added_at, details


def _prepared(values: tuple[Any, ...]) -> list[Any]:
    *first, added_at, details = values
    return [*first, bulk.prepared(Item, "added_at", added_at), details]


def _write_enclosures(episodes: dict[int, ParsedEpisode], public_only: bool) -> None:
    wanted = {pk: (each.url, each.mime_type, public_only) for pk, each in episodes.items()}
    columns = ("item_id", *_ENCLOSURE_COLUMNS)
    stored = bulk.select(Enclosure.objects.all(), "item", episodes, *columns, "pk")
    bulk.reconcile(Enclosure, columns, stored, [(pk, *row) for pk, row in wanted.items()], 1)
    # A new address deserves another try where the old one failed.
    moved = [item_id for item_id, url, *_ in stored if url != wanted[item_id][0]]
    Enclosure.objects.filter(item__among=moved).exclude(error="").update(settled=False)
