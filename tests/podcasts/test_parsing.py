"""Reading feeds."""

from datetime import UTC, datetime

import pytest

from ister.media.facts import UnreadableError
from metadata.podcasts.parsing import Document, parse_duration_ms, parse_feed
from tests.podcasts.feeds import item, rss


def parse(text, content_type="application/rss+xml", url="http://ann:pw@feeds.test/a/feed"):
    body = text.encode() if isinstance(text, str) else text
    return parse_feed(Document(body, content_type, url))


def test_a_feed_is_read_whole():
    more = """<itunes:season>2</itunes:season><itunes:episode>07</itunes:episode>
        <description><![CDATA[<p>One &amp; two</p><script>x()</script>]]></description>"""
    channel = '<itunes:image href="c.jpg"/><itunes:category text="News"/>'
    feed = parse(rss(item(2, more=more), more=channel))
    assert (feed.title, feed.author, feed.genres) == ("Talk", "Ann", ("News",))
    assert (feed.description, feed.cover_url) == (
        "About things",
        "http://ann:pw@feeds.test/a/c.jpg",
    )
    [episode] = feed.episodes
    assert (episode.guid, episode.season, episode.number) == ("day-2", 2, 7)
    assert (episode.description, episode.duration_ms) == ("One & two", 600_000)
    assert episode.published_at == datetime(2024, 5, 2, 8, tzinfo=UTC)


def accented(encoding="UTF-8"):
    return rss(item(1, title="Crème brûlée"), encoding=encoding)


SAVED = {
    "byte order mark": (accented().encode("utf-8-sig"), "text/xml"),
    "UTF-16": (accented("UTF-16").encode("utf-16"), "application/xml"),
    "declared Latin-1": (accented("ISO-8859-1").encode("latin-1"), "application/rss+xml"),
    "Latin-1 that claims UTF-8": (accented().encode("latin-1"), "text/xml"),
    "UTF-8 that the server calls Latin-1": (accented().encode(), "text/xml; charset=ISO-8859-1"),
    "served as a page": (accented().encode(), "text/html"),
    "no content type": (accented().encode(), ""),
    "blank lines first": (b"\r\n\r\n" + accented().encode(), "text/xml"),
    "bare ampersand": (accented().replace("About", "A & b").encode(), "text/xml"),
    "HTML entity": (accented().replace("è", "&egrave;").encode(), "text/xml"),
    "control character": (accented().replace("About", "\x0b").encode(), "text/xml"),
}


@pytest.mark.parametrize(("body", "content_type"), SAVED.values(), ids=SAVED)
def test_a_feed_as_hosts_really_send_it(body, content_type):
    assert [episode.title for episode in parse(body, content_type).episodes] == ["Crème brûlée"]


def enclosing(*attributes):
    return "<item>{}</item>".format("".join(f"<enclosure {each}/>" for each in attributes))


ENCLOSURES = {
    "the same guid twice": (item(1) + item(2, guid="day-1"), ["http://ann:pw@feeds.test/1.mp3"]),
    "no guid": (enclosing('url="//x.test/a.mp3"') * 2, ["http://x.test/a.mp3"]),
    "no enclosure": ("<item><title>News</title></item>", []),
    "a local file": (item(1, url="file:///srv/a.mp3"), []),
    "a picture": (enclosing('url="//x.test/a" type="image/png"'), []),
    "audio after a transcript": (
        enclosing('url="//x.test/t" type="text/plain"', 'url="//x.test/a" type="audio/mp4"'),
        ["http://x.test/a"],
    ),
    "the login stays with the feed's host": (
        item(1, url="http://feeds.test/a.mp3") + item(2, url="http://cdn.test/b.mp3"),
        ["http://ann:pw@feeds.test/a.mp3", "http://cdn.test/b.mp3"],
    ),
}


@pytest.mark.parametrize(("items", "expected"), ENCLOSURES.values(), ids=ENCLOSURES)
def test_what_counts_as_an_episode(items, expected):
    assert [episode.url for episode in parse(rss(items)).episodes] == expected


def test_atom():
    feed = parse("""<feed xmlns="http://www.w3.org/2005/Atom"><title>T</title><entry><id>1</id>
        <title>E</title><updated>2024-05-02T10:00:00+02:00</updated>
        <link rel="enclosure" type="audio/ogg" href="http://x.test/e.ogg"/></entry></feed>""")
    assert feed.episodes[0].published_at == datetime(2024, 5, 2, 8, tzinfo=UTC)


REFUSED = {
    "a page": ("<html><body>Sign in</body></html>", "no RSS or Atom"),
    "nothing": ("", "no RSS or Atom"),
    "cut short": (rss(item(1), item(2))[:-60], "cut short"),
    "entities": ('<!DOCTYPE rss [<!ENTITY a "b">]><rss version="2.0"/>', "entities"),
}


@pytest.mark.parametrize(("text", "cause"), REFUSED.values(), ids=REFUSED)
def test_what_is_refused(text, cause):
    with pytest.raises(UnreadableError, match=cause):
        parse(text)


def test_a_body_that_names_a_file_opens_none(tmp_path):
    (tmp_path / "feed.xml").write_text(rss(item(1)))
    with pytest.raises(UnreadableError):
        parse(str(tmp_path / "feed.xml"))


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("75:30", 4530), (" 1:02:03 ", 3723), ("12.5", 12), ("0", None), ("soon", None)],
)
def test_durations(text, seconds):
    assert parse_duration_ms(text) == (seconds and seconds * 1000)
