"""Settings of storages: named S3 connections, the cache on S3, and local copies."""

import errno
from typing import Annotated

import msgspec
from msgspec import Meta

from ister.config import Config, config_path, read

DEFAULT_CONNECTION = "default"


class S3Connection(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A `[s3.NAME]` table. What it leaves out comes from boto3's own variables and files."""

    endpoint_url: str | None = None
    region: str | None = None
    access_key_id: str | None = None
    secret_access_key: str | None = None
    profile: str | None = None
    path_style: bool = False
    anonymous: bool = False
    instance_role: bool = False  # May ask the cloud's metadata address for keys.
    presigned_urls: bool = True
    parallel_reads: Annotated[int, Meta(ge=1, le=64)] = 32


class StorageConfig(Config, frozen=True):
    s3: dict[str, S3Connection] = {}
    cache_location: str | None = None
    cache_connection: str | None = None
    local_copies_gib: Annotated[float, Meta(gt=0)] = 2.0


def connection_named(name: str | None) -> S3Connection:
    connections = read(StorageConfig).s3
    if name in (None, DEFAULT_CONNECTION):
        return connections.get(DEFAULT_CONNECTION, S3Connection())
    if name not in connections:
        problem = f"There is no S3 connection {name!r}. Add [s3.{name}] to {config_path()}"
        raise OSError(errno.ENXIO, problem)
    return connections[name]
