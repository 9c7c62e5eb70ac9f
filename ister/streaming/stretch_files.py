"""A stretch of a file, such as a cue track, as a file of its own."""

from dataclasses import replace

from ister.catalog.models import File
from ister.catalog.queries.stretches import Stretch
from ister.media.formats import format_of
from ister.net.payload import Payload, version_tag
from ister.streaming.clients import media_of
from ister.streaming.hls.service import parts_of
from ister.streaming.hls.tasks import cut_extension, cut_format


def stretch_file(file: File, stretch: Stretch, viewer: str) -> tuple[Payload, str]:
    """Return the bytes and a name for them. This blocks, and may raise NotReadyError."""
    made, extension = parts_of(file, stretch, viewer=viewer).stretch()
    name = _renamed(file.name, stretch, extension)
    payload = Payload.of_file(made.open("rb"), format_of(name).mime_type)
    etag = f"{version_tag(file.size, file.mtime_ns)}-{stretch.start_ms}-{payload.size}"
    return replace(payload, etag=etag), name


def stretch_path(file: File, stretch: Stretch) -> str:
    """Return what a stretch of a sound file would be called beside it, without cutting it."""
    sound = media_of(file).audio
    return _renamed(file.path, stretch, cut_extension(cut_format(sound.codec if sound else "")))


def _renamed(path: str, stretch: Stretch, extension: str) -> str:
    return f"{path.rpartition('.')[0]} ({stretch.item_id}).{extension}"
