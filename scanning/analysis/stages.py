"""The heavy stages other than intros and outros, and the daily cache clean-up."""

import logging
from datetime import timedelta
from typing import Any

from ister import config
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

SWEEPS: dict[str, tuple[type[Sweep[Any]], ...]] = {
    "blurhash": (PictureFileSweep, EmbeddedCoverSweep),
    "crop": (CropSweep,),
    "stills": (StillsSweep,),
    "subtitles": (SubtitleSweep,),
}


def _sweep(run: Run) -> bool:
    return work_through(run, *SWEEPS[run.stage.name])


def _clean_cache(run: Run) -> bool:
    cleanup = clean_cache(
        dry_run=config.read(AnalysisConfig).cache_cleanup_dry_run, check=run.check
    )
    if cleanup.paths:
        logger.info("%s", cleanup)
    return False


STAGES = [
    # Side by side and not in a row, so that an outage in one holds up no other.
    *(
        Stage(name, _sweep, Lane.ANALYSIS, after="tidy", offloadable=name == "subtitles")
        for name in SWEEPS
    ),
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
