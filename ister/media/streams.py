"""Tells a failing disk or network from bad content, whichever error a decoder raises."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from ister.media.facts import UnreadableError

MIB = 1 << 20
_MAX_OFFSET = 1 << 43  # Some file systems refuse to seek further.
# Libraries meet bad content with nearly every kind of exception. These mean instead that a library
# is missing or has changed, which must not mark every file as damaged.
PROGRAM_FAULTS = (ImportError, NameError, AttributeError, TypeError)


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

    def local_path(self) -> str | None:
        """Return a path by which another program can open the same file, if there is one."""
        try:
            path = f"/proc/{os.getpid()}/fd/{self._stream.fileno()}"
        except (OSError, AttributeError):
            return None
        return path if Path(path).is_file() else None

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
            if not 0 <= offset <= _MAX_OFFSET:
                offset = 0 if offset < 0 else _MAX_OFFSET
            return self._stream.seek(offset)
        except OSError as error:
            self.failure = error
            raise


class StreamFrom(WatchedStream):
    """A view of a stream that begins at `start`."""

    def __init__(self, stream: BinaryIO, start: int) -> None:
        super().__init__(stream)
        self._start = start
        stream.seek(start)

    def tell(self) -> int:
        return super().tell() - self._start

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = super().seek(offset if whence else offset + self._start, whence)
        return (position if position >= self._start else super().seek(self._start)) - self._start


class Watching:
    """Gives a `with` block a view of `stream`, and raises the stream's error if it had one."""

    def __init__(self, stream: BinaryIO) -> None:
        given: Any = stream
        self._watched = given if type(given) is WatchedStream else WatchedStream(stream)

    def __enter__(self) -> Any:
        return self._watched

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if self._watched.failure is not None and (error is None or isinstance(error, Exception)):
            raise self._watched.failure from None


@contextmanager
def decoding(stream: BinaryIO, problem: str) -> Iterator[Any]:
    """Yield a view of `stream` for a library. Raises its OSError, or UnreadableError(problem)."""
    with Watching(stream) as watched:
        try:
            yield watched
        except (UnreadableError, *PROGRAM_FAULTS):
            raise
        except Exception as error:
            raise UnreadableError(problem) from error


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
