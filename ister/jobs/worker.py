"""The Celery worker. Its threads only talk to the database: decoding is in other processes."""

import logging
import threading
import warnings
from typing import Any

from celery import bootsteps, signals
from celery.apps.worker import Worker, install_worker_term_handler
from celery.exceptions import SecurityWarning
from django.db import Error, close_old_connections, connection

from ister.catalog.nodes import this_node
from ister.jobs import nudges, tasks
from ister.jobs.celery_app import app
from ister.jobs.queues import own_queues
from ister.jobs.run import stopping

logger = logging.getLogger(__name__)
QUEUE_CHECK_S = 2


class FollowDirectories(bootsteps.StartStopStep):
    """Consumes the queue of a directory that is added while the worker runs."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def start(self, consumer: Any) -> None:
        self._stopped = threading.Event()
        arguments = (consumer, self._stopped)
        threading.Thread(target=self._follow, args=arguments, name="queues", daemon=True).start()

    def stop(self, consumer: Any) -> None:
        if hasattr(self, "_stopped"):
            self._stopped.set()

    shutdown = stop

    def _follow(self, consumer: Any, stopped: threading.Event) -> None:
        known: set[str] = set()
        while not stopped.wait(QUEUE_CHECK_S):
            try:
                for queue in set(own_queues()) - known:
                    consumer.call_soon(consumer.add_task_queue, queue)
                    known.add(queue)
            except Error as error:
                logger.debug("Cannot list the queues: %s", error)
                close_old_connections()


class _Worker(Worker):
    def install_platform_tweaks(self, worker: Worker) -> None:
        """Celery's own handlers print a line that is not of the log's form."""
        for name in "SIGTERM", "SIGINT":
            install_worker_term_handler(worker, sig=name, verbose=False)


def _drop_page_cache(**_: object) -> None:
    """Each idle thread would keep its own."""
    if connection.vendor == "sqlite":
        connection.close()


def run_worker() -> None:
    nudges.enable()
    # It warns root of pickled messages, which this worker does not accept.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    app.steps["consumer"].add(FollowDirectories)
    # Any receiver keeps Celery from replacing our logging.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_shutting_down.connect(lambda **_: stopping.set(), weak=False)
    signals.task_postrun.connect(_drop_page_cache)
    _Worker(
        app=app,
        hostname=f"ister@{this_node().name}",
        queues=own_queues(),
        pool="threads",
        # Spare threads turn away the nudges of full lanes.
        concurrency=sum(tasks.PLACES.values()) + 2,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
