"""The directories that uploads can go to, and whether they have room."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db.models import QuerySet

from ister import config
from ister.catalog.kinds import DirectoryPurpose, LibraryType
from ister.catalog.models import Directory
from ister.catalog.nodes import can_reach, serving_node, this_node
from ister.catalog.queries.items import parse_id
from ister.errors import IsterError, NotFoundError
from ister.storage.base import StorageKind, describe
from upload.config import UploadConfig
from upload.errors import ConflictError, NoSpaceError, UnavailableError, WrongNodeError
from upload.messages import Destination
from upload.staging import staging_of
from upload.staging.base import Staging


def limits() -> UploadConfig:
    return config.read(UploadConfig)


def list_destinations(own_url: str, library_id: str | None = None) -> list[Destination]:
    """List the directories for uploads. `own_url` stands in if this node has no address."""
    directories = _directories().exclude(library__type=LibraryType.PODCAST)
    if library_id:
        directories = directories.filter(library=parse_id(library_id))
    ordered = directories.order_by("library__name", "name")
    return [_describe(directory, own_url) for directory in ordered]


def directory_with(directory_id: str) -> Directory:
    directory = _directories().filter(pk=parse_id(directory_id)).first()
    if directory is None:
        raise NotFoundError("No such directory.")
    if directory.library_type == LibraryType.PODCAST:
        raise IsterError("A podcast library is filled by its feeds, and takes no uploads.")
    return directory


def shown_root(directory: Directory) -> str:
    return directory.shown_location.rstrip("/")


def can_hold_uploads(directory: Directory) -> bool:
    return directory.kind in (StorageKind.LOCAL, StorageKind.S3) and not directory.single_file


def staging_here(directory: Directory) -> Staging:
    """Return the directory's staging, if this is the node to write there."""
    if not can_hold_uploads(directory):
        raise ConflictError(f"{directory} is read-only. Choose a local folder or an S3 bucket.")
    if not can_reach(directory):
        node = serving_node(directory)
        raise WrongNodeError(f"This node cannot write to {directory}. Send to {node.url or node}.")
    return staging_of(directory)


def require_room(staging: Staging, needed_bytes: int) -> None:
    space, kept_bytes = staging.space(), limits().keep_free_bytes
    if space and needed_bytes and space.free_bytes - needed_bytes < kept_bytes:
        raise NoSpaceError(
            f"The disk has {space.free_bytes // 2**20:,} MiB free, uploads need "
            f"{-(-needed_bytes // 2**20):,} MiB, and {kept_bytes // 2**20:,} MiB are kept free. "
            "Make room, or keep less free in the settings."
        )


@contextmanager
def storage_errors() -> Iterator[None]:
    """Turn a storage's failure into the refusal that tells a client what to do."""
    try:
        yield
    except OSError as error:
        cause = describe(error)
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise NoSpaceError(f"The disk takes no more: {cause}. Make room.") from error
        if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
            raise ConflictError(f"The directory cannot be written to: {cause}.") from error
        raise UnavailableError(f"The directory is unavailable: {cause}.") from error


def _directories() -> QuerySet[Directory]:
    present = Directory.objects.filter(purpose=DirectoryPurpose.LIBRARY, library__removed=False)
    return present.select_related("library")


def _describe(directory: Directory, own_url: str) -> Destination:
    node, space = serving_node(directory), None
    writable = can_hold_uploads(directory)
    if writable and node == this_node():
        staging = staging_of(directory)
        writable = staging.is_writable()
        with suppress(OSError):
            space = staging.space()
    return Destination(
        id=str(directory.pk),
        name=directory.name,
        library_id=str(directory.library_id),
        library_name=str(directory.library),
        library_type=directory.library_type.name,
        storage_kind=StorageKind(directory.kind).name,
        path=directory.shown_location,
        node_name=node.name,
        node_url=node.url or (own_url if node == this_node() else None),
        free_bytes=space.free_bytes if space else None,
        writable=writable,
    )
