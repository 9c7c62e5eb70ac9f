"""Where this node puts files of its own.

Paths of derived files hold the file's id and revision, so nothing ever needs invalidating.
"""

import secrets

from cachetools import cached

from ister import config
from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.locations import parse_location
from ister.catalog.models import Directory
from ister.catalog.nodes import serving_node, this_node
from ister.catalog.shared_values import shared_value
from ister.catalog.sources import storage_of
from ister.datafolder import subfolder
from ister.errors import IsterError
from ister.storage.base import StorageKind
from ister.storage.config import StorageConfig
from ister.storage.names import from_disk


def _settings_for(purpose: DirectoryPurpose) -> tuple[str | None, ...]:
    storages = config.read(StorageConfig)
    return purpose, storages.cache_location, storages.cache_connection


@cached({}, key=_settings_for)  # So that an edit of the settings needs no restart.
def own_directory(purpose: DirectoryPurpose) -> Directory:
    """Return this node's cache or kept files. The cache may be on S3, so use `storage_of`."""
    storages = config.read(StorageConfig)
    if purpose == DirectoryPurpose.CACHE and storages.cache_location:
        return _cache_on_s3(storages.cache_location, storages.cache_connection)
    node = this_node()
    location = from_disk(str(subfolder(purpose)))
    directory, _ = Directory.objects.get_or_create(
        node=node,
        purpose=purpose,
        defaults={"name": f"{node.name}:{purpose}", "location": location},
    )
    if directory.location != location:  # The data folder was moved.
        directory.location = location
        directory.save(update_fields=["location"])
    return directory


def store(path: str, data: bytes, purpose: DirectoryPurpose = DirectoryPurpose.CACHE) -> Directory:
    """Write a file, and return the directory that its row should name beside `path`."""
    return _write(own_directory(purpose), path, data)


def store_beside(media: Directory, path: str, data: bytes) -> Directory:
    """Like `store`, but into the cache of the node that serves `media`: a helper keeps nothing."""
    node = serving_node(media)
    if node == this_node():
        return store(path, data)
    return _write(Directory.objects.get(pk=node.info["cache_id"]), path, data)


def derived_path(family: str, file_id: int, revision: int, suffix: str) -> str:
    return f"{family}/{file_id // 1000}/{file_id}-{revision}{suffix}"


def _write(directory: Directory, path: str, data: bytes) -> Directory:
    storage_of(directory).write(path, data)
    return directory


def _cache_on_s3(typed: str, connection: str | None) -> Directory:
    if not typed.lower().startswith("s3://"):
        raise IsterError("The setting cache_location must look like s3://bucket/prefix.")
    # A folder of our own, since the clean-up deletes whatever no row names.
    installation = shared_value("installation", lambda: secrets.token_hex(4))
    location = f"{parse_location(typed).text}/.ister-cache-{installation}"
    directory, _ = Directory.objects.get_or_create(
        name=location,
        purpose=DirectoryPurpose.CACHE,
        defaults={"kind": StorageKind.S3, "location": location, "connection": connection},
    )
    if directory.connection != connection:
        directory.connection = connection
        directory.save(update_fields=["connection"])
    directory.attached_nodes.add(this_node())
    return directory
