"""Registers the `segments` stage."""

from ister.catalog.kinds import LibraryType
from ister.catalog.models import Directory
from ister.jobs.run import Run
from ister.jobs.stage import Lane, Stage


def _work(run: Run) -> bool:
    from scanning.analysis.segments.run_stage import search_next_season

    return search_next_season(run)


def _holds_shows(directory: Directory) -> bool:
    return directory.library is not None and directory.library.type == LibraryType.SHOW


STAGES = [
    Stage("segments", _work, Lane.ANALYSIS, after="tidy", applies=_holds_shows, offloadable=True)
]
