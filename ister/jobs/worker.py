"""The Celery worker and its one task. Its threads only use the database; decoders read media."""

import logging
import threading
import warnings
from typing import Any

from celery import Task, bootsteps, signals
from celery.apps.worker import Worker, install_worker_term_handler
from celery.exceptions import SecurityWarning
from django.db import Error, close_old_connections, connection

from ister import config
from ister.catalog.nodes import running_nodes, this_node
from ister.jobs import nudges
from ister.jobs.celery_app import TASK_NAME, app, link
from ister.jobs.config import JobsConfig
from ister.jobs.models import Job
from ister.jobs.queues import node_queue, own_jobs, own_queues
from ister.jobs.run import stopping
from ister.jobs.runner import Turn, take_turn
from ister.jobs.stage import Lane, Stage, stages
from ister.jobs.todo import due_jobs, job_for

logger = logging.getLogger(__name__)
QUEUE_CHECK_S = 2
SLOTS = {
    Lane.SCAN: 3,
    Lane.ANALYSIS: config.read(JobsConfig).analysis_jobs,
    Lane.NETWORK: 2,
    Lane.UPKEEP: 1,
}
_slots = {lane: threading.Semaphore(count) for lane, count in SLOTS.items()}


@app.task(bind=True, name=TASK_NAME)
def run_stage(self: Task, stage_name: str, directory_id: int | None, subject: str) -> None:
    """Do one chunk of a job, then go again, let the chain go on, or drop the chain."""
    stage = stages().get(stage_name)
    if stage is None or stopping.is_set():
        return
    close_old_connections()
    try:
        turn = _take_turn_in_lane(stage, directory_id, subject)
    except Error as error:
        logger.warning("The database failed, so %s will be tried again: %s", stage_name, error)
        turn = Turn.FAILED
    if turn is Turn.MORE:
        # Unlike delay(), replace() makes the rest of the chain wait.
        successor = link(stage, directory_id, subject)
        raise self.replace(successor.set(queue=node_queue()) if stage.offloadable else successor)
    if turn not in (Turn.FINISHED, Turn.IDLE):
        self.request.chain = None


def _take_turn_in_lane(stage: Stage, directory_id: int | None, subject: str) -> Turn:
    job = job_for(stage, directory_id, subject)
    if stage.offloadable and not Job.objects.filter(own_jobs(), pk=job.pk).exists():
        return Turn.IDLE  # It is left to another node, whose sweep will find it.
    if not _slots[stage.lane].acquire(blocking=False):
        Job.objects.filter(pk=job.pk).update(nudged_at=None)
        return Turn.BUSY
    try:
        turn = take_turn(job.pk)
    finally:
        _slots[stage.lane].release()
    if stage.offloadable and turn is Turn.FINISHED and running_nodes().count() > 1:
        logger.info("The node %s finished %s of %s.", this_node(), stage.name, job.directory)
    if turn not in (Turn.IDLE, Turn.BUSY):
        _wake_next(stage.lane, job)
    return turn


def _wake_next(lane: Lane, leaving: Job) -> None:
    """Nudge the oldest job that waits for this lane, so that it need not wait for a sweep."""
    names = [stage.name for stage in stages().values() if stage.lane is lane]
    waiting = due_jobs().filter(stage__in=names, lease=None).exclude(pk=leaving.pk)
    if lane is not Lane.SCAN and (job := waiting.filter(own_jobs()).order_by("pk").first()):
        nudges.send(job, to_this_node=True)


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
    """Close the connection, or each idle thread would keep its own SQLite page cache."""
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
        concurrency=sum(SLOTS.values()) + 2,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
