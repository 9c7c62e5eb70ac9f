"""The folder tree of every library, with playlists as folders of lines."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from graphene import ID, Boolean, Float, Int, ObjectType, String

from ister.api.engine.batching import batched, paged, referenced
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, field, list_of, query, required, value
from ister.api.schema.libraries import directories_of
from ister.api.schema.media_files import file_of_row
from ister.api.schema.objects import Identified, MediaFile
from ister.api.schema.pages import PAGING, page_type
from ister.catalog import models
from ister.catalog.queries.items import parse_id
from ister.catalog.queries.paging import MAX_PAGE_SIZE, Page, PageRequest
from ister.storage.names import legible


def _path(folder: models.Folder) -> str | None:
    # A nested playlist's path may be a URL with credentials.
    return None if folder.is_playlist else legible(folder.path)


class Folder(Identified, ObjectType):
    """A folder, which holds folders and files; or a playlist, which holds playlists and lines."""

    path = value(String, _path, "Below the root of its directory. Null for a playlist.")
    is_playlist = Boolean(required=True)


class PlaylistLine(Identified, ObjectType):
    """An entry of a playlist, served at /playlistLine/{id}/download. Its URL stays unseen."""

    title = String(required=True)
    position = Int(required=True)
    mime_type = String(required=True)
    size = Float(description="In bytes; null if unknown, or live.")
    duration_in_milliseconds = value(Float, "duration_ms")


add_field(PlaylistLine, "file", MediaFile, file_of_row)


def _visible(context: Context) -> QuerySet[models.Folder]:
    return context.scope.folders().order_by("sort_name", "pk")


@query(required(list_of(Folder)), library_id=ID())
def folders(context: Context, library_id: str | None = None) -> QuerySet[models.Folder]:
    """The root of each directory, also of folder libraries."""
    directories = models.Directory.objects.filter(library__in=context.libraries)
    if library_id is not None:
        directories = directories.filter(library=parse_id(library_id))
    roots = _visible(context).filter(directory__in=directories, path="", parent=None)
    return roots.order_by("directory")


@query(Folder, id=ID(required=True))
def folder_by_id(context: Context, id: str) -> models.Folder | None:
    return _visible(context).filter(pk=parse_id(id)).first()


@field(Folder, required(String))
@batched
def name(folders: list[models.Folder], context: Context) -> dict[int, str]:
    roots = directories_of(folder for folder in folders if not folder.name)
    return {folder.pk: legible(folder.name or roots[folder.pk].name) for folder in folders}


@field(Folder, required(ID))
@batched
def library_id(folders: list[models.Folder], context: Context) -> dict[int, int]:
    return {key: directory.library_id or 0 for key, directory in directories_of(folders).items()}


@field(Folder, required(String))
@batched
def library_name(folders: list[models.Folder], context: Context) -> dict[int, str]:
    libraries = library_id.load(folders, context)
    return {key: context.libraries[library].name for key, library in libraries.items()}


@field(Folder, Folder)
@batched
def parent(folders: list[models.Folder], context: Context) -> dict[int, models.Folder]:
    return referenced(_visible(context), "parent_id", folders)


def _declare_pages(
    name: str, type_: Any, by: str, rows: Callable[[Context], QuerySet[Any]]
) -> None:
    @field(Folder, required(page_type(type_)), named=name, **PAGING)
    @batched
    def pages(folders: list[Any], context: Context, **given: int | None) -> dict[int, Page[Any]]:
        request = PageRequest.clamped(given.get("page"), given.get("size"), MAX_PAGE_SIZE)
        return paged(rows(context), by, folders, request, context.scope)


def _files(context: Context) -> QuerySet[models.File]:
    return context.scope.files_in_folders().order_by("sort_name", "pk")


_declare_pages("folders", Folder, "parent_id", _visible)
_declare_pages("files", MediaFile, "folder_id", _files)
_declare_pages(
    "lines", PlaylistLine, "folder_id", lambda c: c.scope.lines().order_by("position", "pk")
)
