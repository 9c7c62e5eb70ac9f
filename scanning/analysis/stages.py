"""The heavy stages, and the daily cache clean-up."""

import logging
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from ister import config
from ister.catalog.kinds import LibraryType
from ister.jobs.run import Run
from ister.jobs.stage import Lane, Scope, Stage, imported_on_use
from scanning.analysis.blurhash_sweeps import (
    EmbeddedCoverSweep,
    PictureFileSweep,
    StoredPictureSweep,
)
from scanning.analysis.cache_cleanup import clean_cache
from scanning.analysis.frame_sweeps import CropSweep, StillsSweep
from scanning.analysis.subtitle_sweep import SubtitleSweep
from scanning.analysis.sweeps import Sweep, work_through
from scanning.config import ScanConfig

logger = logging.getLogger(__name__)
_WITH_VIDEO = (LibraryType.MOVIE, LibraryType.SHOW, LibraryType.PODCAST, LibraryType.FOLDER)
_search_season = imported_on_use("scanning.analysis.segments.run_stage.search_next_season")

SWEEPS: dict[str, tuple[type[Sweep[Any]], ...]] = {
    "blurhash": (PictureFileSweep, EmbeddedCoverSweep),
    "crop": (CropSweep,),
    "stills": (StillsSweep,),
    "subtitles": (SubtitleSweep,),
}


def _sweep(run: Run) -> bool:
    return work_through(run, *SWEEPS[run.job.stage])


def _after_tidy(name: str, work: Callable[[Run], bool] = _sweep, **options: Any) -> Stage:
    return Stage(name, work, Lane.ANALYSIS, after="tidy", **options)


def _clean_cache(run: Run) -> bool:
    cleanup = clean_cache(dry_run=config.read(ScanConfig).cache_cleanup_dry_run, check=run.check)
    if cleanup.paths:
        logger.info("%s", cleanup)
    return False


STAGES = [
    # Side by side and not in a row, so that an outage in one holds up no other.
    _after_tidy("blurhash"),
    _after_tidy("crop", types=_WITH_VIDEO),
    _after_tidy("stills", types=_WITH_VIDEO),
    _after_tidy("subtitles", types=_WITH_VIDEO, offloadable=True),
    _after_tidy("segments", _search_season, types=[LibraryType.SHOW], offloadable=True),
    Stage(
        "cache_blurhash",
        lambda run: work_through(run, StoredPictureSweep),
        Lane.ANALYSIS,
        Scope.NODE,
        after="stills",
        every=timedelta(minutes=10),
    ),
    Stage("clean_cache", _clean_cache, Lane.UPKEEP, Scope.NODE, every=timedelta(days=1)),
]
