"""Prometheus metrics for admins."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db.models import Count, QuerySet, Sum
from django.http import HttpResponse
from django.urls import path
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from ister.catalog.models import Directory, File, Library, Node
from ister.catalog.queries import paging
from ister.catalog.queries.scope import Scope
from ister.jobs import todo
from ister.jobs.models import Job
from ister.jobs.stage import stages
from ister.rest import BearerToken, IsAdmin, UserRequest, route
from ister.streaming.hls.service import running_transcodes


class _Catalog(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        scope = Scope.of(Library.objects.all())
        files = File.objects.values_list("directory__library__name", "state").order_by()
        totals = _cached("files", scope, files.annotate(Count("pk"), Sum("size")))
        labels = ("library", "state")
        yield _gauge("files", "Files that scans saw", labels, (row[:3] for row in totals))
        yield _gauge("file_bytes", "Their size", labels, ((*row[:2], row[3]) for row in totals))
        items = scope.items()
        counts = items.values_list("library__name", "kind").order_by().annotate(Count("pk"))
        yield _gauge("items", "Visible items", ("library", "kind"), _cached("items", scope, counts))
        yield _by_stage("jobs_pending", "Jobs with work left", todo.pending_jobs())
        yield _by_stage("jobs_running", "Jobs being worked on", todo.running_jobs())
        yield _by_stage("jobs_given_up", "Jobs awaiting a replay", todo.dead_letters())
        errors = Directory.objects.filter(library__isnull=False).values_list("name", "error")
        available = ((name, not error) for name, error in errors)
        yield _gauge(
            "directory_available", "1 if its last scan could list it", ("directory",), available
        )
        seen = ((n.name, n.seen_at.timestamp()) for n in Node.objects.all() if n.seen_at)
        yield _gauge("node_last_seen_seconds", "The time of its last heartbeat", ("node",), seen)
        yield _gauge(
            "transcodes", "Encoders running on this node", (), [(len(running_transcodes()),)]
        )


def _cached(name: str, scope: Scope, rows: Iterable[Any]) -> Sequence[Any]:
    """Keep counts until a library changes, since they read the whole catalog."""
    return paging.remembered(("metrics", name), scope, lambda: list(rows))


def _by_stage(name: str, meaning: str, jobs: QuerySet[Job]) -> GaugeMetricFamily:
    """Count the jobs of each stage. Zeros are included, as alerts ignore absent series."""
    counts = dict(jobs.values_list("stage").order_by().annotate(Count("pk")))
    return _gauge(name, meaning, ("stage",), (dict.fromkeys(stages(), 0) | counts).items())


def _gauge(
    name: str, meaning: str, labels: tuple[str, ...], rows: Iterable[tuple[Any, ...]]
) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"ister_{name}", meaning, labels=labels)
    for *values, number in rows:
        family.add_metric(list(map(str, values)), float(number))
    return family


@route(authentication_classes=[BearerToken], permission_classes=[IsAdmin])
def metrics(request: UserRequest) -> HttpResponse:
    text = generate_latest(_Catalog()) + generate_latest(REGISTRY)
    return HttpResponse(text, content_type=CONTENT_TYPE_LATEST)


urlpatterns = [path("metrics", metrics)]
