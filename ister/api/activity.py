"""What the nodes are doing now."""

from dataclasses import dataclass
from datetime import datetime

import msgspec
from django.db.models import Q
from django.utils import timezone

from ister.api.models import NodeTranscodes
from ister.catalog.models import File, Item, Library, Node
from ister.catalog.nodes import running_nodes, this_node
from ister.catalog.queries.items import items_by_id
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import items_in
from ister.cluster.heartbeat import NodeReport, QueueStat, queue_stats, report_of
from ister.jobs.models import Failure, Job
from ister.jobs.todo import running_jobs
from ister.storage.names import legible
from ister.streaming.hls.encoders import Transcode
from ister.streaming.hls.service import running_transcodes

RECENT_FAILURES = 50


@dataclass(frozen=True, slots=True)
class RunningJob:
    queue: str
    stage: str
    started_at: datetime | None
    subject: str | None
    step: str | None
    directory: str | None
    library: str | None
    library_id: int | None


@dataclass(frozen=True, slots=True)
class Encoding:
    node_name: str
    transcode: Transcode
    title: str | None
    whole: Item | None  # The season, album or book that the item is part of.


@dataclass(frozen=True, slots=True)
class NodeActivity:
    name: str
    started_at: datetime | None
    report: NodeReport
    work: list[RunningJob]
    finished_jobs: int
    failures: int


@dataclass(frozen=True, slots=True)
class ClusterActivity:
    taken_at: datetime
    nodes: list[NodeActivity]
    queues: list[QueueStat]
    failures: list[Failure]  # The newest first.
    encodings: list[Encoding]


def current_activity() -> ClusterActivity:
    shown = Q(pk__in=running_nodes()) | Q(pk=this_node().pk)
    nodes = list(Node.objects.filter(shown).order_by("name"))
    jobs = list(running_jobs().select_related("directory__library").order_by("pk"))
    return ClusterActivity(
        timezone.now(),
        [_node_activity(node, jobs) for node in nodes],
        queue_stats(),
        list(Failure.objects.order_by("-pk")[:RECENT_FAILURES]),
        _encodings(nodes),
    )


def share_transcodes(running: list[Transcode]) -> None:
    """Store this node's running transcodes for the other nodes to show."""
    stored = {"running": msgspec.to_builtins(running)}
    NodeTranscodes.objects.update_or_create(node=this_node(), defaults=stored)


def _node_activity(node: Node, running: list[Job]) -> NodeActivity:
    since = node.started_at or timezone.now()
    return NodeActivity(
        node.name,
        node.started_at,
        report_of(node),
        [_work(job) for job in running if job.node_name == node.name],
        Job.objects.filter(node_name=node.name, finished_at__gte=since, given_up=False).count(),
        Failure.objects.filter(node_name=node.name, occurred_at__gte=since).count(),
    )


def _work(job: Job) -> RunningJob:
    directory = job.directory.name if job.directory else None
    library = job.directory.library.name if job.directory and job.directory.library else None
    step = f"{job.progress_done:,} done" if job.progress_done else None
    if job.progress_total:
        step = f"{job.progress_done:,} of {job.progress_total:,}"
    subject = directory or job.subject or None
    library_id = job.directory.library_id if job.directory else None
    return RunningJob(
        job.queue, job.stage, job.started_at, subject, step, directory, library, library_id
    )


def _encodings(nodes: list[Node]) -> list[Encoding]:
    by_node = {this_node().name: running_transcodes()}
    if others := [node for node in nodes if node != this_node()]:
        stored = NodeTranscodes.objects.filter(node__in=others).values_list("node__name", "running")
        by_node |= {name: msgspec.convert(running, list[Transcode]) for name, running in stored}
    file_ids = {int(transcode.file_id) for running in by_node.values() for transcode in running}
    files = File.objects.filter(pk__in=file_ids).values_list("pk", "path")
    about: dict[str, tuple[str | None, Item | None]] = {
        str(pk): (legible(path.rpartition("/")[2]), None) for pk, path in files
    }
    scope = Scope.of(Library.objects.all())
    held = {pk: items[0] for pk, items in items_in(scope, file_ids, extras=True).items()}
    parents = items_by_id(scope, {item.parent_id for item in held.values() if item.parent_id})
    about |= {str(pk): (item.title, parents.get(item.parent_id or 0)) for pk, item in held.items()}
    return [
        Encoding(name, transcode, *about.get(transcode.file_id, (None, None)))
        for name, running in by_node.items()
        for transcode in running
    ]
