"""Checks the nodes of a cluster, and the cache if it is on S3."""

from collections.abc import Iterator

from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.nodes import this_node
from ister.catalog.sources import storage_of
from ister.catalog.stores import own_directory
from ister.checks import Finding, Level
from ister.cluster.checks import check_fit, check_nodes
from ister.storage.base import StorageKind, describe

_PROBE = "doctor"


def check_cluster() -> Iterator[Finding]:
    return check_fit(this_node().url)


def check_cache() -> Iterator[Finding]:
    cache = own_directory(DirectoryPurpose.CACHE)
    if cache.kind == StorageKind.S3:
        try:
            storage_of(cache).write(_PROBE, b"")
            storage_of(cache).delete(_PROBE)
        except OSError as error:
            yield Finding(Level.ERROR, "cache", f"{cache.shown_location}: {describe(error)}.")
        else:
            yield Finding(Level.OK, "cache", cache.shown_location)


CHECKS = [check_cluster, check_nodes, check_cache]
