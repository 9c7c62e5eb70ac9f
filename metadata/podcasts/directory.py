"""Searching a directory of podcasts that speaks the iTunes Search API."""

import threading
import time
from collections import deque
from urllib.parse import urlencode

import msgspec
from cachetools.func import ttl_cache

from ister import config
from ister.errors import IsterError
from ister.media.text import clean_text
from ister.net import client, urls
from metadata.config import MetadataConfig, is_offline

MAX_TERM_LENGTH = 200
MAX_RESULTS = 50
MAX_SEARCHES_A_MINUTE = 20  # The directory's own limit.
REMEMBERED_S = 600
TIMEOUT_S = 10
recent_searches: deque[float] = deque(maxlen=MAX_SEARCHES_A_MINUTE)
_asked_lock = threading.Lock()


class Listing(msgspec.Struct, frozen=True):
    name: str | None = msgspec.field(default=None, name="collectionName")
    author: str | None = msgspec.field(default=None, name="artistName")
    feed_url: str | None = msgspec.field(default=None, name="feedUrl")
    artwork_url: str | None = msgspec.field(default=None, name="artworkUrl600")


class _Reply(msgspec.Struct):
    results: list[Listing]


def search_directory(term: str) -> tuple[Listing, ...]:
    if is_offline():
        raise IsterError("The server is set to be offline. Subscribe by the feed's address.")
    if len(term) > MAX_TERM_LENGTH:
        raise IsterError(f"Search for at most {MAX_TERM_LENGTH} characters.")
    if not (words := " ".join(term.split())):
        return ()
    base_url = config.read(MetadataConfig).podcast_directory_url.rstrip("/")
    query = urlencode({"media": "podcast", "term": words, "limit": MAX_RESULTS}, errors="replace")
    return _search(f"{base_url}/search?{query}")


@ttl_cache(maxsize=128, ttl=REMEMBERED_S)
def _search(url: str) -> tuple[Listing, ...]:
    with _asked_lock:
        if (
            len(recent_searches) == MAX_SEARCHES_A_MINUTE
            and time.monotonic() - recent_searches[0] < 60
        ):
            raise IsterError("The podcast directory was asked too often. Try again in a minute.")
        recent_searches.append(time.monotonic())
    try:
        reply = msgspec.json.decode(client.fetch(url, timeout_s=TIMEOUT_S).body, type=_Reply)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise IsterError(f"The podcast directory failed: {error}. Try again later.") from error
    return tuple(
        Listing(
            clean_text(result.name),
            clean_text(result.author),
            feed_url,
            _on_the_web(result.artwork_url),
        )
        for result in reply.results[:MAX_RESULTS]
        if (feed_url := _on_the_web(result.feed_url))
    )


def _on_the_web(url: str | None) -> str | None:
    return url if url and urls.split(url).is_web else None
