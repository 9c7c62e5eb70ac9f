"""Fetch and parse playlists: each one once, and more at a time the more there are."""

import math
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from typing import NamedTuple

from ister.media.facts import UnreadableError
from ister.media.formats import Medium, format_of
from ister.media.streams import read_whole
from ister.media.text import decode_text
from ister.net import urls
from ister.storage.base import describe
from ister.storage.source import Source
from scanning.playlists.parsing import MAX_TEXT_BYTES, ParsedPlaylist, parse_playlist

MAX_PARALLEL_FETCHES = 20
LISTS_FOR_FULL_SPEED = 200
FETCH_TIMEOUT_S = 120.0  # A silent server is given up on sooner; this is for a large, slow list.

_TEXT_STARTS = (b"#EXT", b"[playlist]", b"http", b"\xef\xbb\xbf", b"\xff\xfe#", b"\xfe\xff\0")


class Address(NamedTuple):
    """Where a playlist is: at a URL, or at a path with the `source` that opens it."""

    target: str
    public_only: bool = False
    source: Source | None = None


class Text(NamedTuple):
    content: str
    base: str  # What its relative entries start from: the path, or the URL after redirects.
    public: bool
    stream_type: str = ""  # Set, with no content, when the URL gives sound or video instead.


@dataclass(frozen=True, slots=True)
class Loaded:
    playlist: ParsedPlaylist
    base: str
    public: bool
    stream_type: str
    digest: str  # The same whenever the same entries would come of it.

    @property
    def is_list(self) -> bool:
        return not (self.playlist.is_hls or self.stream_type)


@dataclass(frozen=True, slots=True)
class Problem:
    message: str


def concurrency(list_count: int) -> int:
    growth = math.log(max(list_count, 1), LISTS_FOR_FULL_SPEED)
    return min(1 + int((MAX_PARALLEL_FETCHES - 1) * growth), MAX_PARALLEL_FETCHES)


def read_text(address: Address) -> Text:
    """Raise OSError or UnreadableError."""
    if address.source is None:
        return _fetch_text(address)
    with address.source.open() as file:
        data = read_whole(file, MAX_TEXT_BYTES, "The playlist")
    return Text(decode_text(data), address.target, address.public_only)


def _fetch_text(address: Address) -> Text:
    from ister.net import client, probe
    from ister.net.transfer import Request

    request = Request(
        address.target,
        public_only=address.public_only,
        compressed=True,
        max_bytes=MAX_TEXT_BYTES,
        timeout_s=FETCH_TIMEOUT_S,
    )
    with client.open_request(request) as reply:
        start = next(iter(reply), b"")
        found = probe.from_headers(reply.headers, reply.size)
        if not start.lstrip().startswith(_TEXT_STARTS):
            named = format_of(urls.name_of(reply.url))
            if found.is_media:
                return Text("", reply.url, reply.public, found.content_type)
            if b"\0" in start and named.medium is not Medium.PLAYLIST and not found.is_playlist:
                known = named.medium in (Medium.AUDIO, Medium.VIDEO)
                return Text("", reply.url, reply.public, named.mime_type if known else "audio/mpeg")
        data = b"".join((start, *reply))
    if not data.strip():
        raise UnreadableError("The server sent an empty reply instead of a playlist.")
    return Text(decode_text(data), reply.url, reply.public)


class Loader:
    """Fetches playlists and remembers every answer. Keep it for one pass over a directory."""

    def __init__(self) -> None:
        self.load = cache(_load)

    def load_all(
        self, addresses: Sequence[Address], list_count: int
    ) -> Generator[tuple[Address, Loaded | Problem], None, None]:
        """Fetch these playlists side by side. Closing the iterator drops those not yet begun."""
        distinct = list(dict.fromkeys(addresses))
        pool = ThreadPoolExecutor(concurrency(list_count), "playlist")
        try:
            yield from zip(distinct, pool.map(self.load, distinct), strict=True)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _load(address: Address) -> Loaded | Problem:
    try:
        text = read_text(address)
        playlist = parse_playlist(text.content)
    except OSError as error:
        return Problem(describe(error))
    except UnreadableError as error:
        return Problem(str(error))
    digest = sha256(f"{text.public} {text.base}\n".encode(errors="replace"))
    digest.update(text.content.encode(errors="replace"))
    return Loaded(playlist, text.base, text.public, text.stream_type, digest.hexdigest())
