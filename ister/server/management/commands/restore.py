"""`ister restore`."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ister.command import IsterCommand
from ister.server.restoration import restore


class Command(IsterCommand):
    help = (
        "Replaces the database, keys and uploaded artwork with a backup's. Stop the server first."
    )
    needs_database = False  # It may be the database that is broken.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        aside = restore(file)
        self.stdout.write(f"Restored {file}. What it replaced is in {aside}.")
