"""Settings of the job runner."""

from typing import Annotated

from msgspec import Meta

from ister.config import Config, CoreConfig, read
from ister.errors import IsterError


class JobsConfig(Config, frozen=True):
    analysis_jobs: Annotated[int, Meta(ge=1, le=64)] = 1
    helper: bool | None = None  # None: for as long as this node has no media.


def broker_url() -> str | None:
    """Return the URL of Redis, or None for the folder of messages."""
    url = read(CoreConfig).broker_url
    if url is not None and not url.startswith(("redis://", "rediss://", "redis+socket://")):
        raise IsterError("ISTER_BROKER_URL must start with redis://, rediss:// or redis+socket://.")
    return url
