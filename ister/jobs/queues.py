"""The names of the queues, and which of them this node consumes."""

from ister.catalog.nodes import reachable_directories, this_node
from ister.jobs.stage import Scope, Stage

CLUSTER_QUEUE = "cluster"


def queue_for(stage: Stage, directory_id: int | None) -> str:
    if stage.scope is Scope.DIRECTORY:
        assert directory_id is not None, f"{stage.name} needs a directory"
        return _directory_queue(directory_id)
    return _node_queue() if stage.scope is Scope.NODE else CLUSTER_QUEUE


def own_queues() -> list[str]:
    directory_ids = reachable_directories().values_list("pk", flat=True)
    return [CLUSTER_QUEUE, _node_queue(), *map(_directory_queue, directory_ids)]


def _directory_queue(directory_id: int) -> str:
    return f"directory.{directory_id}"


def _node_queue() -> str:
    return f"node.{this_node().pk}"
