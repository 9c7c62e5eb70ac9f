"""The hourly clean-up of uploads."""

from datetime import timedelta

from ister.jobs.run import Run
from ister.jobs.stage import Lane, Scope, Stage


def _clean_uploads(run: Run) -> bool:
    from upload.finish import clean_up

    clean_up()
    return False


STAGES = [Stage("clean_uploads", _clean_uploads, Lane.UPKEEP, Scope.NODE, every=timedelta(hours=1))]
