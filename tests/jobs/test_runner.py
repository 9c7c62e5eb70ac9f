"""Request, claim, work, commit, go again."""

from datetime import timedelta

import pytest
from django.utils import timezone

from ister.catalog.models import Node
from ister.datafolder import subfolder
from ister.jobs import runner, sweep, todo
from ister.jobs.foreground import drive
from ister.jobs.models import Failure, Job
from ister.jobs.runner import Turn, take_turn
from ister.jobs.stage import Lane, RetryLater, Scope, Stage, stages


@pytest.fixture
def add_stage(db, monkeypatch):
    def add(name, work, **options):
        monkeypatch.setitem(
            stages(), name, Stage(name, work, Lane.UPKEEP, Scope.CLUSTER, **options)
        )
        return name

    return add


def test_chunks_continue_from_the_cursor_and_followers_wait(add_stage):
    seen = []

    def count(run):
        run.cursor = (run.cursor or 0) + 1
        seen.append(run.cursor)
        return run.cursor < 3

    add_stage("second", lambda run: seen.append("second"), after="count")
    todo.request(add_stage("count", count))
    todo.request("count")
    assert (drive(["second", "count"]), seen) == ([], [1, 2, 3, "second"])


def test_a_request_during_a_pass_brings_another_pass(add_stage):
    passes = []

    def work(run):
        passes.append(run.cursor)
        run.cursor = "midway"
        if len(passes) == 1:
            todo.request("work")

    todo.request(add_stage("work", work))
    drive(["work"])
    assert passes == [None, None]


def test_a_job_that_is_due_is_not_nudged_again(
    add_stage, monkeypatch, django_capture_on_commit_callbacks
):
    sent = []
    monkeypatch.setattr(todo.nudges, "send", sent.append)

    def request_twice():
        with django_capture_on_commit_callbacks(execute=True):
            todo.request("work")
            todo.request("work")
        return len(sent)

    add_stage("work", lambda run: False)
    assert request_twice() == 1
    drive(["work"])
    assert request_twice() == 2
    Job.objects.update(not_before=timezone.now() + timedelta(hours=1))
    assert request_twice() == 3


def test_no_lease_no_work_until_it_expires_or_its_holder_is_dead(add_stage):
    job = todo.request(add_stage("work", lambda run: False))
    later, earlier = (timezone.now() + timedelta(minutes=n) for n in (5, -5))
    Job.objects.update(lease="elsewhere:1", lease_until=later)
    assert take_turn(job.pk) is Turn.BUSY
    Job.objects.update(lease_until=earlier)
    assert take_turn(job.pk) is Turn.FINISHED
    todo.request("work")
    (subfolder("processes") / "killed").touch()
    Job.objects.update(lease="killed:1", lease_until=later)
    assert take_turn(job.pk) is Turn.FINISHED


def test_a_chunk_that_lost_its_lease_commits_nothing(add_stage):
    def work(run):
        Job.objects.update(lease="thief:1")
        with run.commit():
            Node.objects.create(name="written")

    assert take_turn(todo.request(add_stage("work", work)).pk) is Turn.STOPPED
    assert not Node.objects.filter(name="written").exists()
    assert Job.objects.get().lease == "thief:1"


def test_failures_are_kept_retried_given_up_and_replayed(add_stage):
    errors = [OSError("ftp://ann:secret@host is away")] * runner.MAX_ATTEMPTS

    def work(run):
        if errors:
            raise errors.pop()

    job = todo.request(add_stage("work", work))
    for _ in range(runner.MAX_ATTEMPTS):
        assert (take_turn(job.pk), take_turn(job.pk)) == (Turn.FAILED, Turn.IDLE)
        Job.objects.update(not_before=None)
    assert {failure.message for failure in Failure.objects.all()} == {"ftp://host is away"}
    assert (take_turn(job.pk), todo.replay_dead_letters()) == (Turn.IDLE, 1)
    assert take_turn(job.pk) is Turn.FINISHED


def test_waiting_is_no_failure(add_stage):
    def work(run):
        raise RetryLater(60, "An upload is running")

    todo.request(add_stage("work", work))
    assert [(job.error, job.attempts) for job in drive(["work"])] == [("An upload is running", 0)]
    assert not Failure.objects.exists()


CLOCKS = {"just now": (0, 1), "long ago": (-2, 2), "before the clock was set back": (48, 2)}


@pytest.mark.parametrize(("hours", "expected"), CLOCKS.values(), ids=CLOCKS)
def test_a_periodic_stage_runs_once_per_period(add_stage, hours, expected):
    passes = []
    add_stage("hourly", lambda run: passes.append(1), every=timedelta(hours=1))
    for _ in range(2):
        sweep.request_periodic()
        sweep.request_periodic()
        drive(["hourly"])
        Job.objects.update(finished_at=timezone.now() + timedelta(hours=hours))
    assert len(passes) == expected
