"""The heavy stages other than intros and outros, and the daily cache clean-up."""

import logging
from datetime import timedelta
from typing import Any

from ister import config
from ister.catalog.kinds import LibraryType
from ister.catalog.models import Directory
from ister.jobs.run import Run
from ister.jobs.stage import Lane, Scope, Stage
from scanning.analysis.blurhash_sweeps import (
    EmbeddedCoverSweep,
    PictureFileSweep,
    StoredPictureSweep,
)
from scanning.analysis.cache_cleanup import clean_cache
from scanning.analysis.config import AnalysisConfig
from scanning.analysis.frame_sweeps import CropSweep, StillsSweep
from scanning.analysis.subtitle_sweep import SubtitleSweep
from scanning.analysis.sweeps import Sweep, work_through

logger = logging.getLogger(__name__)
_WITHOUT_VIDEO = (LibraryType.MUSIC, LibraryType.BOOK, LibraryType.COMIC, LibraryType.GAME)

SWEEPS: dict[str, tuple[type[Sweep[Any]], ...]] = {
    "blurhash": (PictureFileSweep, EmbeddedCoverSweep),
    "crop": (CropSweep,),
    "stills": (StillsSweep,),
    "subtitles": (SubtitleSweep,),
}


def _sweep(run: Run) -> bool:
    return work_through(run, *SWEEPS[run.job.stage])


def _after_tidy(name: str, **options: Any) -> Stage:
    return Stage(name, _sweep, Lane.ANALYSIS, after="tidy", **options)


def _may_hold_video(directory: Directory) -> bool:
    return directory.library is None or directory.library.type not in _WITHOUT_VIDEO


def _clean_cache(run: Run) -> bool:
    cleanup = clean_cache(
        dry_run=config.read(AnalysisConfig).cache_cleanup_dry_run, check=run.check
    )
    if cleanup.paths:
        logger.info("%s", cleanup)
    return False


STAGES = [
    # Side by side and not in a row, so that an outage in one holds up no other.
    _after_tidy("blurhash"),
    _after_tidy("crop", applies=_may_hold_video),
    _after_tidy("stills", applies=_may_hold_video),
    _after_tidy("subtitles", applies=_may_hold_video, offloadable=True),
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
