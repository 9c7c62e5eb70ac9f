"""What the FTP and web storages share: files that are read through the outbound client."""

import io
from abc import abstractmethod
from collections import OrderedDict
from collections.abc import Iterator
from hashlib import blake2b
from typing import Any, BinaryIO

from ister.net import client
from ister.net.errors import ChangedError
from ister.net.probe import probe_now
from ister.storage.base import Entry, EntryKind, Storage

BLOCK_BYTES = 128 * 1024
KEPT_BLOCKS = 32
# Reading past this much is cheaper than a new request, which for FTP is also a new login.
SKIPPED_BLOCKS = 4


class UrlStorage(Storage):
    parallel_reads = 2  # Small servers allow few connections from one address.

    @abstractmethod
    def url_of(self, path: str) -> str:
        """May hold credentials."""

    def stat(self, path: str) -> Entry:
        found = probe_now(self.url_of(path))
        # Only ever compared, so an ETag serves as well as a date.
        version = int.from_bytes(blake2b(ascii(found.version).encode(), digest_size=7).digest())
        return Entry(path.rpartition("/")[2], EntryKind.FILE, found.size or 0, version)

    def open(self, path: str, size: int | None = None) -> BinaryIO:
        size = self.stat(path).size if size is None else size
        return io.BufferedReader(_RemoteFile(self.url_of(path), size))

    def chunks(self, path: str, start: int, stop: int | None) -> Iterator[bytes]:
        length = None if stop is None else stop - start
        with client.stream(self.url_of(path), start=start, length=length) as reply:
            yield from reply


class _RemoteFile(io.RawIOBase):
    """Reading onward uses one request, and going back to a header uses none."""

    def __init__(self, url: str, size: int) -> None:
        self._url = url
        self._size = size
        self._position = 0
        self._blocks: OrderedDict[int, bytes] = OrderedDict()
        self._reply: client.Stream | None = None
        self._next_block = 0
        self._arrived = bytearray()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError(22, "Cannot seek before the start of a file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        number, offset = divmod(self._position, BLOCK_BYTES)
        data = self._block(number)[offset : offset + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        self._hang_up()
        super().close()

    def _block(self, number: int) -> bytes:
        try:
            while number not in self._blocks:
                self._receive_towards(number)
        except OSError:
            self._hang_up()
            raise
        self._blocks.move_to_end(number)
        return self._blocks[number]

    def _receive_towards(self, number: int) -> None:
        if self._reply is None or not 0 <= number - self._next_block <= SKIPPED_BLOCKS:
            self._hang_up()
            self._reply = client.stream(self._url, start=number * BLOCK_BYTES)
            self._next_block = number
        left = self._size - self._next_block * BLOCK_BYTES
        wanted = min(BLOCK_BYTES, left)
        while len(self._arrived) < wanted:
            if not (chunk := next(iter(self._reply), b"")):
                raise ChangedError("The remote file is shorter than it was listed")
            self._arrived += chunk
        if len(self._arrived) == left:
            next(iter(self._reply), b"")  # Seeing the end lets the connection be used again.
        self._blocks[self._next_block] = bytes(self._arrived[:wanted])
        del self._arrived[:wanted]
        self._next_block += 1
        if len(self._blocks) > KEPT_BLOCKS:
            self._blocks.popitem(last=False)

    def _hang_up(self) -> None:
        if self._reply is not None:
            self._reply.close()
        self._reply = None
        self._arrived.clear()
