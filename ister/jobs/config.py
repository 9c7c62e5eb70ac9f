"""Settings of the job runner."""

from typing import Annotated

from msgspec import Meta

from ister.config import Config


class JobsConfig(Config):
    analysis_jobs: Annotated[int, Meta(ge=1, le=64)] = 1
