"""`ister import`."""

import getpass
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ister.command import IsterCommand, shown
from ister.errors import IsterError
from metadata.imports.records import Progress
from metadata.imports.remote import checked_address
from metadata.imports.run import SERVERS, Import, mapped_users, run_import


class Command(IsterCommand):
    help = "Brings history, favourites, ratings and playlists from another server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.epilog = "The password or the API key is asked for, or read from stdin."
        parser.add_argument("server", choices=SERVERS, help="subsonic is also for Navidrome")
        parser.add_argument("url", help="the server's address")
        parser.add_argument(
            "--user",
            default="",
            metavar="NAME",
            help="who signs in there; for Jellyfin, leave it out to use an API key",
        )
        parser.add_argument(
            "--map",
            action="append",
            default=[],
            metavar="THEIRS=OURS",
            help="a user whose name is another here; may be repeated",
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="list what would come, and change nothing"
        )

    def handle(self, *, server: str, url: str, user: str, dry_run: bool, **options: Any) -> None:
        address, mapped = checked_address(url), mapped_users(options["map"])
        if server == "subsonic" and not user:
            raise IsterError("Say who signs in there, with --user NAME.")
        secret = _secret(f"Password of {shown(user)} there: " if user else "Jellyfin's API key: ")
        with _status() as progress:
            report = run_import(Import(server, address, user, mapped, dry_run), secret, progress)
        for line in report.lines(in_full=dry_run):
            self.stdout.write(line)


def _secret(prompt: str) -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    try:
        return getpass.getpass(prompt)
    except EOFError:
        return ""


@contextmanager
def _status() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Signing in") as status:
        yield lambda words: status.update(Text(shown(words)))
