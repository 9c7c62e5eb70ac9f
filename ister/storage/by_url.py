"""What the FTP and web storages share: files that are read through the outbound client."""

from abc import abstractmethod
from collections.abc import Generator
from hashlib import blake2b
from typing import BinaryIO

from ister.net import client
from ister.net.probe import probe_now
from ister.storage.base import Entry, EntryKind, Storage
from ister.storage.blocks import open_blocks


class UrlStorage(Storage):
    parallel_reads = 2  # Small servers allow few connections from one address.

    @abstractmethod
    def url_of(self, path: str) -> str:
        """Return the file's URL, which may hold credentials."""

    def stat(self, path: str) -> Entry:
        found = probe_now(self.url_of(path))
        # Only ever compared, so an ETag serves as well as a date.
        version = int.from_bytes(blake2b(ascii(found.version).encode(), digest_size=7).digest())
        return Entry(path.rpartition("/")[2], EntryKind.FILE, found.size or 0, version)

    def open(self, path: str, size: int | None = None) -> BinaryIO:
        size = self.stat(path).size if size is None else size
        # For FTP, a request that is cut short costs a new login.
        return open_blocks(
            lambda start, _: self.chunks(path, start, None), size, costly_requests=True
        )

    def chunks(self, path: str, start: int, stop: int | None) -> Generator[bytes, None, None]:
        length = None if stop is None else stop - start
        with client.stream(self.url_of(path), start=start, length=length) as reply:
            yield from reply
