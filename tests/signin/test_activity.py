"""serverActivity and its snapshot."""

from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from django.utils import timezone

from ister.accounts.models import User
from ister.api import websocket
from ister.api.models import NodeTranscodes
from ister.api.schema import activity
from ister.catalog.models import Node
from ister.cluster import heartbeat
from ister.jobs import todo
from ister.jobs.models import Job
from ister.jobs.runner import record_failure
from ister.streaming.hls.encoders import Transcode
from tests.api.conftest import catalog  # noqa: F401
from tests.support.websockets import connect

TRANSCODES = "transcodes { nodeName mediaFileId title quality background startedAt context }"
FAILURE = "{ nodeName queue eventType errorMessage }"
EVENT = f"""{{ type nodeName timestamp processedCount failedCount failure {FAILURE} {TRANSCODES}
    processing {{ queue eventType startedAt subject step library contextId }}
    queueStats {{ queue depth consumers }}
    nodeInfo {{ hostname startedAt javaVersion availableProcessors maxMemoryBytes offloadJobs
        helperDisks {{ name jobs }} directories {{ name path type library freeBytes }} }} }}"""
SNAPSHOT = f"""{{ serverActivitySnapshot {{ nodes {EVENT} queueStats {{ queue depth consumers }}
    recentFailures {FAILURE} {TRANSCODES} }} }}"""


@pytest.fixture
def busy(server, catalog):  # noqa: F811
    heartbeat.announce_start()
    heartbeat.publish_report()
    now = timezone.now()
    todo.request("walk", catalog.shows.directory.pk)
    lease = {"lease": "x", "lease_until": now + timedelta(minutes=5), "node_name": "test"}
    Job.objects.update(started_at=now, progress_done=1200, progress_total=5000, **lease)
    record_failure("read", "directory.9", "The disk is gone.")
    for name, seen_at in (("attic", now), ("down", now - timedelta(hours=1))):
        node = Node.objects.create(name=name, started_at=seen_at, seen_at=seen_at)
        running = [Transcode(str(catalog.double.pk), "720p", datetime(2020, 1, 2, tzinfo=UTC))]
        NodeTranscodes.objects.create(node=node, running=msgspec.to_builtins(running))
    return catalog


def test_the_snapshot_shows_every_running_node(server, admin, busy):
    snapshot = server.as_user(admin).graphql(SNAPSHOT)["serverActivitySnapshot"]
    attic, own = snapshot["nodes"]
    queue = f"directory.{busy.shows.directory.pk}"
    assert (attic["nodeName"], attic["processing"], own["failedCount"]) == ("attic", [], 1)
    [work] = own["processing"]
    assert (work["queue"], work["eventType"], work["step"]) == (queue, "walk", "1,200 of 5,000")
    assert work["library"] == busy.shows.library.name
    assert {"LIBRARY", "CACHE"} <= {row["type"] for row in own["nodeInfo"]["directories"]}
    assert {"queue": queue, "depth": 1, "consumers": 1} in snapshot["queueStats"]
    assert snapshot["recentFailures"][0]["errorMessage"] == "The disk is gone."
    assert snapshot["transcodes"] == [
        {"nodeName": "attic", "mediaFileId": str(busy.double.pk), "title": "E1"}
        | {"quality": "720p", "background": False, "context": "Season 1"}
        | {"startedAt": "2020-01-02T00:00:00.000Z"}
    ]


def test_others_learn_nothing(server, user, busy):
    assert not any(server.as_user(user).graphql(SNAPSHOT)["serverActivitySnapshot"].values())
    with connect(server.as_user(user)) as socket:
        events = socket.subscribe("subscription { serverActivity { type } }")
        with pytest.raises(TimeoutError):
            events.next(0.3)


def test_a_subscriber_gets_the_state_and_then_only_changes(server, admin, busy, monkeypatch):
    monkeypatch.setattr(activity, "LOOK_EVERY_S", 0.02)
    monkeypatch.setattr(websocket, "STATE_REST_S", 0)
    with connect(server.as_user(admin)) as socket:
        events = socket.subscribe(f"subscription {{ serverActivity {EVENT} }}")
        first = [events.next()["type"] for _ in range(5)]
        assert first == ["NODE_ACTIVITY"] * 2 + ["QUEUE_STATS"] + ["TRANSCODE_ACTIVITY"] * 2
        NodeTranscodes.objects.update(running=[])
        assert events.next()["transcodes"] == []
        record_failure("crop", "cluster", "No frame.")
        changes = {event["type"]: event for event in (events.next(), events.next())}
        assert changes["NODE_ACTIVITY"]["failedCount"] == 2
        assert changes["FAILURE"]["failure"]["errorMessage"] == "No frame."
        User.objects.update(is_admin=False)
        record_failure("crop", "cluster", "Not for them.")
        with pytest.raises(TimeoutError):
            events.next(0.3)
