"""`ister upload`."""

import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ister.command import IsterCommand, shown
from ister.errors import IsterError

TOKEN_VARIABLE = "ISTER_TOKEN"
_WISHES = ("source", "library", "parent", "name", "overwrite", "parallel")


class Command(IsterCommand):
    help = "Sends a file or folder to a server's library. Run it again to resume."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("source", type=Path, metavar="SOURCE")
        add("--to", required=True, metavar="URL", help="the server, as http://host:8080")
        add("--token", help=f"an admin's token; by default, {TOKEN_VARIABLE}")
        add("--library", "--directory", metavar="NAME", help="a library or one of its directories")
        add("--parent", default="", metavar="PATH", help="a folder in the directory")
        naming = parser.add_mutually_exclusive_group().add_argument
        naming("--name", help="the name of the folder there; by default, the source's")
        naming("--contents", dest="name", action="store_const", const="", help="make no folder")
        add("--overwrite", action="store_true", help="replace files that are there")
        add("--parallel", type=int, default=3, choices=range(1, 17), metavar="N", help="files")
        instead = parser.add_mutually_exclusive_group().add_argument
        instead("--preview", "--dry-run", action="store_true", help="only list what would happen")
        instead("--abort", action="store_true", help="give up an unfinished upload")

    def handle(self, *, to: str, **options: Any) -> None:
        from ister.net.errors import RemoteError
        from upload.client.server import Server
        from upload.client.uploader import Uploader

        if not (token := (options["token"] or os.environ.get(TOKEN_VARIABLE, "")).strip()):
            raise IsterError(
                f"Set {TOKEN_VARIABLE} to what `ister user token NAME` prints on the server."
            )
        if not to.lower().startswith(("http://", "https://")):
            raise IsterError("--to must start with http:// or https://.")
        wishes = {name: options[name] for name in _WISHES}
        try:
            uploader = Uploader(Server(to, token, _tell_retry), self._say, **wishes)
            if options["preview"]:
                uploader.preview()
            elif options["abort"]:
                uploader.abort()
            else:
                uploader.upload()
        except RemoteError as error:
            raise IsterError(f"{error}. Check --to, and that the server runs.") from error

    def _say(self, line: str) -> None:
        self.stdout.write(shown(line))


def _tell_retry(cause: str) -> None:
    print(f"Retrying after: {shown(cause)}", file=sys.stderr)
