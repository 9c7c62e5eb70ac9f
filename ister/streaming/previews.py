"""Small pictures for a seek bar, each made from one keyframe when it is first asked for."""

from functools import partial

from ister.catalog.models import File
from ister.catalog.sources import source_of
from ister.catalog.stores import derived_path
from ister.errors import NotFoundError
from ister.media.facts import UnreadableError
from ister.media.formats import Medium
from ister.media.hdr import DOLBY_VISION, ONLY_THE_ORIGINAL
from ister.net.payload import Payload
from ister.streaming import extract, on_demand

STEP_S = 10


def preview_payload(file: File, position_s: int) -> Payload:
    """Return the keyframe at or before a position, which is rounded down to a step. This blocks."""
    if file.medium != Medium.VIDEO or position_s * 1000 > (file.duration_ms or 0):
        raise NotFoundError("The file has no picture at that position.")
    if file.facts.hdr == DOLBY_VISION:
        raise UnreadableError(ONLY_THE_ORIGINAL)
    position_s -= position_s % STEP_S
    path = derived_path("previews", file.pk, file.revision, f"-{position_s}.jpg")
    make = partial(extract.preview, source_of(file), position_s)
    return on_demand.payload_of(on_demand.derived(path, make), "image/jpeg")
