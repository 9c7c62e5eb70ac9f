"""`ister restore`."""

import shutil
from argparse import ArgumentParser
from datetime import timedelta
from pathlib import Path
from typing import Any

from ister.command import IsterCommand
from ister.datafolder import mark_in_use, subfolder
from ister.db.backup.archive import restore_backup
from ister.jobs.models import Job
from ister.startup import prepare
from metadata.refresh import refresh_library
from scanning.analysis.cache_cleanup import clean_cache

_CACHES_BY_ID = ("streams", "dlna")


class Command(IsterCommand):
    help = (
        "Replaces the database, keys and uploaded artwork with a backup's. Stop the server first."
    )
    needs_database = False  # It may be the database that is broken.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        aside = _restore(file)
        self.stdout.write(f"Restored {file}. What it replaced is in {aside}.")


def _restore(backup: Path) -> Path:
    """Restore, then bring the caches in line. Return the folder that holds what was replaced."""
    mark_in_use(alone=True)
    aside = restore_backup(backup)
    prepare()
    # Nobody holds the leases of the jobs that were running when the backup was made.
    Job.objects.update(lease=None, lease_until=None, nudged_at=None)
    # Ids given out since the backup will be given out again, so what was cached for them goes.
    for name in _CACHES_BY_ID:
        shutil.rmtree(subfolder(name))
    clean_cache(dry_run=False, grace=timedelta(0))
    refresh_library()  # Downloads the providers' pictures that this cache lacks.
    return aside
