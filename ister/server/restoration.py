"""Puts a backup in place, and brings all that it does not hold in line with it."""

import shutil
from datetime import timedelta
from pathlib import Path

from ister.datafolder import mark_in_use, subfolder
from ister.db.backup.archive import restore_backup
from ister.jobs.models import Job
from ister.startup import prepare
from metadata.refresh import refresh_library
from scanning.analysis.cache_cleanup import clean_cache

_CACHES_BY_ID = ("streams", "dlna")


def restore(backup: Path) -> Path:
    """Return the folder that now holds what was replaced."""
    mark_in_use(alone=True)
    aside = restore_backup(backup)
    prepare()
    # Nobody holds the leases of the jobs that were running when the backup was made.
    Job.objects.update(lease=None, lease_until=None, nudged_at=None)
    # Ids given out since the backup will be given out again, so what was cached for them goes.
    for name in _CACHES_BY_ID:
        shutil.rmtree(subfolder(name))
    clean_cache(dry_run=False, grace=timedelta(0))
    refresh_library()  # Has the providers' pictures fetched again that this cache lacks.
    return aside
