"""What admins do with podcasts. The caller checks that it is an admin who asks."""

from django.db import transaction
from django.db.models import Q

from ister.catalog.changes import changing, changing_item
from ister.catalog.identity import item_key, sort_key
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item
from ister.errors import IsterError
from ister.jobs import todo
from ister.media.facts import UnreadableError
from ister.net import urls
from metadata.models import Enclosure, Feed
from metadata.podcasts import feeds
from metadata.podcasts.places import podcast_library

MAX_URL_LENGTH = 2000


def subscribe(typed_url: str) -> Item:
    """Read the feed and return its podcast. A feed that was there before gets its history back."""
    url = _feed_url(typed_url)
    fetched = Feed(url=url)
    try:
        parsed = feeds.fetch(fetched)
    except OSError as error:
        raise IsterError(f"Cannot fetch the feed: {error}. Check its address.") from error
    except UnreadableError as error:
        raise IsterError(f"Cannot subscribe to {urls.redact(url)}. {error}") from error
    assert parsed is not None
    # A podcast stays the same when its password changes.
    key = item_key(ItemKind.PODCAST, urls.split(url)._replace(login=None))
    library = podcast_library()
    with changing(library.pk) as change:
        change.everything = True
        same = Q(item__key=key) | Q(final_url=fetched.final_url)
        if known := Feed.objects.filter(same).order_by("pk").first():
            fetched.pk, fetched.item = known.pk, known.item
            Item.objects.filter(Q(pk=known.item_id) | Q(parent=known.item)).update(visible=True)
            Enclosure.objects.filter(item__parent=known.item).update(settled=False)
        else:
            fetched.item = Item.objects.create(
                library=library,
                kind=ItemKind.PODCAST,
                key=key,
                name=parsed.title,
                title=parsed.title,
                sort_name=sort_key(parsed.title),
            )
        fetched.save()
        feeds.save(fetched, parsed)
    feeds.fetch_cover(fetched)
    return Item.objects.get(pk=fetched.item_id)


def unsubscribe(podcast_id: int) -> bool:
    """Stop fetching a podcast, keeping its history. Return False if there is no such podcast."""
    feed = Feed.objects.filter(item=podcast_id).select_related("item").first()
    if feed is None:
        return False
    with changing_item(podcast_id):
        Feed.objects.filter(pk=feed.pk).update(active=False, error="")
        todo.request("podcast_expiry")
    return True


@transaction.atomic
def remove(podcast_id: int) -> bool:
    """Unsubscribe, and hide the podcast until someone subscribes to its feed again."""
    if not unsubscribe(podcast_id):
        return False
    with changing_item(podcast_id) as change:
        change.everything = True
        Item.objects.filter(Q(pk=podcast_id) | Q(parent=podcast_id)).update(visible=False)
    return True


def request_refresh() -> None:
    todo.request("podcast_feeds")


def _feed_url(typed: str) -> str:
    text = typed.strip()
    url = urls.split(text)
    if not url.is_web or not text.isprintable():
        raise IsterError("A feed's address starts with http:// or https://.")
    if len(text) > MAX_URL_LENGTH:
        raise IsterError(f"A feed's address has at most {MAX_URL_LENGTH:,} characters.")
    return str(url._replace(scheme=url.scheme.lower(), host=str(url.host).lower(), fragment=""))
