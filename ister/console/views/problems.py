"""Why a file is not showing, and what to do about it."""

from collections import Counter

from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.kinds import FileState
from ister.catalog.models import Library
from ister.catalog.queries.items import parse_id
from ister.console import problems
from ister.console.causes import cause_named
from ister.console.contents import first_item_ids
from ister.console.pages import asked_page, done, one_of, page, show, warn
from ister.errors import NotFoundError
from ister.jobs import todo
from ister.plurals import counted
from metadata.config import is_offline
from metadata.editing import unmatched
from metadata.podcasts.feeds import subscribed_feeds
from metadata.refresh import refresh_library
from metadata.web import OFFLINE
from scanning.scans import request_scan

MAX_LISTED = 30
FILES_A_GLANCE = 6


@page()
def overview(request: HttpRequest, user: User) -> HttpResponse:
    library, term = _library(request), request.GET.get("q", "").strip()
    named = problems.files_named(term).select_related("directory__library").order_by("-pk")
    found = list(named[:MAX_LISTED]) if term else []
    item_ids = first_item_ids(scope_of(user), found)
    groups = problems.groups_of(library)
    to_fix = [group for group in groups if not group.cause.is_harmless]
    totals: Counter[str] = Counter()
    for group in to_fix:
        totals[group.state.value] += group.count
    folders = problems.unavailable_folders(library).select_related("directory__library")
    jobs = todo.dead_letters().select_related("directory")
    jobs = jobs.filter(directory__library=library) if library else jobs
    feeds = subscribed_feeds().exclude(error="")
    feeds = feeds.filter(item__library=library) if library else feeds
    return show(
        request,
        "problems",
        chosen=library,
        libraries=Library.objects.order_by("name"),
        term=term,
        found=[
            (file, item_ids.get(file.pk), error)
            for file, error in zip(found, problems.why_unreachable(found), strict=True)
        ],
        is_cut_short=len(found) == MAX_LISTED,
        totals=totals,
        to_fix=to_fix,
        harmless=[group for group in groups if group.cause.is_harmless],
        # The page has a button for what the error says to type.
        folders=[
            (folder, *folder.error.partition(" If the files really are gone")[:2])
            for folder in folders.order_by("pk")[:MAX_LISTED]
        ],
        jobs=list(jobs.order_by("pk")[:MAX_LISTED]),
        unmatched=unmatched(library).count(),
        feeds=list(feeds.order_by("pk")[:MAX_LISTED]),
    )


@page("GET", "POST")
def group_page(request: HttpRequest, user: User, state: str, code: str) -> HttpResponse:
    if state not in tuple(FileState):
        raise NotFoundError("There is no such group of files.")
    library = _library(request)
    files = problems.troubled_files(library).filter(cause=code, state=state)
    if request.method == "POST":
        problems.retry(files)
        return done(request, "These files are being looked at again.")
    files = files.select_related("directory__library").order_by("directory", "pk")
    if "glance" in request.GET:
        return show(request, "parts/problem_files", files=files[:FILES_A_GLANCE])
    found = asked_page(request, files)
    return show(request, "problem_group", chosen=library, cause=cause_named(code), page=found)


@page("GET", "POST")
def unmatched_page(request: HttpRequest, user: User) -> HttpResponse:
    library = _library(request)
    if request.method == "POST":
        refresh_library(library)
        if is_offline():
            return warn(request, OFFLINE)
        return done(request, "The providers that did not answer are being asked again.")
    return show(request, "unmatched", page=asked_page(request, unmatched(library)))


@page("POST")
def retry_folder(request: HttpRequest, user: User, folder_id: str) -> HttpResponse:
    folder = one_of(problems.unavailable_folders(), folder_id, "unavailable folder")
    is_gone = "gone" in request.POST
    request_scan(folder.directory, [folder.path], confirmed_gone=is_gone)
    if is_gone:
        return done(request, "Its files will be listed as missing. Their history is kept.")
    return done(request, "The folder is being looked at again.")


@page("POST")
def replay(request: HttpRequest, user: User) -> HttpResponse:
    return done(request, f"{counted(todo.replay_dead_letters(), 'job')} will run again.")


def _library(request: HttpRequest) -> Library | None:
    return Library.objects.filter(pk=parse_id(request.GET.get("library"))).first()


urlpatterns = [
    path("problems", overview, name="problems"),
    path("problems/unmatched", unmatched_page, name="unmatched"),
    path("problems/replay", replay, name="replay"),
    path("problems/folders/<folder_id>", retry_folder, name="retry-folder"),
    path("problems/files/<state>/<slug:code>", group_page, name="problem-group"),
]
