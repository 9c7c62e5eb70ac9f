"""A prefix of an S3 bucket, or a single object."""

import builtins
import errno
import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO

from ister.storage.base import Entry, EntryKind, Storage, StorageSpec
from ister.storage.blocks import open_blocks
from ister.storage.config import S3Connection, connection_named
from ister.storage.names import from_disk, join, parent_of, to_disk
from ister.storage.s3_client import client_for, own_files, s3_errors
from ister.storage.s3_listing import (
    FlatLister,
    Page,
    folder_entry,
    is_usable,
    object_entry,
    without_twins,
)
from ister.storage.s3_objects import S3Object

PAGE_KEYS = 1000


class S3Storage(Storage):
    """Files in S3. For other requests use `client`, `bucket` and `key_of` in `s3_errors()`."""

    def __init__(self, spec: StorageSpec) -> None:
        super().__init__(spec)
        self.bucket, _, prefix = spec.location.removeprefix("s3://").partition("/")
        prefix = parent_of(prefix) if spec.single_file else prefix.rstrip("/")
        self._prefix = f"{prefix}/" if prefix else ""

    @property
    def connection(self) -> S3Connection:
        """Read each time, so that corrected keys need no restart."""
        return connection_named(self.spec.connection)

    @property
    def client(self) -> Any:
        return client_for(self.connection)

    @property
    def parallel_reads(self) -> int:  # type: ignore[override]
        return self.connection.parallel_reads

    def key_of(self, path: str) -> str:
        if path and not all(map(is_usable, path.removesuffix("/").split("/"))):
            raise PermissionError(errno.EACCES, "The path leaves its directory")
        return self._prefix + _as_key(path)

    def list(self, folder: str) -> list[Entry]:
        if self.spec.single_file:
            return [self.stat(from_disk(self.spec.location.rpartition("/")[2]))]
        prefix = self.key_of(join(folder, ""))
        entries, exists = [], not folder
        for reply in self._pages(Prefix=prefix, Delimiter="/"):
            for found in reply.get("CommonPrefixes", ()):
                entries.append(folder_entry(from_disk(found["Prefix"][len(prefix) : -1])))
            for found in reply.get("Contents", ()):
                exists = True
                if (name := found["Key"][len(prefix) :]).endswith("/"):
                    entries.append(folder_entry(from_disk(name[:-1])))
                elif name:
                    entries.append(_listed_entry(found))
        if not (entries or exists):
            raise FileNotFoundError(errno.ENOENT, "No such folder")
        return without_twins(entries)

    def tree_lister(
        self, top: str, is_pruned: Callable[[str], bool]
    ) -> Callable[[str], builtins.list[Entry]]:
        if self.spec.single_file:
            return self.list
        return FlatLister(top, partial(self._page_after, top), self.list, is_pruned)

    def files_under(self, folder: str) -> Iterator[tuple[str, Entry]]:
        for reply in self._pages(Prefix=self.key_of(join(folder, ""))):
            for path, entry in self._objects(reply):
                if all(map(is_usable, path.split("/"))):
                    yield path, entry

    def stat(self, path: str) -> Entry:
        try:
            if not path:
                raise FileNotFoundError
            with s3_errors():
                head = self.client.head_object(Bucket=self.bucket, Key=self.key_of(path))
        except FileNotFoundError:
            # The answer to HEAD is the same for a folder and for a missing bucket.
            below = next(self._pages(Prefix=self.key_of(join(path, "")), MaxKeys=1))
            if path and not below.get("Contents"):
                raise
            return Entry(path.rpartition("/")[2], EntryKind.FOLDER)
        facts = head["ContentLength"], head["LastModified"], head.get("ETag", "")
        return object_entry(_as_key(path), *facts)

    def open(self, path: str, size: int | None = None) -> BinaryIO:
        size = self.stat(path).size if size is None else size
        return open_blocks(self._object(path, size).chunks, size)

    def chunks(self, path: str, start: int, stop: int | None) -> Iterator[bytes]:
        return iter(()) if start == stop else self._object(path, None).chunks(start, stop)

    def write(self, path: str, data: bytes) -> None:
        with s3_errors():
            own_files(self.connection, self.bucket).save(self.key_of(path), io.BytesIO(data))

    def touch(self, path: str) -> None:
        # S3 copies an object onto itself only if its metadata is replaced.
        address = {"Bucket": self.bucket, "Key": self.key_of(path)}
        with s3_errors():
            self.client.copy_object(**address, CopySource=address, MetadataDirective="REPLACE")

    def delete(self, path: str) -> None:
        with s3_errors():
            own_files(self.connection, self.bucket).delete(self.key_of(path))

    def _object(self, path: str, size: int | None) -> S3Object:
        return S3Object(self.connection, self.bucket, self.key_of(path), size)

    def _pages(self, **query: object) -> Iterator[dict[str, Any]]:
        query = {"Bucket": self.bucket, "MaxKeys": PAGE_KEYS, **query}
        while True:
            with s3_errors():
                reply = self.client.list_objects_v2(**query)
            token = reply.get("NextContinuationToken")
            # A proxy's own page would otherwise pass for an empty folder.
            if reply.get("IsTruncated", True) and token in (None, query.get("ContinuationToken")):
                raise OSError(errno.EIO, "S3 sent an incomplete listing. Check the endpoint")
            yield reply
            if not reply["IsTruncated"]:
                return
            query["ContinuationToken"] = token

    def _page_after(self, top: str, after: str) -> Page:
        start = {"StartAfter": self._prefix + _as_key(after)} if after else {}
        replies = self._pages(Prefix=self.key_of(join(top, "")), **start)
        while not (objects := self._objects(reply := next(replies))) and reply["IsTruncated"]:
            pass
        return Page(objects, not reply["IsTruncated"])

    def _objects(self, reply: dict[str, Any]) -> builtins.list[tuple[str, Entry]]:
        return [
            (from_disk(found["Key"][len(self._prefix) :]), _listed_entry(found))
            for found in reply.get("Contents", ())
            if found["Key"] != self._prefix
        ]


def _listed_entry(found: dict[str, Any]) -> Entry:
    return object_entry(found["Key"], found["Size"], found["LastModified"], found.get("ETag", ""))


def _as_key(path: str) -> str:
    return path if path.isascii() else to_disk(path).encode(errors="surrogateescape").decode()
