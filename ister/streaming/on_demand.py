"""Derived files that are made when a client first asks for them, and then kept in the cache."""

import errno
import logging
import threading
from collections.abc import Callable
from dataclasses import replace

from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.sources import spec_of
from ister.catalog.stores import own_directory
from ister.errors import IsterError
from ister.jobs.decoders import core_count, decode
from ister.media.facts import UnreadableError
from ister.net.payload import Payload
from ister.storage.source import Source
from ister.streaming import extract
from ister.streaming.cache import mark_stored_used

logger = logging.getLogger(__name__)
TIMEOUT_S = 30
# One more than the cores, so that a file that hangs does not hold up the others.
_decoder_slots = threading.BoundedSemaphore(min(core_count() + 1, 8))


def derived(path: str, make: Callable[[], bytes]) -> Source:
    """Return the file at `path` in the cache. If it is not there, a decoder process runs `make`.

    `make` must be picklable, such as a partial of a function of `extract`.
    """
    target = Source(spec_of(own_directory(DirectoryPurpose.CACHE)), path)
    if mark_stored_used(target):
        return target
    if not _decoder_slots.acquire(timeout=TIMEOUT_S):
        raise OSError(errno.EBUSY, "every decoder is busy")
    try:
        if mark_stored_used(target):  # Another request made it meanwhile.
            return target
        [outcome] = decode(extract.write, [(make, target)], timeout_s=TIMEOUT_S, niceness=0)
    finally:
        _decoder_slots.release()
    if isinstance(outcome.error, OSError | UnreadableError | IsterError):
        raise outcome.error
    if outcome.error is not None:
        logger.warning("Cannot make %s: %r", path, outcome.error)
        raise UnreadableError("The file cannot be decoded. Copy it again, or replace it.")
    return target


def payload_of(target: Source, content_type: str | None = None) -> Payload:
    """Return a cached file, by default a picture. Its ETag stays the same if it is remade."""
    content_type = content_type or picture_type_of(target)
    return replace(target.payload(content_type), etag=target.path.replace("/", "-"))


def picture_type_of(target: Source) -> str | None:
    with target.open() as stream:
        return extract.picture_type(stream.read(extract.SIGNATURE_BYTES))
