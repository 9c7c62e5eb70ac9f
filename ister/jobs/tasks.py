"""The one Celery task, and the chains that carry a stage's followers."""

import logging
import threading
from typing import Any

from celery import Task, chain
from django.db import Error, close_old_connections

from ister import config
from ister.jobs import nudges
from ister.jobs.celery_app import app
from ister.jobs.config import JobsConfig
from ister.jobs.models import Job
from ister.jobs.queues import node_queue, own_jobs, queue_for
from ister.jobs.run import stopping
from ister.jobs.runner import Turn, take_turn
from ister.jobs.stage import Lane, Stage, followers, stages
from ister.jobs.todo import due_jobs, job_for

logger = logging.getLogger(__name__)
PLACES = {
    Lane.SCAN: 3,
    Lane.ANALYSIS: config.read(JobsConfig).analysis_jobs,
    Lane.NETWORK: 2,
    Lane.UPKEEP: 1,
}
_places = {lane: threading.Semaphore(count) for lane, count in PLACES.items()}


@app.task(bind=True, name="ister.run_stage")
def run_stage(self: Task, stage_name: str, directory_id: int | None, subject: str) -> None:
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
        successor = _link(stage, directory_id, subject)
        raise self.replace(successor.set(queue=node_queue()) if stage.offloadable else successor)
    if turn not in (Turn.FINISHED, Turn.IDLE):
        self.request.chain = None


def chain_from(job: Job, first_queue: str) -> Any:
    links = []
    pending = [(stages()[job.stage], job.subject)]
    while pending:
        stage, subject = pending.pop(0)
        links.append(_link(stage, job.directory_id, subject))
        pending += [(follower, "") for follower in followers(stage, job.directory)]
        pending.sort(key=lambda link: link[0].lane)
    links[0].set(queue=first_queue)
    return chain(links)


def _link(stage: Stage, directory_id: int | None, subject: str) -> Any:
    return run_stage.si(stage.name, directory_id, subject).set(queue=queue_for(stage, directory_id))


def _take_turn_in_lane(stage: Stage, directory_id: int | None, subject: str) -> Turn:
    job = job_for(stage, directory_id, subject)
    if stage.offloadable and not Job.objects.filter(own_jobs(), pk=job.pk).exists():
        return Turn.IDLE  # The sweep of the node that it is left to will find it.
    if not _places[stage.lane].acquire(blocking=False):
        Job.objects.filter(pk=job.pk).update(nudged_at=None)
        return Turn.BUSY
    try:
        turn = take_turn(job.pk)
    finally:
        _places[stage.lane].release()
    if turn not in (Turn.IDLE, Turn.BUSY):
        _offer_place(stage.lane, job)
    return turn


def _offer_place(lane: Lane, leaving: Job) -> None:
    """Wake the job that has waited longest for this lane, without waiting for a sweep."""
    names = [stage.name for stage in stages().values() if stage.lane is lane]
    waiting = due_jobs().filter(stage__in=names, lease=None).exclude(pk=leaving.pk)
    if lane is not Lane.SCAN and (job := waiting.filter(own_jobs()).order_by("pk").first()):
        nudges.send(job, to_this_node=True)
