"""Checks the nodes, whether this one fits in with them, and the cache if it is on S3."""

import logging
from collections.abc import Iterator

from django.db import connection

from ister import __version__
from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.models import Node
from ister.catalog.nodes import running_nodes, this_node
from ister.catalog.sources import storage_of
from ister.catalog.stores import own_directory
from ister.checks import Finding, Level
from ister.cluster import heartbeat
from ister.cluster.membership import leave_if_new
from ister.errors import IsterError
from ister.jobs.config import broker_url
from ister.storage.base import StorageKind, describe

logger = logging.getLogger(__name__)
CONNECTIONS_PER_NODE = 80
_PROBE = "doctor"


def refuse_misfit(url: str) -> None:
    """Raise the first error of `check_fit`, and log its warnings. For a node's start."""
    for finding in check_fit(url):
        if finding.level is Level.ERROR:
            leave_if_new()
            raise IsterError(finding.message)
        logger.warning("%s", finding.message)


def check_fit(url: str) -> Iterator[Finding]:
    others = list(Node.objects.exclude(pk=this_node().pk).order_by("name"))
    if not others:
        return
    running = set(running_nodes().exclude(pk=this_node().pk))
    if running and not url:
        message = (
            f"This database is shared with {', '.join(sorted(map(str, running)))}. Set "
            "ISTER_NODE_URL to an address at which other nodes and players reach this node."
        )
        yield Finding(Level.ERROR, "cluster", message)
    for node in sorted(running, key=str):
        if url and node.url == url:
            message = f"The node {node} has the URL {url} too. Each needs its own ISTER_NODE_URL."
            yield Finding(Level.ERROR, "cluster", message)
        if heartbeat.report_of(node).key_check not in (None, heartbeat.key_check()):
            message = (
                f"The node {node} has another secret key, so their tokens would not hold on each "
                "other. Set the same ISTER_SECRET_KEY on all nodes, or on none."
            )
            yield Finding(Level.ERROR, "cluster", message)
        if node.version != __version__:
            message = f"The node {node} runs version {node.version}. Upgrade all nodes together."
            yield Finding(Level.WARNING, "cluster", message)
    if broker_url() is None:
        message = "Without Redis, work for another node starts late. Set ISTER_BROKER_URL."
        yield Finding(Level.WARNING, "cluster", message)
    if (allowed := _max_connections()) < (needed := CONNECTIONS_PER_NODE * (len(running) + 1)):
        message = f"PostgreSQL allows {allowed} connections. Raise max_connections to {needed}."
        yield Finding(Level.WARNING, "cluster", message)


def check_nodes() -> Iterator[Finding]:
    nodes, running = list(Node.objects.order_by("name")), set(running_nodes())
    for node in nodes:
        subject = f"node {node}"
        if node not in running and node != this_node():
            message = "It is not running. Start it, or forget it with `ister node remove`."
            yield Finding(Level.WARNING, subject, message)
        elif (
            node in running and (node.url or nodes[1:]) and (why := heartbeat.why_unreachable(node))
        ):
            yield Finding(Level.ERROR, subject, f"{why}. Check its ISTER_NODE_URL and firewall.")
        else:
            yield Finding(Level.OK, subject, "running" if node in running else "not running")


def _max_connections() -> float:
    if connection.vendor != "postgresql":
        return float("inf")
    with connection.cursor() as cursor:
        cursor.execute("SHOW max_connections")
        return int(cursor.fetchone()[0])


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
