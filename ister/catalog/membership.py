"""Taking a node's place in the catalog, and keeping two nodes from taking the same."""

import secrets
import socket
from contextlib import suppress
from operator import attrgetter

from django.db import connection, transaction

from ister.catalog.kinds import DirectoryPurpose, FileState
from ister.catalog.locations import Location
from ister.catalog.models import Directory, Node
from ister.catalog.nodes import own_name, own_url, running_nodes, this_node
from ister.datafolder import kept_value
from ister.errors import IsterError
from ister.storage.base import StorageKind
from ister.storage.source import open_storage

_SAMPLED_FILES = 3


def join() -> None:
    """Find or make this node's row. Nodes are told apart by their data folders."""
    name, identity = own_name(), kept_value("node_identity", lambda: secrets.token_hex(16))
    _check_url(own_url())
    this_node.cache_clear()
    nodes = {node.name: node for node in Node.objects.all()}
    known = nodes.get(name)
    if known and known.identity != identity and running_nodes().filter(pk=known.pk).exists():
        raise IsterError(
            f"Another node named {name} is running, on {known.info.get('hostname')}. Give this one "
            "its own ISTER_NODE_NAME, or use that node's ISTER_DATA_DIR."
        )
    if known is None and connection.vendor == "sqlite":
        _rename([node for node in nodes.values() if node.identity], name, identity)
    if this_node().identity != identity:
        Node.objects.filter(pk=this_node().pk).update(identity=identity)


def refuse_claimed(location: Location, name: str | None) -> None:
    """Refuse a new folder that another node already scans, or whose name that node gave to one."""
    theirs = Directory.objects.filter(kind=StorageKind.LOCAL, purpose=DirectoryPurpose.LIBRARY)
    for other in theirs.exclude(node=this_node()).select_related("node"):
        if other.name == name or _is_same_folder(location, other):
            raise IsterError(
                f"The node {other.node} already owns the directory {other} ({other.location}), "
                "and a folder has one owner. This node serves its files all the same."
            )


def _check_url(url: str) -> None:
    if url:
        from ister.net.urls import WEB_SCHEMES, split

        parts = split(url)
        if parts.scheme not in WEB_SCHEMES or not parts.host or parts.login or parts.query:
            raise IsterError("ISTER_NODE_URL must be an address such as http://nas.lan:8080.")


@transaction.atomic
def _rename(others: list[Node], name: str, identity: str) -> None:
    """SQLite serves one node, so another name on the same data folder is a new name for it."""
    for node in others:
        if node.identity != identity or running_nodes().filter(pk=node.pk).exists():
            raise IsterError(
                f"This SQLite database belongs to the node {node}, and a cluster needs PostgreSQL. "
                f"Set ISTER_NODE_NAME={node}, or see `ister move_database --help`."
            )
    if others:
        Node.objects.filter(pk=others[0].pk).update(name=name)


def _is_same_folder(location: Location, other: Directory) -> bool:
    if location.kind is not StorageKind.LOCAL or other.node is None:
        return False
    place = Location(StorageKind.LOCAL, other.location, other.single_file)
    if other.node.info.get("hostname") == socket.gethostname() and (
        location == place or location.contains(place) or place.contains(location)
    ):
        return True
    # One share that is mounted on two machines shows the same inodes on both.
    samples = other.files.filter(state=FileState.OK).exclude(inode=0)[:_SAMPLED_FILES]
    with suppress(OSError):
        stat = open_storage(location.spec).stat
        marks = attrgetter("size", "mtime_ns", "inode")
        same = [marks(stat(file.path)) == marks(file) for file in samples]
        return bool(same) and all(same)
    return False
