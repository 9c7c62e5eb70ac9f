"""Settings of the scan and of the stages that follow it."""

from ister.config import Config


class ScanConfig(Config, frozen=True):
    watch: bool = True  # Off: no folder watch and no poll, so only requested scans run.
    cache_cleanup_dry_run: bool = False
