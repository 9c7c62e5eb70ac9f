"""Feeds as hosts write them."""

from datetime import UTC, datetime
from email.utils import format_datetime

ITUNES = 'xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"'


def item(day, *, guid=None, title=None, url=None, more=""):
    published = format_datetime(datetime(2024, 5, day, 8, tzinfo=UTC))
    return f"""<item><title>{title or f"Day {day}"}</title><guid>{guid or f"day-{day}"}</guid>
        <pubDate>{published}</pubDate><itunes:duration>10:00</itunes:duration>{more}
        <enclosure url="{url or f"/{day}.mp3"}" type="audio/mpeg" length="1"/></item>"""


def rss(*items, title="Talk", more="", encoding="UTF-8"):
    return f"""<?xml version="1.0" encoding="{encoding}"?><rss version="2.0" {ITUNES}><channel>
        <title>{title}</title><itunes:author>Ann</itunes:author><language>de</language>
        <description>About things</description>{more}{"".join(items)}</channel></rss>"""
