"""Telling a worker to look at a job. A lost nudge costs only the wait for the next sweep."""

import logging
import time
from dataclasses import dataclass

from ister.jobs.models import Job
from ister.jobs.queues import node_queue, offloadable_stages

logger = logging.getLogger(__name__)
BROKER_REST_S = 5


@dataclass(slots=True)
class _Broker:
    # Off in commands: they do their own work, and importing Celery would slow their start.
    enabled: bool = False
    rest_until: float = 0


_broker = _Broker()


def enable() -> None:
    _broker.enabled = True


def send(job: Job, *, to_this_node: bool = False) -> bool:
    """Send the job's chain, and return whether the broker took it.

    `to_this_node` is for a helper, which does not consume the queues of the nodes that it helps.
    """
    if not _broker.enabled or time.monotonic() < _broker.rest_until:
        return False
    from ister.jobs.celery_app import chain_from

    queue = node_queue() if to_this_node and job.stage in offloadable_stages() else job.queue
    try:
        chain_from(job, queue).apply_async(retry=False)
    except Exception as error:  # Each transport has its own errors, and none may fail a request.
        logger.warning("The broker cannot be reached, so work will start late: %s", error)
        _broker.rest_until = time.monotonic() + BROKER_REST_S
        return False
    return True
