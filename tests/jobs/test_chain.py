"""The Celery chain itself. The sweep rescues a broken one, which then only looks slow."""

import pytest
from celery.app.trace import build_tracer

from ister.catalog.libraries import add_directory
from ister.catalog.locations import parse_location
from ister.catalog.models import Directory
from ister.jobs import todo
from ister.jobs.celery_app import app, chain_from
from ister.jobs.queues import node_queue
from ister.jobs.stage import Lane, RetryLater, Scope, Stage, stages
from ister.jobs.worker import run_stage


@pytest.fixture
def directory(transactional_db, tmp_path):
    add_directory("Films", parse_location(str(tmp_path)), "movie")
    return Directory.objects.get(library__name="Films")


@pytest.fixture
def add_stage(monkeypatch):
    def add(name, work=lambda run: False, lane=Lane.SCAN, **options):
        monkeypatch.setitem(stages(), name, Stage(name, work, lane, **options))

    return add


def links_of(chain):
    return [(link.args[0], link.options["queue"]) for link in chain.tasks]


def test_a_scan_is_one_chain_on_its_directorys_queue(directory):
    job, queue = todo.request("walk", directory.pk), f"directory.{directory.pk}"
    links = links_of(chain_from(job, job.queue))
    assert links[:5] == [(name, queue) for name in ("walk", "read", "register", "sidecars", "tidy")]
    assert {("search", "cluster"), ("crop", queue), ("stills", queue)} <= set(links[5:])


def test_links_go_by_lane_and_scope_and_skip_what_is_off(directory, add_stage):
    add_stage("first")
    add_stage("slow", lane=Lane.NETWORK, scope=Scope.CLUSTER, after="first")
    add_stage("off", after="first", applies=lambda directory: False)
    add_stage("quick", after="off")
    add_stage("local", lane=Lane.ANALYSIS, scope=Scope.NODE, after="quick")
    chain = chain_from(todo.request("first", directory.pk, "subject"), "chosen")
    assert links_of(chain) == [
        ("first", "chosen"),
        ("quick", f"directory.{directory.pk}"),
        ("local", node_queue()),
        ("slow", "cluster"),
    ]
    assert [link.args[2] for link in chain.tasks] == ["subject", "", "", ""]
    assert {(link.task, link.immutable) for link in chain.tasks} == {(run_stage.name, True)}


@pytest.fixture
def deliver(monkeypatch):
    """Send a job's chain, run each message as a worker would, and list (stage, queue) of each."""
    sent = []
    monkeypatch.setattr(app, "send_task", lambda name, args, *_, **how: sent.append((args, how)))

    def deliver(job):
        chain_from(job, job.queue).apply_async()
        tracer = build_tracer(run_stage.name, run_stage, app=app, propagate=True)
        for arguments, how in sent:  # It grows meanwhile.
            request = {"id": how["task_id"], "chain": how.get("chain"), "delivery_info": {}}
            tracer(how["task_id"], arguments, {}, request)
        return [(arguments[0], how["queue"]) for arguments, how in sent]

    return deliver


@pytest.mark.parametrize("offloadable", [False, True])
def test_a_stage_goes_again_before_its_follower_starts(directory, add_stage, deliver, offloadable):
    more = [False, True, True]
    add_stage("first", lambda run: more.pop(), offloadable=offloadable)
    add_stage("second", scope=Scope.CLUSTER, after="first")
    job = todo.request("first", directory.pk)
    again = ("first", node_queue() if offloadable else job.queue)
    assert deliver(job) == [("first", job.queue), again, again, ("second", "cluster")]
    assert not todo.pending_jobs().filter(stage__in=["first", "second"]).exists()


@pytest.mark.parametrize("error", [OSError("The disk is away"), RetryLater(60)], ids=repr)
def test_a_stage_that_fails_or_waits_drops_its_chain(directory, add_stage, deliver, error):
    def work(run):
        raise error

    add_stage("first", work)
    add_stage("second", after="first")
    job = todo.request("first", directory.pk)
    assert deliver(job) == [("first", job.queue)]
