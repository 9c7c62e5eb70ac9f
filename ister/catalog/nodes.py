"""The node that this process belongs to, and which nodes reach which directories."""

import socket
from collections.abc import Sequence
from datetime import timedelta
from functools import cache

from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from ister import __version__, config
from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.models import Directory, Node
from ister.datafolder import kept_value

DOWN_AFTER = timedelta(seconds=30)


def own_name() -> str:
    named = config.read(config.CoreConfig).node_name
    return named or kept_value("node_name", lambda: socket.gethostname() or "ister")


def own_url() -> str:
    return (config.read(config.CoreConfig).node_url or "").rstrip("/")


@cache
def this_node() -> Node:
    # A command that is run without the server's variables must not take its URL away.
    current = {"version": __version__} | ({"url": own_url()} if own_url() else {})
    first = {"info": {"hostname": socket.gethostname()}, **current}
    node, _ = Node.objects.get_or_create(name=own_name(), defaults=first)
    if any(getattr(node, name) != value for name, value in current.items()):
        Node.objects.filter(pk=node.pk).update(**current)
        node.refresh_from_db()
    return node


def running_nodes() -> QuerySet[Node]:
    """Return the nodes with a recent heartbeat. The database's clock decides."""
    # One far in the future is from before the clock was set back.
    recent = (Now() - DOWN_AFTER, Now() + DOWN_AFTER)
    return Node.objects.filter(started_at__isnull=False, seen_at__range=recent)


def reachable_directories() -> QuerySet[Directory]:
    """Return the directories that this node owns or is attached to, its cache included."""
    node = this_node()
    attached = Directory.attached_nodes.through.objects.filter(node=node).values("directory_id")
    return Directory.objects.filter(Q(node=node) | Q(pk__in=attached))


def library_directories() -> QuerySet[Directory]:
    """Return the directories that this node can scan."""
    directories = reachable_directories().filter(purpose=DirectoryPurpose.LIBRARY)
    return directories.select_related("library").order_by("pk")


def serving_node(directory: Directory) -> Node:
    """Return where its bytes are: with its owner, or else with a node that is attached to it."""
    if directory.node_id == this_node().pk:
        return this_node()
    if directory.node_id is not None:
        return Node.objects.get(pk=directory.node_id)
    return best_of(list(directory.attached_nodes.order_by("pk")))


def best_of(attached: Sequence[Node]) -> Node:
    """Return this node if it is among them, or else one that is running."""
    if not attached or this_node() in attached:
        return this_node()
    running = set(running_nodes().values_list("pk", flat=True)) if attached[1:] else set()
    return max(attached, key=lambda node: node.pk in running)


def can_reach(directory: Directory) -> bool:
    """Say whether this node gets at it by itself, and not through another node."""
    return serving_node(directory) == this_node()
