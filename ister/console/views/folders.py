"""A library as it lies on disk."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_file, visible_libraries
from ister.catalog.kinds import LIBRARIES, FileRole, FileState
from ister.catalog.models import File, Folder
from ister.catalog.queries.items import parse_id
from ister.catalog.queries.paging import Page, PageRequest, page_of
from ister.console.contents import first_item_ids
from ister.console.pages import one_of, page, show
from ister.media.formats import Medium
from ister.storage.names import ancestors
from ister.streaming.extract import AS_IT_IS, Bounds
from ister.streaming.pictures import file_picture_payload
from ister.streaming.responses import media_response

ROWS_A_PAGE = 100
THUMBNAIL = Bounds(320)


@page(admin=False)
def roots(request: HttpRequest, user: User, library_id: str) -> HttpResponse:
    library = one_of(visible_libraries(user), library_id, "library")
    tops = list(_folders(user).filter(directory__library=library, path="").order_by("directory"))
    if len(tops) == 1:
        return _show_folder(request, user, tops[0])
    lists = LIBRARIES[library.type].lists
    return show(request, "folder", library=library, lists=lists, folders=tops)


@page(admin=False)
def folder_page(request: HttpRequest, user: User, folder_id: str) -> HttpResponse:
    return _show_folder(request, user, one_of(_folders(user), folder_id, "folder"))


@page(admin=False)
def thumbnail(request: HttpRequest, user: User, file_id: str) -> HttpResponse:
    bounds = AS_IT_IS if "whole" in request.GET else THUMBNAIL
    return media_response(file_picture_payload(visible_file(user, file_id), bounds))


def _folders(user: User) -> QuerySet[Folder]:
    return scope_of(user).folders().select_related("directory__library")


def _show_folder(request: HttpRequest, user: User, folder: Folder) -> HttpResponse:
    library = folder.directory.library
    assert library is not None
    scope = scope_of(user)
    # An admin also sees what was left out, and why.
    files = File.objects.all() if user.is_admin else scope.files_in_folders()
    asked = PageRequest.clamped(parse_id(request.GET.get("page")) - 1, ROWS_A_PAGE)
    version = scope.only(library.pk)
    inner = page_of(
        scope.folders().filter(parent=folder).order_by("sort_name", "pk"), asked, version
    )
    held = page_of(files.filter(folder=folder).order_by("sort_name", "pk"), asked, version)
    lines = page_of(scope.lines().filter(folder=folder).order_by("position"), asked, version)
    item_ids = first_item_ids(scope, held.content)
    photos = [f for f in held.content if f.role == FileRole.MEDIA and f.medium == Medium.IMAGE]
    photos = [photo for photo in photos if photo.state == FileState.OK]
    parts: list[Page[Any]] = [inner, held, lines]
    return show(
        request,
        "folder",
        library=library,
        lists=LIBRARIES[library.type].lists,
        folder=folder,
        above=_above(folder),
        folders=inner.content,
        photos=photos,
        files=[(file, item_ids.get(file.pk)) for file in held.content if file not in photos],
        lines=lines.content,
        page=max(parts, key=lambda part: part.total_elements),
    )


def _above(folder: Folder) -> list[Folder]:
    if folder.is_playlist:  # Its path is not a path on disk.
        return [*_above(folder.parent), folder.parent] if folder.parent else []
    return list(folder.directory.folders.filter(path__in=ancestors(folder.path)).order_by("path"))


urlpatterns = [
    path("libraries/<library_id>/folders", roots, name="library-folders"),
    path("folders/<folder_id>", folder_page, name="folder"),
    path("images/of-files/<file_id>", thumbnail, name="thumbnail"),
]
