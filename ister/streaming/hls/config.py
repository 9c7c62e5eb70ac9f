"""Settings of streaming."""

from typing import Annotated

from msgspec import Meta

from ister.config import Config


class StreamingConfig(Config, frozen=True):
    # Each encoder uses every core, so more of them help only on a large machine.
    video_encoders: Annotated[int, Meta(ge=1, le=64)] = 2
    hardware_encoding: bool = True
    stream_cache_gib: Annotated[float, Meta(gt=0)] = 10
