"""Tells a failing disk or network from bad content, whatever a decoding library makes of it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from ister.media.facts import UnreadableError

MIB = 1 << 20
_MAX_OFFSET = 1 << 43  # Some file systems refuse to seek further.


class WatchedStream(io.RawIOBase):
    """A view of a stream that remembers its failure: libraries swallow or rename OSError."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.failure: OSError | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._stream.tell()

    def read(self, size: int | None = -1) -> bytes:
        try:
            return self._stream.read(-1 if size is None else size)
        except OSError as error:
            self.failure = error
            raise

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        data = self.read(len(view))
        view[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        try:
            if whence:
                offset += self._stream.seek(0, whence)
            # An offset out of range comes from the content, and is no failure of the stream.
            return self._stream.seek(min(max(offset, 0), _MAX_OFFSET))
        except OSError as error:
            self.failure = error
            raise


@contextmanager
def decoding(stream: BinaryIO, problem: str) -> Iterator[Any]:
    """Yield a view of `stream` to decode. Raises its OSError, or else UnreadableError(problem).

    Decoders meet bad content with every kind of exception, so none is singled out.
    """
    watched = WatchedStream(stream)
    try:
        yield watched
    except Exception as error:
        if watched.failure is not None:
            raise watched.failure from None
        if isinstance(error, UnreadableError):
            raise
        raise UnreadableError(problem) from error
    if watched.failure is not None:
        raise watched.failure


def size_of(stream: BinaryIO) -> int:
    """Return the size in bytes and rewind."""
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    return size


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise UnreadableError(
            f"{what} is larger than the limit of {limit // MIB} MiB. Replace it with a smaller one."
        )


def read_whole(stream: BinaryIO, limit: int, what: str) -> bytes:
    """Return all of a small file, refusing a larger one before any of it is read."""
    size = size_of(stream)
    check_size(size, limit, what)
    return stream.read(size)
