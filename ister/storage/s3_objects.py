"""Reading parts of an S3 object.

libcurl fetches a presigned URL for a fraction of the CPU time that a request through boto3
takes. Whatever fails that way is left to boto3, which retries, follows a bucket to its region,
knows AWS_CA_BUNDLE, and explains refusals.
"""

import errno
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import lru_cache
from time import monotonic

from botocore.utils import get_environ_proxies

from ister.net import client
from ister.net.errors import RemoteError
from ister.storage.base import CHUNK_BYTES
from ister.storage.blocks import OneVersion
from ister.storage.config import S3Connection
from ister.storage.s3_client import client_for, s3_errors

PRESIGNED_FOR_S = 300
PRESIGNING_REST_S = 60
# Until when a bucket is read through boto3 alone, since only that worked.
_resting_until: dict[tuple[S3Connection, str], float] = {}


class S3Object:
    def __init__(self, connection: S3Connection, bucket: str, key: str, size: int | None) -> None:
        self._connection = connection
        self._bucket = (connection, bucket)
        self._address = {"Bucket": bucket, "Key": key}
        self._version = OneVersion(size)

    def chunks(self, start: int, stop: int | None) -> Generator[bytes, None, None]:
        is_resting = monotonic() < _resting_until.get(self._bucket, 0)
        if is_resting or not self._connection.presigned_urls or _is_proxied(self._connection):
            yield from self._through_boto3(start, stop)
        elif reply := self._presigned(start, stop):
            with reply:
                self._version.check(reply.size, reply.headers.get("etag"))
                yield from reply
        else:
            for chunk in self._through_boto3(start, stop):
                _resting_until[self._bucket] = monotonic() + PRESIGNING_REST_S
                yield chunk

    def _presigned(self, start: int, stop: int | None) -> client.Stream | None:
        with s3_errors():
            sign = client_for(self._connection).generate_presigned_url
            url = sign("get_object", self._address, PRESIGNED_FOR_S)
        try:
            return client.stream(url, start=start, length=stop and stop - start)
        except RemoteError:
            return None

    def _through_boto3(self, start: int, stop: int | None) -> Iterator[bytes]:
        part = f"bytes={start}-{'' if stop is None else stop - 1}"
        with s3_errors():
            reply = client_for(self._connection).get_object(**self._address, Range=part)
            with closing(reply["Body"]) as body:
                size = reply.get("ContentRange", "").rpartition("/")[2]
                if start and not size:
                    raise OSError(errno.EIO, "The S3 server does not answer ranged requests")
                self._version.check(int(size) if size.isdecimal() else None, reply.get("ETag"))
                yield from body.iter_chunks(CHUNK_BYTES)


@lru_cache(maxsize=32)
def _is_proxied(connection: S3Connection) -> bool:
    """Tell whether a proxy is configured. boto3 would use it, and our own client would not."""
    return bool(
        {"http", "https"} & get_environ_proxies(client_for(connection).meta.endpoint_url).keys()
    )
