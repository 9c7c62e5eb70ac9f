"""Libraries, their directories, and starting scans."""

from collections.abc import Callable, Iterable
from urllib.parse import urlsplit

from graphene import ID, Boolean, String

from ister.api.engine.batching import batched, grouped, referenced
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, enum_of, field, list_of, mutation, query, required
from ister.api.schema.objects import Directory, Library, Node
from ister.catalog import kinds, models
from ister.catalog.identity import sort_key
from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.nodes import best_of
from ister.catalog.queries.items import parse_id
from ister.errors import NotFoundError
from ister.storage import base
from ister.storage.names import legible
from scanning.scans import request_scans

_FOLDER = kinds.LibraryType.FOLDER
LibraryType = enum_of(
    "LibraryType",
    "What a library holds.",
    (type_ for type_ in kinds.LibraryType if type_ != _FOLDER),
)
DirectoryType = enum_of("DirectoryType", "Media, or Ister's own files.", ("library", "cache"))
StorageKind = enum_of(
    "StorageKind",
    "What holds a directory's files.",
    (kind for kind in base.StorageKind if kind != base.StorageKind.PEER),
)


@query(list_of(Library), with_games=Boolean(description="Some players know no games."))
def libraries(context: Context, with_games: bool | None = None) -> list[models.Library]:
    """Folder libraries are not among them: see `folders`."""
    left_out = [_FOLDER] if with_games else [_FOLDER, kinds.LibraryType.GAME]
    typed = (library for library in context.libraries.values() if library.type not in left_out)
    return sorted(typed, key=lambda library: sort_key(library.name))


@query(Library, id=ID(required=True))
def library_by_id(context: Context, id: str) -> models.Library | None:
    library = context.libraries.get(parse_id(id))
    return library if library and library.type != _FOLDER else None


@field(Library, required(LibraryType), named="type")
def library_type(library: models.Library, context: Context) -> str:
    if library.type == _FOLDER:
        raise NotFoundError("A folder library has no type.")
    return library.type


def full_path(directory: models.Directory, path: str) -> str:
    """Return where a file is, without credentials."""
    location = directory.shown_location
    return legible(location if directory.single_file else f"{location.rstrip('/')}/{path}")


def directories_of(rows: Iterable[object]) -> dict[int, models.Directory]:
    """Return the directory of each row that has one, by the row's id."""
    return referenced(models.Directory.objects.all(), "directory_id", rows)


@field(Directory, required(Library), named="library")
def directory_library(directory: models.Directory, context: Context) -> models.Library:
    if directory.library_id not in context.libraries:
        raise NotFoundError("This directory belongs to no library.")
    return context.libraries[directory.library_id]


def _type(directory: models.Directory, context: Context) -> str:
    return "library" if directory.purpose == DirectoryPurpose.LIBRARY else "cache"


add_field(Directory, "path", required(String), lambda row, _: legible(row.shown_location))
add_field(Directory, "type", required(DirectoryType), _type)
add_field(Directory, "storage_kind", required(StorageKind), lambda row, _: row.kind)


@field(Directory, required(list_of(Node)))
@batched
def attached_nodes(
    directories: list[models.Directory], context: Context
) -> dict[int, list[models.Node]]:
    return grouped(models.Node.objects.order_by("pk"), "attached_directories", directories)


@field(Directory, Node, named="node")
@field(Directory, required(Node))
@batched
def serving_node(directories: list[models.Directory], context: Context) -> dict[int, models.Node]:
    """Where the URLs of its files start: its owner, or else a node that is attached to it."""
    nodes = referenced(models.Node.objects.all(), "node_id", directories)
    shared = [directory for directory in directories if directory.pk not in nodes]
    attached = attached_nodes.load(shared, context)
    return nodes | {d.pk: best_of(attached.get(d.pk) or ()) for d in shared}


def _of_s3(get: Callable[[models.Directory], str | None]) -> Callable[..., str | None]:
    return lambda directory, _: get(directory) if directory.kind == base.StorageKind.S3 else None


add_field(Directory, "s3_bucket", String, _of_s3(lambda row: urlsplit(row.location).hostname))
add_field(
    Directory, "s3_prefix", String, _of_s3(lambda row: "".join(row.location.split("/", 3)[3:]))
)
add_field(Directory, "s3_connection", String, _of_s3(lambda row: row.connection))


@mutation(required(Boolean), admin=True, library_id=ID())
def scan_libraries(context: Context, library_id: str | None = None) -> bool:
    """Scan one library, or all of them. It answers at once, before the scan has run."""
    chosen = list(context.libraries) if library_id is None else [parse_id(library_id)]
    if not context.libraries.keys() >= set(chosen):
        raise NotFoundError("No such library.")
    request_scans(chosen)
    return True
