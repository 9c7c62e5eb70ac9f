"""The stages that follow a scan with book series and metadata."""

from datetime import timedelta

from ister.catalog.kinds import LibraryType
from ister.catalog.models import Directory
from ister.jobs.run import Run
from ister.jobs.stage import Lane, Scope, Stage
from metadata.config import is_offline
from metadata.scopes import BACKFILL, FOLLOW_UP

_ENRICHED = set(LibraryType) - {LibraryType.FOLDER, LibraryType.PODCAST}


def _enrich(run: Run) -> bool:
    if is_offline() and not run.subject:
        return False
    from metadata.enrichment import enrich

    return enrich(run)


def _keep_book_series(run: Run) -> bool:
    """Put books back into their inferred series after registering, before `tidy` deletes it."""
    from metadata.book_series import group_books

    with run.commit():
        group_books(run.directory.library_id or 0, may_found=False)
    return False


def _is_online(directory: Directory) -> bool:
    return not is_offline()


STAGES = [
    Stage("book_series", _keep_book_series, Lane.SCAN, after="register", types=[LibraryType.BOOK]),
    Stage(FOLLOW_UP, _enrich, Lane.NETWORK, after="tidy", types=_ENRICHED, applies=_is_online),
    Stage(BACKFILL, _enrich, Lane.NETWORK, Scope.CLUSTER, every=timedelta(hours=1)),
]
