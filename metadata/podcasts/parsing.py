"""A feed's bytes in, its podcast and episodes out. It runs in a decoder process."""

import io
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple
from xml.sax import SAXException

from ister.media.facts import UnreadableError
from ister.media.formats import Medium, format_of
from ister.media.markup import plain_text
from ister.media.text import clean_text, distinct
from ister.media.values import parse_count
from ister.net import urls

MAX_EPISODES = 20_000
MAX_TITLE_LENGTH = 500
MAX_DESCRIPTION_LENGTH = 20_000
_FIRST_ELEMENT = re.compile(rb"<\w")
_LAST_TAG = re.compile(rb"</(?:\w+:)?(?:rss|feed|RDF)\s*>", re.IGNORECASE)
_DURATION = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d{1,6})(?:[.,]\d*)?", re.ASCII)
_NO_MEDIA_TYPES = ("image/", "text/html", "application/pdf")


class Document(NamedTuple):
    body: bytes
    content_type: str
    url: str


@dataclass(frozen=True, slots=True)
class ParsedEpisode:
    guid: str
    url: str
    mime_type: str
    title: str
    description: str | None
    published_at: datetime | None
    duration_ms: int | None
    season: int | None
    number: int | None


@dataclass(frozen=True, slots=True)
class ParsedFeed:
    title: str
    author: str | None
    description: str | None
    genres: tuple[str, ...]
    cover_url: str | None
    episodes: tuple[ParsedEpisode, ...]  # In the feed's order.


def parse_feed(document: Document) -> ParsedFeed:
    import feedparser

    markup = document.body.replace(b"\0", b"")  # So that UTF-16 can be searched too.
    if b"<!ENTITY" in _FIRST_ELEMENT.split(markup, 1)[0]:
        raise UnreadableError("The feed defines XML entities, which can grow without bound.")
    # Given text or bytes, feedparser would take them for a URL or a file name to open.
    parsed = feedparser.parse(
        io.BytesIO(document.body),
        response_headers={"content-type": document.content_type},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not parsed.get("version"):
        raise UnreadableError("This is no RSS or Atom feed. Use the address of the feed itself.")
    if isinstance(parsed.get("bozo_exception"), SAXException) and not _LAST_TAG.search(markup):
        raise UnreadableError("The feed is cut short.")
    if len(parsed.entries) > MAX_EPISODES:
        raise UnreadableError(f"The feed has more than {MAX_EPISODES:,} episodes.")
    episodes: dict[str, ParsedEpisode] = {}
    for entry in parsed.entries:
        if episode := _episode(entry, document.url):
            episodes.setdefault(episode.guid, episode)
    channel = parsed.feed
    return ParsedFeed(
        _title(channel) or urls.split(document.url).host or "",
        _line(channel.get("author")),
        _description(channel),
        distinct(_line(tag.get("term")) for tag in channel.get("tags", ())),
        _web_url(channel.get("image", {}).get("href"), document.url),
        tuple(episodes.values()),
    )


def parse_duration_ms(text: str | None) -> int | None:
    """Read seconds, mm:ss or hh:mm:ss."""
    match = _DURATION.fullmatch((text or "").strip())
    if match is None:
        return None
    hours, minutes, seconds = (int(part or 0) for part in match.groups())
    return ((hours * 60 + minutes) * 60 + seconds) * 1000 or None


def _episode(entry: Any, feed_url: str) -> ParsedEpisode | None:
    offered = [
        (url, (clean_text(link.get("type")) or "").lower())
        for link in (*entry.get("enclosures", ()), *entry.get("media_content", ()))
        if (url := _web_url(link.get("href") or link.get("url"), feed_url))
    ]
    playable = sorted((each for each in offered if _is_media(*each)), key=_is_untyped)
    if not playable:
        return None
    url, mime_type = playable[0]
    return ParsedEpisode(
        clean_text(entry.get("id")) or str(urls.split(url)._replace(login=None)),
        url,
        mime_type,
        _title(entry) or _line(urls.name_of(url)) or "Untitled",
        _description(entry),
        _published_at(entry),
        parse_duration_ms(entry.get("itunes_duration")),
        parse_count(entry.get("itunes_season")),
        parse_count(entry.get("itunes_episode")),
    )


def _is_media(url: str, mime_type: str) -> bool:
    """Feeds often give a wrong type or none, so only what is surely something else is left out."""
    medium = format_of(urls.name_of(url)).medium
    if medium in (Medium.AUDIO, Medium.VIDEO) or not _is_untyped((url, mime_type)):
        return True
    return medium is Medium.OTHER and not mime_type.startswith(_NO_MEDIA_TYPES)


def _is_untyped(offer: tuple[str, str]) -> bool:
    return not offer[1].startswith(("audio/", "video/"))


def _web_url(reference: str | None, feed_url: str) -> str | None:
    """Resolve a link. The feed's login goes along only to the feed's own host."""
    if not (reference := clean_text(reference)):
        return None
    feed, url = urls.split(feed_url), urls.split(urls.resolve(feed_url, reference))
    if not url.is_web:
        return None
    if url.login is None and url.origin == feed.origin:
        url = url._replace(login=feed.login)
    return str(url)


def _published_at(entry: Any) -> datetime | None:
    parts = dict.get(entry, "published_parsed") or dict.get(entry, "updated_parsed")
    if not parts or not 1900 < parts.tm_year < 3000:
        return None
    return datetime(*parts[:5], min(parts.tm_sec, 59), tzinfo=UTC)  # type: ignore[misc]


def _title(element: Any) -> str | None:
    return _line(plain_text(element.get("title")))


def _line(text: str | None) -> str | None:
    return clean_text(" ".join((text or "").split())[:MAX_TITLE_LENGTH])


def _description(element: Any) -> str | None:
    texts = [part.get("value") for part in element.get("content", ())]
    texts += [element.get("summary"), element.get("subtitle")]
    text = plain_text(max((text or "" for text in texts), key=len))
    return text and text[:MAX_DESCRIPTION_LENGTH]
