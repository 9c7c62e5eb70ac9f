"""Settings of the analysis stages."""

from ister.config import Config


class AnalysisConfig(Config, frozen=True):
    cache_cleanup_dry_run: bool = False
