"""Ask a server how long a resource is and what it holds, and remember the answer for a while."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from cachetools import TTLCache, cached

from ister.net import client
from ister.net.errors import BrokenReplyError, ChangedError, StatusError
from ister.net.payload import Payload
from ister.net.transfer import Request

CACHE_ENTRIES = 2000
CACHE_S = 300
TIMEOUT_S = 15.0


@dataclass(frozen=True, slots=True)
class Probe:
    size: int | None  # None for a live stream, or when the server does not say
    content_type: str
    version: str  # changes with the content, if the server tells

    @property
    def is_playlist(self) -> bool:
        return self.content_type.endswith(("mpegurl", "scpls"))

    @property
    def is_media(self) -> bool:
        return self.content_type.startswith(("audio/", "video/")) and not self.is_playlist


cache: TTLCache[object, Probe] = TTLCache(CACHE_ENTRIES, CACHE_S)
_lock = threading.Lock()


def from_headers(headers: Mapping[str, str], size: int | None) -> Probe:
    content_type = headers.get("content-type", "").partition(";")[0].strip().lower()
    if not (content_type.isascii() and content_type.isprintable()):
        content_type = ""
    if any(name.startswith("icy-") for name in headers):  # Radio servers make up a length.
        size, content_type = None, content_type or "audio/mpeg"
    return Probe(size or None, content_type, headers.get("last-modified", headers.get("etag", "")))


def probe_now(url: str, public_only: bool = False) -> Probe:
    head = Request(url, "HEAD", public_only=public_only, timeout_s=TIMEOUT_S)
    with suppress(StatusError, BrokenReplyError), client.open_request(head) as reply:
        return from_headers(reply.headers, reply.size)
    # Signed URLs and radio servers often refuse HEAD.
    with client.stream(url, length=1, public_only=public_only, stall_timeout_s=TIMEOUT_S) as reply:
        return from_headers(reply.headers, reply.size)


probe = cached(cache, lambda url, public_only=False: (url, public_only), _lock)(probe_now)


def proxied(url: str, content_type: str, public_only: bool = False) -> Payload:
    """Return a payload that fetches from the URL just the part that is asked of it."""
    size = probe(url, public_only).size

    def chunks(start: int, stop: int | None) -> Iterator[bytes]:
        length = None if stop is None or stop == size else stop - start
        with client.stream(url, start=start, length=length, public_only=public_only) as reply:
            if size and reply.size and reply.size != size:
                with _lock:
                    cache.pop((url, public_only), None)
                raise ChangedError("The remote file has just changed. Ask again.")
            yield from reply

    return Payload(content_type, size, chunks=chunks)
