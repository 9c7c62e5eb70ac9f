"""Reading a whole film without taking the whole disk or network link."""

import io
import time
from typing import BinaryIO

MIN_PAUSE_S = 0.05


class PacedStream(io.RawIOBase):
    """Spends only `share` of its time reading. A busy link is slow, so it then rests longer."""

    def __init__(self, stream: BinaryIO, share: float) -> None:
        self._stream = stream
        self._pause_per_second = 1 / share - 1
        self._owed_s = 0.0

    def tell(self) -> int:
        return self._stream.tell()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        started = time.monotonic()
        data = self._stream.read(size)
        self._owed_s += (time.monotonic() - started) * self._pause_per_second
        if self._owed_s >= MIN_PAUSE_S:
            time.sleep(self._owed_s)
            self._owed_s = 0.0
        return data
