"""The stages of playlists."""

from datetime import timedelta

from ister.jobs.run import Run
from ister.jobs.stage import Lane, Stage

REFRESH_EVERY = timedelta(hours=1)


def _refresh_playlists(run: Run) -> bool:
    from scanning.playlists.refresh import refresh_playlists

    return refresh_playlists(run)


def _probe_sizes(run: Run) -> bool:
    from scanning.playlists.sizes import probe_sizes

    return probe_sizes(run)


STAGES = (
    Stage("playlists", _refresh_playlists, Lane.SCAN, after="tidy", every=REFRESH_EVERY),
    # Requested by the stage above, and no part of its chain: a scan must not wait for it.
    Stage("sizes", _probe_sizes, Lane.NETWORK),
)
