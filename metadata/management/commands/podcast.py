"""`ister podcast`."""

import json
from argparse import ArgumentParser
from typing import Any

from ister.catalog.queries.items import parse_id
from ister.command import IsterCommand, shown
from ister.errors import NotFoundError
from ister.jobs.foreground import drive
from ister.net.urls import redact
from ister.playback.podcast_downloads import DOWNLOAD_STAGE
from ister.plurals import counted
from metadata.podcasts import subscriptions
from metadata.podcasts.feeds import subscribed_feeds


class Command(IsterCommand):
    help = "Adds, lists, refreshes and removes podcasts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="subscribe to a feed; the server then downloads")
        add.add_argument("url")
        listing = actions.add_parser("list", help="list the podcasts, with their errors")
        listing.add_argument("--json", action="store_true", help="one JSON object a line")
        actions.add_parser("refresh", help="read every feed now, and download what is new")
        remove = actions.add_parser("remove", help="unsubscribe and hide it; history stays")
        remove.add_argument("id")

    def handle(self, *, action: str, **options: Any) -> None:
        getattr(self, f"_{action}")(**options)

    def _add(self, *, url: str, **options: Any) -> None:
        podcast = subscriptions.subscribe(url)
        episodes = counted(podcast.children.count(), "episode")
        self.stdout.write(f"Subscribed to {shown(podcast.title)}, with {episodes}.")

    def _list(self, **options: Any) -> None:
        for feed in subscribed_feeds().order_by("item__sort_name", "pk"):
            title, url = feed.item.title, redact(feed.url)
            if options.get("json"):
                about = {"id": str(feed.item_id), "title": title, "feed_url": url}
                self.stdout.write(json.dumps(about | {"error": feed.error or None}))
            else:
                self.stdout.write(f"{feed.item_id}  {shown(title)}  {shown(url)}")
                if feed.error:
                    self.stdout.write(f"    {shown(feed.error)}")

    def _refresh(self, **options: Any) -> None:
        subscriptions.request_refresh()
        for job in drive(["podcast_feeds", DOWNLOAD_STAGE]):
            self.stderr.write(f"Not finished: {job.error}")
        self._list()

    def _remove(self, *, id: str, **options: Any) -> None:
        if not subscriptions.remove(parse_id(id)):
            raise NotFoundError(f"No podcast has the id {shown(id)}. See `ister podcast list`.")
        self.stdout.write("Unsubscribed. Its history stays.")
