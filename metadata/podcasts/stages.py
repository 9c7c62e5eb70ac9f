"""The stages of podcasts."""

from datetime import timedelta

from ister import config
from ister.jobs.run import Run
from ister.jobs.stage import Lane, Scope, Stage, imported_on_use
from ister.playback.podcast_downloads import DOWNLOAD_STAGE
from scanning.config import ScanConfig

_refresh_feeds = imported_on_use("metadata.podcasts.feeds.refresh_feeds")
_download = imported_on_use("metadata.podcasts.downloads.download")


def _expire(run: Run) -> bool:
    from metadata.podcasts.expiry import expire_downloads

    expire_downloads(dry_run=config.read(ScanConfig).cache_cleanup_dry_run)
    return False


STAGES = (
    Stage("podcast_feeds", _refresh_feeds, Lane.NETWORK, Scope.CLUSTER, every=timedelta(hours=1)),
    Stage(DOWNLOAD_STAGE, _download, Lane.NETWORK, Scope.CLUSTER),
    Stage("podcast_expiry", _expire, Lane.UPKEEP, Scope.NODE, after="clean_cache"),
)
