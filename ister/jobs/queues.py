"""The names of the queues, and which jobs are this node's to do."""

from django.db.models import Q

from ister import config
from ister.catalog.models import Node
from ister.catalog.nodes import library_directories, reachable_directories, running_nodes, this_node
from ister.jobs.config import JobsConfig
from ister.jobs.stage import Scope, Stage, stages

CLUSTER_QUEUE = "cluster"


def queue_for(stage: Stage, directory_id: int | None) -> str:
    if stage.scope is Scope.DIRECTORY:
        assert directory_id is not None, f"{stage.name} needs a directory"
        return _directory_queue(directory_id)
    return node_queue() if stage.scope is Scope.NODE else CLUSTER_QUEUE


def own_queues() -> list[str]:
    directory_ids = reachable_directories().values_list("pk", flat=True)
    return [CLUSTER_QUEUE, node_queue(), *map(_directory_queue, directory_ids)]


def node_queue(node: Node | None = None) -> str:
    return f"node.{(node or this_node()).pk}"


def is_helper() -> bool:
    """Unless the setting says otherwise, a node without media helps those with."""
    wish = config.read(JobsConfig).helper
    return not library_directories().exists() if wish is None else wish


def offloadable_stages() -> list[str]:
    return [stage.name for stage in stages().values() if stage.offloadable]


def own_jobs() -> Q:
    """Select the jobs for this node's worker.

    An owner leaves offloadable work alone for as long as a helper's heartbeat says that it
    reaches the owner or the directory: a new directory is in no heartbeat yet. Once such a job
    has failed, only the owner tries it again.
    """
    reports = list(running_nodes().values_list("pk", "info__helped_ids", "info__helped_nodes"))
    helped = {pk: directory_ids for pk, directory_ids, _ in reports}
    has_helper = any(this_node().pk in (node_ids or ()) for _, _, node_ids in reports)
    by_us = helped.pop(this_node().pk, None) or []
    by_others = [directory_id for ids in helped.values() for directory_id in ids or ()]
    offloadable = Q(stage__in=offloadable_stages(), attempts=0)
    queued = Q(queue__in=own_queues())
    if not is_helper():
        queued &= ~(offloadable if has_helper else offloadable & Q(directory__in=by_others))
    return queued | (offloadable & Q(directory__in=by_us))


def _directory_queue(directory_id: int) -> str:
    return f"directory.{directory_id}"
