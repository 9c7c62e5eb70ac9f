"""The stages of playlists."""

from datetime import timedelta

from ister.jobs.stage import Lane, Stage, imported_on_use

REFRESH_EVERY = timedelta(hours=1)
_refresh_playlists = imported_on_use("scanning.playlists.refresh.refresh_playlists")
_probe_sizes = imported_on_use("scanning.playlists.sizes.probe_sizes")

STAGES = (
    Stage("playlists", _refresh_playlists, Lane.SCAN, after="tidy", every=REFRESH_EVERY),
    # Requested by the stage above, and no part of its chain: a scan must not wait for it.
    Stage("sizes", _probe_sizes, Lane.NETWORK),
)
