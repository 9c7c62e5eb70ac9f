"""Reading files as a scan does, through a stream that counts and can fail."""

import io

from ister.catalog.kinds import FileRole
from scanning.readers import read


class RemoteStream(io.RawIOBase):
    """Has no name and no file descriptor. Its read number `fails_at` raises."""

    def __init__(self, data, fails_at=None):
        self._data = io.BytesIO(data)
        self._fails_at = fails_at
        self.reads = self.bytes_read = 0
        self.seek, self.tell = self._data.seek, self._data.tell

    def read(self, size=-1):
        self.reads += 1
        if self.reads == self._fails_at:
            raise TimeoutError("the store is away")
        data = self._data.read(size)
        self.bytes_read += len(data)
        return data


def facts_of(path, role=FileRole.MEDIA):
    with path.open("rb") as stream:
        return read(role, path.name, stream)


def facts_from(data, name, role=FileRole.MEDIA):
    return read(role, name, RemoteStream(data.encode() if isinstance(data, str) else data))
