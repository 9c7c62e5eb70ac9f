"""Bytes that may be sent. Views and DLNA decide on a payload; `sender` moves it."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import BinaryIO, Self


@dataclass(frozen=True, slots=True)
class Payload:
    """Either an open local `file`, which the sender closes, or `chunks`.

    `chunks(start, stop)` yields that part and may block. Without a `size` it is called with
    (0, None) and no range is offered. `etag` has no quotes.
    """

    content_type: str
    size: int | None
    etag: str | None = None
    file: BinaryIO | None = None
    chunks: Callable[[int, int | None], Iterable[bytes]] | None = None

    @classmethod
    def of_bytes(cls, data: bytes, content_type: str, etag: str | None = None) -> Self:
        return cls(content_type, len(data), etag, chunks=lambda start, stop: (data[start:stop],))

    @classmethod
    def of_file(cls, file: BinaryIO, content_type: str) -> Self:
        status = os.fstat(file.fileno())
        return cls(
            content_type, status.st_size, version_tag(status.st_size, status.st_mtime_ns), file
        )


def version_tag(size: int, mtime_ns: int) -> str:
    return f"{mtime_ns:x}-{size:x}"
