"""The periodic sweep of the stream cache."""

from datetime import timedelta

from ister.jobs.stage import Lane, Scope, Stage


def _sweep(run: object) -> bool:
    from ister.streaming.cache import configured_cache

    configured_cache().sweep()
    return False


STAGES = [Stage("sweep_streams", _sweep, Lane.UPKEEP, Scope.NODE, every=timedelta(minutes=15))]
