"""A file's sound converted to MP3, Opus or AAC, and sent as one stream while it is made."""

import multiprocessing
import threading
from collections.abc import Iterator
from dataclasses import dataclass

from ister.catalog.kinds import StreamType
from ister.catalog.models import File
from ister.catalog.sources import source_of
from ister.errors import IsterError, NotFoundError
from ister.net.payload import Payload
from ister.storage.source import Source
from ister.streaming.audio_formats import AUDIO_FORMATS, STALL_S, Conversion, convert
from ister.streaming.hls.service import encoders

# Each is a process, which sleeps while its listener's buffer is full.
MAX_LISTENERS = 32

_places = threading.BoundedSemaphore(MAX_LISTENERS)


class BusyError(IsterError):
    http_status = 429


@dataclass(frozen=True, slots=True)
class Span:
    """The stretch of a file that plays, such as a cue track. By default, all of it."""

    start_ms: int = 0
    duration_ms: int | None = None


WHOLE = Span()


def transcode(
    file: File, format: str, *, max_kbps: int | None = None, offset_ms: int = 0, span: Span = WHOLE
) -> Payload:
    """Return the sound of `span` from `offset_ms` into it. Work starts when the payload is read."""
    if format not in AUDIO_FORMATS:
        raise IsterError(f"The format must be one of {', '.join(AUDIO_FORMATS)}.")
    sounds = file.streams.filter(type=StreamType.AUDIO, sidecar=None)
    if (sound := sounds.order_by("-default", "index").first()) is None:
        raise NotFoundError("The file has no sound.")
    start_ms = span.start_ms + offset_ms
    end_ms = None if span.duration_ms is None else span.start_ms + span.duration_ms
    if any(last_ms and start_ms >= last_ms for last_ms in (end_ms, file.duration_ms)):
        raise IsterError("The offset lies past the end.")
    if not _places.acquire(blocking=False):
        raise BusyError(f"The server already converts sound for {MAX_LISTENERS} listeners.")
    _places.release()  # Taken for good once the payload is read, which it may never be.
    encoders()  # Loads FFmpeg in the process that children are forked from.
    form, source = AUDIO_FORMATS[format], source_of(file)
    conversion = Conversion(form, form.kbps_within(max_kbps), sound.index, start_ms, end_ms)
    return Payload(form.mime_type, None, chunks=lambda *_: _chunks(source, conversion))


def _chunks(source: Source, conversion: Conversion) -> Iterator[bytes]:
    context = multiprocessing.get_context("forkserver")
    if not _places.acquire(timeout=STALL_S):
        raise OSError("Too many listeners")
    try:
        ours, theirs = context.Pipe(duplex=False)
        process = context.Process(target=convert, args=(theirs, source, conversion), daemon=True)
        with ours:
            with theirs:
                process.start()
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
