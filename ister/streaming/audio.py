"""A file's sound converted to MP3, Opus or AAC, and sent as one stream while it is made."""

import threading
from collections.abc import Iterator

from ister.catalog.kinds import StreamType
from ister.catalog.models import File
from ister.catalog.sources import source_of
from ister.errors import BusyError, IsterError, NotFoundError
from ister.net.payload import Payload
from ister.storage.source import Source
from ister.streaming.audio_formats import AUDIO_FORMATS, STALL_S, Conversion
from ister.streaming.forking import fork
from ister.streaming.hls.making import convert_sound
from ister.streaming.hls.service import encoders
from ister.streaming.hls.timeline import Span

# Each is a process, which sleeps while its listener's buffer is full.
MAX_LISTENERS = 32

_places = threading.BoundedSemaphore(MAX_LISTENERS)


def transcode(
    file: File,
    format: str,
    *,
    max_kbps: int | None = None,
    offset_ms: int = 0,
    start_ms: int = 0,
    duration_ms: int | None = None,
) -> Payload:
    """Return the converted sound. Work starts when the payload is read, until it is closed.

    `start_ms` and `duration_ms` give a stretch such as a cue track. `offset_ms` counts in it.
    """
    if format not in AUDIO_FORMATS:
        raise IsterError(f"The format must be one of {', '.join(AUDIO_FORMATS)}.")
    sounds = file.streams.filter(type=StreamType.AUDIO, sidecar=None)
    if (sound := sounds.order_by("-default", "index").first()) is None:
        raise NotFoundError("The file has no sound.")
    from_ms = start_ms + offset_ms
    if 0 < (duration_ms or 0) <= offset_ms or 0 < (file.duration_ms or 0) <= from_ms:
        raise IsterError("The offset lies past the end.")
    if not _places.acquire(blocking=False):
        raise BusyError(f"The server already converts sound for {MAX_LISTENERS} listeners.")
    _places.release()  # Taken for good once the payload is read, which it may never be.
    encoders()  # Has FFmpeg loaded in the process that children are forked from.
    form, source = AUDIO_FORMATS[format], source_of(file)
    span = Span(from_ms / 1000, (duration_ms - offset_ms) / 1000 if duration_ms else None)
    conversion = Conversion(form, form.kbps_within(max_kbps), sound.index, span)
    return Payload(form.mime_type, None, chunks=lambda *_: _chunks(source, conversion))


def _chunks(source: Source, conversion: Conversion) -> Iterator[bytes]:
    if not _places.acquire(timeout=STALL_S):
        raise OSError("Too many listeners")
    try:
        process, ours = fork(convert_sound, source, conversion)
        with ours:
            try:
                while isinstance(message := ours.recv(), bytes):
                    yield message
            except EOFError:
                message = OSError("The decoder crashed or stopped responding")
            finally:
                process.kill()
                process.join()
        if message is not None:
            raise message
    finally:
        _places.release()
