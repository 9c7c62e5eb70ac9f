"""Taking a node's place in the catalog, and keeping two nodes from taking the same."""

import secrets

from django.db import connection, transaction

from ister.catalog.models import Image, Node
from ister.catalog.nodes import library_directories, own_name, own_url, running_nodes, this_node
from ister.datafolder import kept_value
from ister.errors import IsterError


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


def leave_if_new() -> None:
    """Delete this node's row if it has never run and holds nothing."""
    node = Node.objects.get(pk=this_node().pk)
    has_media = library_directories().exists()
    if node.seen_at or has_media or Image.objects.filter(directory__node=node).exists():
        return
    with transaction.atomic():
        node.directories.all().delete()
        node.delete()
    this_node.cache_clear()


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
