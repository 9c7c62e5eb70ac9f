"""What the server is busy with, for admins."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.utils import timezone
from graphene import ID, Boolean, Float, Int, ObjectType, String

from ister.api.activity import ClusterActivity, Encoding, NodeActivity, current_activity
from ister.api.engine.context import Context
from ister.api.engine.declare import enum_of, list_of, query, required, subscription, value
from ister.api.engine.feeds import State
from ister.catalog.nodes import this_node
from ister.cluster import heartbeat
from ister.instants import instant
from ister.jobs.models import Failure

LOOK_EVERY_S = 2
_Text = required(String)
ServerActivityEventType = enum_of(
    "ServerActivityEventType",
    "Says which fields of an event are filled.",
    ["node_activity", "queue_stats", "failure", "transcode_activity"],
)


class ProcessingItem(ObjectType):
    """A job that is running."""

    queue = value(_Text, "queue")
    event_type = value(_Text, "stage")
    started_at = value(_Text, lambda work: instant(work.started_at or timezone.now()))
    subject = value(String, "subject")
    step = value(String, "step")
    context = value(String, "library")
    context_type = value(String, lambda work: work.library and "library")
    context_id = value(ID, "library_id")
    directory = value(String, "directory")
    library = value(String, "library")


class QueueStat(ObjectType):
    queue = value(_Text, "queue")
    depth = value(required(Int), "depth", "Jobs with work left.")
    consumers = value(required(Int), "consumers", "Running nodes that serve it.")


class EventFailure(ObjectType):
    node_name = value(_Text, "node_name")
    queue = value(_Text, "queue")
    event_type = value(String, "stage")
    error_message = value(String, "message")
    occurred_at = value(_Text, lambda failure: instant(failure.occurred_at))


class TranscodePass(ObjectType):
    node_name = value(_Text, "node_name")
    media_file_id = value(required(ID), lambda encoding: encoding.transcode.file_id)
    title = value(String, "title")
    quality = value(_Text, lambda encoding: encoding.transcode.quality)
    background = value(required(Boolean), lambda _: False, "Streams are only made for viewers.")
    started_at = value(_Text, lambda encoding: instant(encoding.transcode.started_at))
    context = value(String, lambda encoding: encoding.whole and encoding.whole.title)
    context_type = value(String, lambda encoding: encoding.whole and encoding.whole.kind)
    context_id = value(ID, lambda encoding: encoding.whole and encoding.whole.pk)


class NodeDirectory(ObjectType):
    name = value(_Text, "name")
    path = value(_Text, "path")
    type = value(String, lambda directory: directory.type.upper())
    library = value(String, "library")
    total_bytes = value(Float, "total_bytes")
    free_bytes = value(Float, "free_bytes")
    writable = value(Boolean, "writable")


class HelperDisk(ObjectType):
    name = value(_Text, "name")
    jobs = value(required(list_of(String)), "jobs")


class NodeInfo(ObjectType):
    hostname = value(String, lambda node: node.report.hostname)
    started_at = value(String, lambda node: instant(node.started_at))
    java_version = value(String, lambda _: None, "Always null: this server runs on Python.")
    available_processors = value(Int, lambda node: node.report.available_processors)
    max_memory_bytes = value(Float, lambda node: node.report.max_memory_bytes)
    directories = value(required(list_of(NodeDirectory)), lambda node: node.report.directories)
    helper_disks = value(required(list_of(HelperDisk)), lambda node: node.report.helper_disks)
    offload_jobs = value(required(list_of(String)), lambda node: node.report.offload_jobs)


@dataclass(frozen=True, slots=True)
class _Event:
    type: str
    node_name: str
    at: datetime = field(compare=False)
    node: NodeActivity | None = None
    queues: list[heartbeat.QueueStat] | None = None
    failure: Failure | None = None
    encodings: list[Encoding] | None = None


class ServerActivityEvent(ObjectType):
    type = value(required(ServerActivityEventType), "type")
    node_name = value(_Text, "node_name")
    timestamp = value(_Text, lambda event: instant(event.at))
    processing = value(list_of(ProcessingItem), lambda event: event.node and event.node.work)
    processed_count = value(
        Int,
        lambda event: event.node and event.node.finished_jobs,
        "Jobs that the node has finished since its start. One that ran again counts once.",
    )
    failed_count = value(Int, lambda event: event.node and event.node.failures)
    queue_stats = value(list_of(QueueStat), "queues")
    failure = value(EventFailure, "failure")
    transcodes = value(list_of(TranscodePass), "encodings")
    node_info = value(NodeInfo, "node")


class ServerActivitySnapshot(ObjectType):
    """For a user who is no admin, only `nowPlaying` is filled."""

    nodes = value(required(list_of(ServerActivityEvent)), lambda now: list(_node_events(now)))
    queue_stats = value(required(list_of(QueueStat)), "queues")
    recent_failures = value(required(list_of(EventFailure)), "failures")
    transcodes = value(required(list_of(TranscodePass)), "encodings")


@query(required(ServerActivitySnapshot))
def server_activity_snapshot(context: Context) -> ClusterActivity:
    if context.user.is_admin:
        return current_activity()
    return ClusterActivity(timezone.now(), [], [], [], [])


@subscription(required(ServerActivityEvent))
def server_activity(context: Context) -> State:
    """The state of each node and of the queues, then its changes and each new failure.

    For a user who is no admin it stays silent: players open it for everyone.
    """
    if not context.user.is_admin:
        return State("server-activity", lambda _: [])
    return State("server-activity", _Watcher().changes, LOOK_EVERY_S)


class _Watcher:
    """One subscriber's."""

    _shared: ClusterActivity  # Many subscribers cost the queries of one.

    def __init__(self) -> None:
        self._told: list[_Event] = []
        self._seen = _Watcher._shared = current_activity()

    def changes(self, context: Context) -> list[_Event]:
        if not context.user.is_admin:
            return []
        if abs(timezone.now() - self._shared.taken_at) > timedelta(seconds=LOOK_EVERY_S / 2):
            _Watcher._shared = current_activity()
        now = self._shared
        state = [
            *_node_events(now),
            _Event("queue_stats", this_node().name, now.taken_at, queues=now.queues),
        ]
        for node in now.nodes:
            own = [encoding for encoding in now.encodings if encoding.node_name == node.name]
            state.append(_Event("transcode_activity", node.name, now.taken_at, encodings=own))
        failures = [
            _Event("failure", failure.node_name, failure.occurred_at, failure=failure)
            for failure in reversed(now.failures)
            if failure not in self._seen.failures
        ]
        changed = [event for event in state if event not in self._told]
        self._told, self._seen = state, now
        return changed + failures


def _node_events(now: ClusterActivity) -> Iterator[_Event]:
    return (_Event("node_activity", node.name, now.taken_at, node=node) for node in now.nodes)
