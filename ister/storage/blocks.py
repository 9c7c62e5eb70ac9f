"""A remote file as a seekable stream: ranged requests behind a cache of blocks."""

import errno
import io
from collections.abc import Callable, Generator
from typing import Any, BinaryIO

from cachetools import LRUCache

BLOCK_BYTES = 128 * 1024
KEPT_BLOCKS = 32
MAX_REQUEST_BLOCKS = 256
# Reading past this much is cheaper than a new request.
SKIPPED_BLOCKS = 4
Fetch = Callable[[int, int], Generator[bytes, None, None]]


def open_blocks(fetch: Fetch, size: int, *, costly_requests: bool = False) -> BinaryIO:
    """Return a seekable stream of a file whose parts `fetch(start, stop)` yields.

    A request grows with what was read in a row, so a header costs little more than itself and
    a whole file few requests. With `costly_requests`, each one runs to the end of the file.
    """
    return io.BufferedReader(_Blocks(fetch, size, costly_requests))


def changed_error() -> OSError:
    return OSError(errno.ESTALE, "The remote file has changed since it was listed")


class OneVersion:
    """Keeps the replies for one open file from mixing two versions of it."""

    def __init__(self, size: int | None) -> None:
        self._size = size
        self._etag: str | None = None

    def check(self, size: int | None, etag: str | None) -> None:
        self._etag = self._etag or etag
        if etag != self._etag or (None not in (size, self._size) and size != self._size):
            raise changed_error()


class _Blocks(io.RawIOBase):
    def __init__(self, fetch: Fetch, size: int, costly_requests: bool) -> None:
        self._fetch = fetch
        self._size = size
        self._costly_requests = costly_requests
        self._position = 0
        self._blocks: LRUCache[int, bytes] = LRUCache(KEPT_BLOCKS)
        self._reply: Generator[bytes, None, None] | None = None
        self._arrived = bytearray()
        # Block numbers: where reading in a row began, what comes next, where the reply ends.
        self._run_start = self._next = self._reply_stop = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, "Cannot seek before the start of a file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        number, offset = divmod(self._position, BLOCK_BYTES)
        wanted = -(-(offset + len(buffer)) // BLOCK_BYTES)
        data = memoryview(self._block(number, wanted))[offset : offset + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def readall(self) -> bytes:
        rest = memoryview(bytearray(max(self._size - self._position, 0)))
        filled = 0
        while filled < len(rest):
            filled += self.readinto(rest[filled:])
        return bytes(rest)

    def close(self) -> None:
        self._hang_up()
        super().close()

    def _block(self, number: int, wanted: int) -> bytes:
        while number not in self._blocks:
            reach = min(self._reply_stop, self._next + SKIPPED_BLOCKS + 1)
            is_fresh = self._reply is None or not self._next <= number < reach
            if is_fresh:
                self._request(number, wanted)
            try:
                self._receive()
            except OSError:
                self._hang_up()
                if is_fresh:  # An older reply may just have timed out while the reader paused.
                    raise
        return self._blocks[number]

    def _request(self, number: int, wanted: int) -> None:
        self._hang_up()
        if not 0 <= number - self._next <= 1:
            self._run_start = number
        run = number - self._run_start
        count = min(max(wanted, min(run + 1, 2), run // 2), MAX_REQUEST_BLOCKS)
        stop = self._size if self._costly_requests else (number + count) * BLOCK_BYTES
        stop = min(stop, self._size)
        self._reply = self._fetch(number * BLOCK_BYTES, stop)
        self._next, self._reply_stop = number, -(-stop // BLOCK_BYTES)

    def _receive(self) -> None:
        assert self._reply is not None
        length = min(BLOCK_BYTES, self._size - self._next * BLOCK_BYTES)
        while len(self._arrived) < length:
            if not (chunk := next(self._reply, b"")):
                raise changed_error()
            self._arrived += chunk
        self._blocks[self._next] = bytes(memoryview(self._arrived)[:length])
        del self._arrived[:length]
        self._next += 1
        if self._next == self._reply_stop:
            next(self._reply, b"")  # Seeing the end lets the connection be used again.
            self._hang_up()

    def _hang_up(self) -> None:
        if self._reply is not None:
            self._reply.close()
        self._reply = None
        self._arrived.clear()
