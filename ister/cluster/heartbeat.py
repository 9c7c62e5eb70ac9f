"""What each node tells the others about itself, through its row."""

import logging
import os
import shutil
import socket
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

import msgspec
from django.db.models import Count, Q
from django.db.models.functions import Now

from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.models import Directory, Node
from ister.catalog.nodes import own_url, reachable_directories, running_nodes, this_node
from ister.catalog.shared_values import node_key
from ister.catalog.stores import own_directory
from ister.jobs import queues
from ister.jobs.decoders import core_count
from ister.jobs.todo import pending_jobs
from ister.storage.base import StorageKind, describe
from ister.storage.names import legible, to_disk

logger = logging.getLogger(__name__)
BEAT_S = 5


class DirectoryReport(msgspec.Struct, frozen=True):
    id: int
    name: str
    path: str
    type: str  # A DirectoryPurpose.
    library: str | None
    total_bytes: int | None = None
    free_bytes: int | None = None
    writable: bool | None = None


class HelperDisk(msgspec.Struct, frozen=True):
    name: str
    jobs: list[str]


class NodeReport(msgspec.Struct, frozen=True):
    """`Node.info`."""

    hostname: str | None = None
    available_processors: int | None = None
    max_memory_bytes: int | None = None
    directories: list[DirectoryReport] = []
    helper_disks: list[HelperDisk] = []
    helped_ids: list[int] = []  # Of those same directories.
    helped_nodes: list[int] = []  # The ids of the nodes that it reaches and helps.
    offload_jobs: list[str] = []  # The stages that it leaves to helpers now.
    queues: list[str] = []
    cache_id: int | None = None
    key_check: str | None = None  # Equal on nodes with the same secret key.
    unreachable: dict[str, str] = {}  # Why it cannot reach a running node, by that node's name.


@dataclass(frozen=True, slots=True)
class QueueStat:
    queue: str
    depth: int
    consumers: int


def report_of(node: Node) -> NodeReport:
    return msgspec.convert(node.info, NodeReport)


def queue_stats() -> list[QueueStat]:
    """Depths count jobs with work left, as the messages in the broker are only nudges."""
    depths = dict(pending_jobs().values_list("queue").annotate(Count("pk")))
    consumers = Counter(queue for node in running_nodes() for queue in report_of(node).queues)
    return [
        QueueStat(queue, depths.get(queue, 0), consumers[queue])
        for queue in sorted({*depths, *consumers})
    ]


def key_check() -> str:
    return node_key("check")[:16]


def announce_start() -> None:
    known = NodeReport(
        socket.gethostname(),
        cache_id=own_directory(DirectoryPurpose.CACHE).pk,
        key_check=key_check(),
    )
    _update(started_at=Now(), seen_at=Now(), url=own_url(), info=msgspec.to_builtins(known))


def beat() -> None:
    _update(seen_at=Now())


def announce_stop() -> None:
    _update(started_at=None)


def publish_report() -> None:
    """Asks disks and other nodes, and so may take long."""
    import psutil

    running = list(running_nodes())
    unreachable = {n.name: why for n in running if running[1:] and (why := why_unreachable(n))}
    told = next((report_of(node).unreachable for node in running if node == this_node()), {})
    for name in unreachable.keys() - told.keys():
        logger.warning("%s. Check its ISTER_NODE_URL and firewall.", unreachable[name])
    peers = [node for node in running if node != this_node() and node.name not in unreachable]
    helped = _helped_directories(peers) if queues.is_helper() else []
    own = list(reachable_directories().select_related("library").order_by("pk"))
    theirs = {pk for node in running if node != this_node() for pk in report_of(node).helped_ids}
    offloads = not queues.is_helper() and any(directory.pk in theirs for directory in own)
    report = NodeReport(
        hostname=socket.gethostname(),
        available_processors=core_count(),
        max_memory_bytes=psutil.virtual_memory().total,
        directories=list(map(_describe, own)),
        helper_disks=[HelperDisk(d.name, queues.offloadable_stages()) for d in helped],
        helped_ids=[directory.pk for directory in helped],
        helped_nodes=[node.pk for node in peers] if queues.is_helper() else [],
        offload_jobs=queues.offloadable_stages() if offloads else [],
        queues=queues.own_queues(),
        cache_id=own_directory(DirectoryPurpose.CACHE).pk,
        key_check=key_check(),
        unreachable=unreachable,
    )
    _update(info=msgspec.to_builtins(report))


def why_unreachable(node: Node) -> str | None:
    from ister.storage.peer import ping

    try:
        ping(node.name, node.url, node_key("ping"))
    except OSError as error:
        return describe(error)
    return None


def _helped_directories(peers: list[Node]) -> list[Directory]:
    served = Q(node__in=peers) | Q(attached_nodes__in=peers)
    directories = Directory.objects.filter(served, purpose=DirectoryPurpose.LIBRARY)
    return list(directories.distinct().order_by("pk"))


def _describe(directory: Directory) -> DirectoryReport:
    library = directory.library.name if directory.library else None
    place = legible(directory.shown_location)
    about = (directory.pk, directory.name, place, directory.purpose, library)
    if directory.kind == StorageKind.LOCAL:
        with suppress(OSError):
            usage = shutil.disk_usage(path := to_disk(directory.location))
            return DirectoryReport(*about, usage.total, usage.free, os.access(path, os.W_OK))
    return DirectoryReport(*about)


def _update(**values: object) -> None:
    Node.objects.filter(pk=this_node().pk).update(**values)
