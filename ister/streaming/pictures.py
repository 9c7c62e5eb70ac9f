"""A picture's bytes, as it is or within bounds. Each function blocks.

They raise UnreadableError for bad content, NotFoundError for a cover that is not there, and
OSError for an outage. The caller has decided that the picture may be seen.
"""

from functools import partial

from ister.catalog.models import File, Image
from ister.catalog.sources import source_of, source_of_image
from ister.catalog.stores import derived_path
from ister.media.formats import Medium, format_of
from ister.net.payload import Payload
from ister.storage.source import Source, open_storage
from ister.streaming import extract, on_demand
from ister.streaming.extract import AS_IT_IS, Bounds

_SHOWN_EVERYWHERE = ("image/jpeg", "image/png", "image/webp", "image/gif")


def image_payload(image: Image, bounds: Bounds = AS_IT_IS) -> Payload:
    if image.path is None and image.file is not None:
        return _of_file(image.file, image.embedded, bounds)
    source = source_of_image(image)
    if _can_be_sent(source, bounds):
        return source.payload()
    # A stored picture has no revision, and can be written again.
    written_ns = open_storage(source.spec).stat(source.path).mtime_ns
    return _derived(("scaled-images", image.pk, written_ns), source, False, bounds)


def file_picture_payload(file: File, bounds: Bounds = AS_IT_IS) -> Payload:
    """Return a photo, or the cover inside any other file."""
    return _of_file(file, file.medium != Medium.IMAGE, bounds)


def _of_file(file: File, embedded: bool, bounds: Bounds) -> Payload:
    source = source_of(file)
    if not embedded and _can_be_sent(source, bounds):
        return source.payload()
    return _derived(("pictures", file.pk, file.revision), source, embedded, bounds)


def _can_be_sent(source: Source, bounds: Bounds) -> bool:
    return bounds == AS_IT_IS and format_of(source.path).mime_type in _SHOWN_EVERYWHERE


def _derived(key: tuple[str, int, int], source: Source, embedded: bool, bounds: Bounds) -> Payload:
    suffix = f"-{bounds.width or 0}x{bounds.height or 0}{'.jpg' if bounds.jpeg else ''}"
    make = partial(extract.picture, source, embedded, bounds)
    return on_demand.payload_of(on_demand.derived(derived_path(*key, suffix), make))
