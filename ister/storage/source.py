"""A file that any process can open, whatever holds it."""

from functools import lru_cache
from importlib import import_module
from typing import BinaryIO, NamedTuple

from ister.net.payload import Payload
from ister.storage.base import Storage, StorageKind, StorageSpec

# By name, so that a local library never pays for importing boto3 or pycurl.
_CLASSES = {
    StorageKind.LOCAL: ("local", "LocalStorage"),
    StorageKind.S3: ("s3", "S3Storage"),
    StorageKind.FTP: ("ftp", "FtpStorage"),
    StorageKind.WEB: ("web", "WebStorage"),
    StorageKind.PEER: ("peer", "PeerStorage"),
}


@lru_cache(maxsize=128)
def open_storage(spec: StorageSpec) -> Storage:
    """Return the storage. It is shared between threads."""
    module, name = _CLASSES[spec.kind]
    return getattr(import_module(f"ister.storage.{module}"), name)(spec)


class Source(NamedTuple):
    """A file in a storage. It can be pickled, and so be given to a decoder process."""

    spec: StorageSpec
    path: str
    size: int | None = None

    def open(self) -> BinaryIO:
        return open_storage(self.spec).open(self.path, self.size)

    def payload(self, content_type: str | None = None) -> Payload:
        return open_storage(self.spec).payload(self.path, content_type)
