"""The backup that comes before any migration."""

import logging

from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from ister.db.backup.archive import default_path, write_backup

logger = logging.getLogger(__name__)
KEPT_BACKUPS = 3
_LABEL = "before-upgrade"


def back_up_before_migrating() -> None:
    """Keep one for each of the last states of the tables.

    An upgrade that fails halfway is tried again at every start, and those tries must not push
    out the backup that the older version can open.
    """
    state = len(MigrationRecorder(connection).applied_migrations())
    if not state:
        return
    dated = default_path(_LABEL)
    target = dated.with_stem(f"{dated.stem}-tables{state}")
    if not target.exists():
        write_backup(target)
    logger.info("Upgrading the database; it was first saved to %s", target)
    # Set apart, since it need not sort last: the clock may have been set back.
    earlier = sorted(set(target.parent.glob(f"{_LABEL}-*.zip")) - {target}, reverse=True)
    other_states = [path for path in earlier if not path.stem.endswith(f"-tables{state}")]
    for path in set(earlier) - set(other_states[: KEPT_BACKUPS - 1]):
        path.unlink()
