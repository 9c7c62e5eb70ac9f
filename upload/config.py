"""The limits of uploads."""

from datetime import timedelta
from typing import Annotated

from msgspec import Meta

from ister.config import Config

_Count = Annotated[int, Meta(ge=1)]


class UploadConfig(Config, frozen=True):
    upload_enabled: bool = True
    upload_chunk_mib: Annotated[int, Meta(ge=5, le=1024)] = 16
    upload_max_sessions: _Count = 2
    # Each takes one of the web process's threads for as long as its bytes arrive.
    upload_max_chunks: Annotated[int, Meta(ge=1, le=16)] = 4
    upload_max_files: _Count = 100_000
    upload_idle_hours: Annotated[float, Meta(gt=0, le=24 * 365)] = 24
    upload_keep_free_mib: Annotated[int, Meta(ge=0)] = 5 * 1024

    @property
    def idle_limit(self) -> timedelta:
        return timedelta(hours=self.upload_idle_hours)

    @property
    def keep_free_bytes(self) -> int:
        return self.upload_keep_free_mib * 2**20
