"""Forgetting a node that will not return, with its directories and its cache."""

from django.db import transaction

from ister.catalog.changes import changing
from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.models import Image, Library, Node
from ister.catalog.nodes import running_nodes, this_node
from ister.catalog.removal import remove_directory
from ister.errors import IsterError, NotFoundError
from ister.jobs.models import Job
from ister.jobs.queues import node_queue
from scanning.analysis.cache_cleanup import remake_all


@transaction.atomic
def remove_node(name: str, *, force: bool) -> None:
    """Delete a node. Items with history stay, hidden, and what its cache held is made again."""
    node = Node.objects.filter(name=name).first()
    if node is None:
        raise NotFoundError(f"No node is named {name!r}. See `ister node list`.")
    if node == this_node() or running_nodes().filter(pk=node.pk).exists():
        raise IsterError(f"Stop {node}, and then remove it from another node.")
    kept = Image.objects.filter(directory__node=node, directory__purpose=DirectoryPurpose.KEPT)
    if not force and (node.directories.exclude(library=None).exists() or kept.exists()):
        raise IsterError(
            f"{node} has directories or uploaded artwork. Add --force to forget them too."
        )
    for directory in node.directories.exclude(library=None):
        remove_directory(directory)
    for store in node.directories.all():
        remake_all(store)
        store.delete()
    with changing(*Library.objects.values_list("pk", flat=True)) as change:
        change.everything = True
    Job.objects.filter(queue=node_queue(node)).delete()
    Node.objects.filter(pk=node.pk).delete()
