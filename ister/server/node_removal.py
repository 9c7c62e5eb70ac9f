"""Forgetting a node that will not return."""

from django.db import transaction

from ister.catalog.models import Library, Node
from ister.catalog.removal import remove_directory
from ister.jobs.models import Job
from ister.jobs.queues import node_queue
from scanning.analysis.cache_cleanup import remake_all


@transaction.atomic
def remove_node(node: Node) -> None:
    """Items with history stay, hidden. What its cache held for other files is made again."""
    for directory in node.directories.exclude(library=None):
        remove_directory(directory)
    for store in node.directories.all():
        remake_all(store)
        store.delete()
    for library_id in Library.objects.order_by("pk").values_list("pk", flat=True):
        Library.mark_changed(library_id)
    Job.objects.filter(queue=node_queue(node)).delete()
    Node.objects.filter(pk=node.pk).delete()
