"""The start page: what is new, and for an admin, how the server is."""

from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from typing import Any

from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister import config
from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_libraries
from ister.catalog.kinds import LIBRARIES, LibraryType
from ister.catalog.models import Directory, Item, Library, Node
from ister.catalog.nodes import running_nodes
from ister.catalog.queries.items import items_in_order
from ister.catalog.queries.paging import PageRequest, last_added, page_of
from ister.catalog.queries.scope import Scope
from ister.checks import Level, current_alerts, run_checks
from ister.cluster import heartbeat
from ister.console import activity, problems, words
from ister.console.cards import Card, cards_of
from ister.console.pages import LivePart, done, one_of, page, show, show_changes
from ister.jobs import todo
from ister.playback.continue_watching import continuations
from ister.playback.sessions.now_playing import Snapshot
from ister.plurals import counted
from scanning.scans import request_scans

SHELF_SIZE = 12
CHECKS_KEPT_S = 60  # They list every directory, which may be far away.
_CHECKS_KEY = "console.checks"


@dataclass(frozen=True, slots=True)
class Shelf:
    library: Library
    count: str
    cards: list[Card]


@page(admin=False)
def home(request: HttpRequest, user: User) -> HttpResponse:
    shelves_part = _new_items(request, user)
    if not user.is_admin:
        return show(request, "home", shelves=shelves_part)
    state = _status(user)
    status_part = LivePart.of(request, "status", **state)
    return show(request, "home", shelves=shelves_part, status=status_part, work=state["work"])


@page(admin=False)
def new_items(request: HttpRequest, user: User) -> HttpResponse:
    return show_changes(request, _new_items(request, user))


@page()
def status(request: HttpRequest, user: User) -> HttpResponse:
    return show_changes(request, LivePart.of(request, "status", **_status(user)))


@page()
def checks(request: HttpRequest, user: User) -> HttpResponse:
    libraries = list(Library.objects.order_by("pk").values_list("name", "dlna"))
    judged = (libraries, config.file_values(), [alert.code for alert in current_alerts()])
    key = f"{_CHECKS_KEY}.{sha256(ascii(judged).encode()).hexdigest()}"
    if "again" in request.GET:
        cache.delete(key)
    findings = cache.get_or_set(key, lambda: list(run_checks()), CHECKS_KEPT_S) or []
    warnings = [finding for finding in findings if finding.level != Level.OK]
    passed = [finding for finding in findings if finding.level == Level.OK]
    return show(request, "parts/checks", warnings=warnings, passed=passed)


@page("POST")
def scan_all(request: HttpRequest, user: User) -> HttpResponse:
    request_scans()
    return done(request, "Every library is being scanned.", "home")


@page("POST")
def cancel(request: HttpRequest, user: User, directory_id: str) -> HttpResponse:
    directory = one_of(Directory.objects.all(), directory_id, "directory")
    todo.cancel([directory.pk])
    return done(request, f"Stopped the work on {directory}. The next scan goes on from there.")


def _new_items(request: HttpRequest, user: User) -> LivePart:
    libraries = list(visible_libraries(user).order_by("name"))
    scope = scope_of(user, libraries)
    item_ids = [begun.item_id for begun in continuations(user)[:SHELF_SIZE]]
    begun = cards_of(scope, items_in_order(scope, item_ids), user)
    return LivePart.of(request, "shelves", begun=begun, shelves=_shelves(user, scope, libraries))


def _shelves(user: User, scope: Scope, by_name: list[Library]) -> list[Shelf]:
    newest: dict[Library, tuple[str, list[Item]]] = {}
    for library in sorted(by_name, key=lambda one: list(LibraryType).index(LibraryType(one.type))):
        kind = next(iter(LIBRARIES[library.type].lists), None)
        if kind is None:
            newest[library] = ("", [])
            continue
        own = scope.only(library.pk)
        found = page_of(last_added(own.items(), kind, library.pk), PageRequest(0, SHELF_SIZE), own)
        newest[library] = (counted(found.total_elements, words.noun_of(kind)), found.content)
    cards = iter(cards_of(scope, [item for _, items in newest.values() for item in items], user))
    return [
        Shelf(library, count, list(islice(cards, len(items))))
        for library, (count, items) in newest.items()
    ]


def _status(user: User) -> dict[str, Any]:
    running = set(running_nodes().values_list("pk", flat=True))
    reports = {node: heartbeat.report_of(node) for node in Node.objects.order_by("name")}
    return {
        "alerts": current_alerts(),
        "work": activity.current_work(),
        "sessions": Snapshot().seen_by(user),
        "urgent": problems.count_urgent(),
        "nodes": [(node, report, node.pk in running) for node, report in reports.items()],
        "queues": [stat for stat in heartbeat.queue_stats() if stat.depth],
        "disks": _disks([place for report in reports.values() for place in report.directories]),
    }


def _disks(places: list[heartbeat.DirectoryReport]) -> list[dict[str, Any]]:
    """Directories that report the same size and free space share a disk."""
    names: dict[tuple[int, int], set[str]] = {}
    for place in places:
        if place.total_bytes and place.free_bytes is not None:
            free = place.free_bytes
            same = (d for d in names if d[0] == place.total_bytes and abs(d[1] - free) < 2**30)
            disk = next(same, (place.total_bytes, free))
            names.setdefault(disk, set()).add(place.library or "Ister’s data")
    return [
        {"names": sorted(held), "total": total, "free": free, "share": 100 - 100 * free // total}
        for (total, free), held in names.items()
    ]


urlpatterns = [
    path("", home, name="home"),
    path("home/new", new_items, name="new-items"),
    path("home/status", status, name="status"),
    path("home/checks", checks, name="checks"),
    path("home/scan", scan_all, name="scan-all"),
    path("directories/<directory_id>/cancel", cancel, name="cancel"),
]
