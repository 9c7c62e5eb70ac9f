"""Telling a worker to look at a job. A lost nudge costs only the wait for the next sweep."""

import logging
import time
from dataclasses import dataclass

from ister.jobs.models import Job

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


def send(job: Job) -> bool:
    if not _broker.enabled or time.monotonic() < _broker.rest_until:
        return False
    from ister.jobs.tasks import chain_from

    try:
        chain_from(job).apply_async(retry=False)
    except Exception as error:  # Each transport has its own errors, and none may fail a request.
        logger.warning("The broker cannot be reached, so work will start late: %s", error)
        _broker.rest_until = time.monotonic() + BROKER_REST_S
        return False
    return True
