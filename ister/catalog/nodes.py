"""The node that this process belongs to."""

import socket
from functools import cache

from django.db.models import Q, QuerySet

from ister import __version__, config
from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.models import Directory, Node
from ister.datafolder import kept_value


@cache
def this_node() -> Node:
    core = config.read(config.CoreConfig)
    name = core.node_name or kept_value("node_name", lambda: socket.gethostname() or "ister")
    current = {"url": (core.node_url or "").rstrip("/"), "version": __version__}
    node, _ = Node.objects.get_or_create(name=name, defaults=current)
    if (node.url, node.version) != (current["url"], current["version"]):
        Node.objects.filter(pk=node.pk).update(**current)
        node.refresh_from_db()
    return node


def reachable_directories() -> QuerySet[Directory]:
    """Return the directories that this node owns or is attached to, its cache included."""
    node = this_node()
    attached = Directory.attached_nodes.through.objects.filter(node=node).values("directory_id")
    return Directory.objects.filter(Q(node=node) | Q(pk__in=attached))


def library_directories() -> QuerySet[Directory]:
    """Return the directories that this node can scan."""
    directories = reachable_directories().filter(purpose=DirectoryPurpose.LIBRARY)
    return directories.select_related("library").order_by("pk")
