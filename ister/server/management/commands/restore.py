"""`ister restore`."""

import shutil
from argparse import ArgumentParser
from datetime import timedelta
from pathlib import Path
from typing import Any

from ister.catalog.backup.archive import restore_backup
from ister.catalog.startup import prepare
from ister.command import IsterCommand
from ister.datafolder import mark_in_use, subfolder
from scanning.analysis.cache_cleanup import clean_cache


class Command(IsterCommand):
    help = (
        "Replaces the database, keys and uploaded artwork with a backup's. Stop the server first."
    )
    needs_database = False  # It may be the database that is broken.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        mark_in_use(alone=True)
        aside = restore_backup(file)
        prepare()
        # Ids given out since the backup will be given out again, so what was cached for them goes.
        shutil.rmtree(subfolder("streams"))
        clean_cache(dry_run=False, grace=timedelta(0))
        self.stdout.write(f"Restored {file}. What it replaced is in {aside}.")
