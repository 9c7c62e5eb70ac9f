"""`ister backup`."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ister.accounts.models import User
from ister.catalog.models import Library
from ister.command import IsterCommand
from ister.config import data_dir
from ister.db.backup import archive


class Command(IsterCommand):
    help = "Writes the database, keys and uploaded artwork to one file, also while the server runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file",
            nargs="?",
            type=Path,
            help="a file or folder (default: backups/ in the data folder)",
        )

    def handle(self, *, file: Path | None, **options: Any) -> None:
        target = file or archive.default_path()
        if target.is_dir():
            target /= archive.default_path().name
        archive.write_backup(target)
        # A cron job may run without the server's ISTER_DATA_DIR, and so save an empty catalog.
        self.stdout.write(
            f"Wrote {target} ({target.stat().st_size / 1e6:.1f} MB) from {data_dir()}. "
            f"Libraries: {Library.objects.count()}; users: {User.objects.count()}."
        )
