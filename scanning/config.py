"""Settings of the scan."""

from ister.config import Config


class ScanConfig(Config, frozen=True):
    watch: bool = True  # Off: no folder watch and no poll, so only requested scans run.
