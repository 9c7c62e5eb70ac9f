"""Finding and adding libraries and directories. Nothing here touches media."""

import os
import socket
from contextlib import suppress
from operator import attrgetter
from urllib.parse import unquote

from django.db import transaction
from django.db.models import Q

from ister import config
from ister.catalog.changes import changing
from ister.catalog.kinds import DirectoryPurpose, FileState, LibraryType
from ister.catalog.locations import Location
from ister.catalog.models import Directory, Folder, Library, LibraryGrant
from ister.catalog.nodes import this_node
from ister.db.schema import lock_libraries
from ister.errors import IsterError, NotFoundError
from ister.storage.base import StorageKind, describe
from ister.storage.config import connection_named
from ister.storage.names import from_disk, parent_of, to_disk
from ister.storage.source import open_storage

MAX_NAME_LENGTH = 200
SCANNED_TYPES = tuple(kind.value for kind in LibraryType if kind is not LibraryType.PODCAST)

_SAMPLED_FILES = 3


def library_named(name: str) -> Library:
    library = Library.objects.filter(name=from_disk(name)).first()
    if library is None:
        known = ", ".join(Library.objects.order_by("name").values_list("name", flat=True))
        raise NotFoundError(f"No library is named {name!r}. There are: {known or 'none'}.")
    return library


def directory_at(location: Location) -> Directory | None:
    """Return the library directory at this location, however its path was spelt."""
    wanted = _resolved(location)
    return next((d for d, place in _neighbours(location) if place == wanted), None)


def directories_inside(location: Location) -> list[Directory]:
    outer = _resolved(location)
    return [directory for directory, place in _neighbours(location) if outer.contains(place)]


def directory_around(location: Location) -> tuple[Directory, str] | None:
    """Return the library directory that holds this location, and the path inside it."""
    inner = _resolved(location)
    for directory, place in _neighbours(location):
        if not place.single_file and place.contains(inner):
            return directory, inner.text[len(place.text) :].lstrip("/")
    return None


def root_location(directory: Directory) -> str:
    """Return the path or URL to which its files' paths are joined, without links or a login."""
    place = _resolved(Location(StorageKind(directory.kind), directory.shown_location))
    return parent_of(place.text) if directory.single_file else place.text.rstrip("/")


def removed_inside(location: Location) -> set[str]:
    """Return the paths in this location that were removed, and that nobody has named since."""
    outer = _resolved(location)
    places = (place for _, _, place in _former_locations(location.kind) if outer.contains(place))
    paths = {place.text[len(outer.text) :].lstrip("/") for place in places}
    return set(map(unquote, paths)) if location.kind is StorageKind.FTP else paths


def former_libraries(location: Location) -> list[Library]:
    """Return the libraries from which this location, or one in or around it, was removed."""
    wanted = _resolved(location)
    return [
        library
        for library, _, place in _former_locations(location.kind)
        if place.text == wanted.text or place.contains(wanted) or wanted.contains(place)
    ]


def bring_back(directory: Directory, location: Location) -> None:
    """Let a directory hold the removed folder that this location inside it is, or lies in."""
    root = _resolved(Location(location.kind, directory.location))
    wanted = _resolved(location)
    for library, text, place in _former_locations(location.kind):
        if root.contains(place) and (place.text == wanted.text or place.contains(wanted)):
            _forget_location(library, text)
            parent = parent_of(place.text[len(root.text) :].lstrip("/"))
            Folder.objects.filter(directory=directory, path=parent).update(signature="")


@transaction.atomic
def add_directory(
    library_name: str,
    location: Location,
    library_type: str,
    *,
    dlna: bool | None = None,
    follow_symlinks: bool | None = None,
    connection: str | None = None,
    name: str | None = None,
) -> Directory:
    """Add a directory, and its library if that is new. Adding it again updates its options."""
    try:
        connection_named(connection)
    except OSError as error:
        raise IsterError(f"{describe(error)}.") from error
    lock_libraries()
    library = _library(library_name, library_type, location)
    directory = directory_at(location)
    if directory is None:
        _refuse_overlap(location)
        _refuse_claimed(location, name)
        directory = Directory.objects.create(
            name=_free_directory_name(name or library.name),
            library=library,
            kind=location.kind,
            location=location.text,
            single_file=location.single_file,
            node=this_node() if location.kind is StorageKind.LOCAL else None,
        )
        for former, text, place in _former_locations(location.kind):
            if place.text == _resolved(location).text:
                _forget_location(former, text)
        with changing(library.pk) as change:
            change.everything = True
    elif directory.library != library:
        raise IsterError(
            f"{directory.shown_location} already belongs to the library {directory.library}. "
            "Remove it there first."
        )
    attach(directory)
    _save(directory, follow_symlinks=follow_symlinks, connection=connection)
    if dlna is not None:
        share_over_dlna(library, dlna)
    directory.library = library
    return directory


def attach(directory: Directory) -> None:
    """Let this node scan and serve a directory that has no owner."""
    if directory.node_id is None:
        directory.attached_nodes.add(this_node())


def share_over_dlna(library: Library, shared: bool) -> None:
    with changing(library.pk) as change:
        change.everything = _save(library, dlna=shared)


@transaction.atomic
def rename(library: Library, name: str) -> None:
    name = _checked_name(name)
    if name == library.name:
        return
    refuse_declared(library)
    lock_libraries()
    if other := next((one for one in namesakes(name) if one != library), None):
        raise IsterError(f"There is a library {other} already. Choose another name.")
    if removed := Library.with_removed.filter(name=name).first():
        _save(removed, name=f"{name} (removed {removed.pk})")
    with changing(library.pk) as change:
        change.everything = _save(library, name=name)


def namesakes(name: str) -> list[Library]:
    """Return the libraries with this name, in any letter case."""
    return [one for one in Library.objects.all() if one.name.casefold() == name.casefold()]


def refuse_declared(library: Library) -> None:
    if any(entry.name == library.name for entry in config.read(config.CoreConfig).libraries):
        raise IsterError(f"{config.config_path()} declares {library}. Remove it there first.")


def inherited_access(
    location: Location, library_type: str, namesake: Library | None = None
) -> tuple[bool, set[int]]:
    """Return whether a new or returning library may be open, and the users whom it is granted.

    Nobody gets to see it who did not see all that it is made from.
    """
    formers = [*former_libraries(location), *filter(None, [namesake])]
    is_wider = namesake is None and not _was_in_a_library(location)
    grants = LibraryGrant.objects.filter(library__in=[] if is_wider else formers)
    for former in formers:
        saw_it = Q(user__in=former.grants.values("user"))
        if former.visible_to_all:
            saw_it |= Q(user__only_granted=False)
        grants = grants.filter(saw_it)
        if former.type != library_type:  # The ratings that hid a part of it may no longer count.
            grants = grants.filter(user__max_age=None)
    is_open = all(former.visible_to_all for former in formers)
    return is_open, set(grants.values_list("user", flat=True))


def _checked_name(name: str) -> str:
    name = from_disk(name).strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH or any(character < " " for character in name):
        raise IsterError(f"A library's name must be 1 to {MAX_NAME_LENGTH} printable characters.")
    return name


def _library(name: str, library_type: str, location: Location) -> Library:
    name = _checked_name(name)
    if library_type not in SCANNED_TYPES:
        raise IsterError(f"{library_type!r} is no library type. Use {', '.join(SCANNED_TYPES)}.")
    library = Library.with_removed.filter(name=name).first()
    if library is not None and not library.removed:
        if library.type != library_type:
            raise IsterError(
                f"The library {name} has the type {library.type}, not {library_type}. "
                "Choose another name, or remove it first."
            )
        return library
    formers = [*former_libraries(location), *filter(None, [library])]
    is_open, users = inherited_access(location, library_type, library)
    if library is not None and library.type != library_type:
        _save(library, name=f"{name} (removed {library.pk})")
        library = None
    removed = (old for old in formers if old.removed and old.type == library_type)
    returning = (old for old in removed if location.text in old.former_locations)
    library = library or next(returning, None)
    library = library or Library.objects.create(name=name, type=library_type)
    library.grants.exclude(user__in=users).delete()
    for user_id in users:
        LibraryGrant.objects.get_or_create(user_id=user_id, library=library)
    _save(library, name=name, removed=False, visible_to_all=is_open and library.visible_to_all)
    return library


def _was_in_a_library(location: Location) -> bool:
    wanted = _resolved(location)
    places = (place for _, _, place in _former_locations(location.kind))
    return any(place.text == wanted.text or place.contains(wanted) for place in places)


def _former_locations(kind: StorageKind) -> list[tuple[Library, str, Location]]:
    """Return each removed location with its library, as it is stored and as it resolves."""
    return [
        (library, text, _resolved(Location(kind, text)))
        for library in Library.with_removed.order_by("pk")
        for text in library.former_locations
        if text.startswith("/") == (kind is StorageKind.LOCAL)
    ]


def _forget_location(library: Library, text: str) -> None:
    _save(library, former_locations=[other for other in library.former_locations if other != text])


def _save(row: Library | Directory, **values: object) -> bool:
    """Save the values that are given and differ; say whether any did."""
    changed = {k: v for k, v in values.items() if v is not None and getattr(row, k) != v}
    for name, value in changed.items():
        setattr(row, name, value)
    row.save(update_fields=changed)
    return bool(changed)


def _resolved(location: Location) -> Location:
    if location.kind is not StorageKind.LOCAL:
        return location
    real = from_disk(os.path.realpath(to_disk(location.text)))
    return Location(location.kind, real, location.single_file)


def _neighbours(location: Location) -> list[tuple[Directory, Location]]:
    directories = Directory.objects.filter(purpose=DirectoryPurpose.LIBRARY, kind=location.kind)
    # Downloads are in the data folder, which may well lie inside someone's library.
    directories = directories.exclude(library__type=LibraryType.PODCAST)
    if location.kind is StorageKind.LOCAL:
        directories = directories.filter(node=this_node())
    return [
        (directory, _resolved(Location(location.kind, directory.location, directory.single_file)))
        for directory in directories.select_related("library").order_by("pk")
    ]


def _refuse_overlap(location: Location) -> None:
    around = directory_around(location)
    overlapping = [around[0]] if around else directories_inside(location)
    if overlapping and not location.single_file and not overlapping[0].single_file:
        raise IsterError(
            f"{location.name} overlaps {overlapping[0].shown_location} of the library "
            f"{overlapping[0].library}, so files would be listed twice. Remove that one first."
        )


def _free_directory_name(wanted: str) -> str:
    taken = set(Directory.objects.values_list("name", flat=True))
    names = (wanted if n == 1 else f"{wanted} {n}" for n in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _refuse_claimed(location: Location, name: str | None) -> None:
    """Refuse a new folder that another node already scans, or whose name that node gave to one."""
    theirs = Directory.objects.filter(kind=StorageKind.LOCAL, purpose=DirectoryPurpose.LIBRARY)
    for other in theirs.exclude(node=this_node()).select_related("node"):
        if other.name == name or _is_same_folder(location, other):
            raise IsterError(
                f"The node {other.node} already owns the directory {other} ({other.location}), "
                "and a folder has one owner. This node serves its files all the same."
            )


def _is_same_folder(location: Location, other: Directory) -> bool:
    if location.kind is not StorageKind.LOCAL or other.node is None:
        return False
    place = Location(StorageKind.LOCAL, other.location, other.single_file)
    if other.node.info.get("hostname") == socket.gethostname() and (
        location == place or location.contains(place) or place.contains(location)
    ):
        return True
    # One share that is mounted on two machines shows the same inodes on both.
    samples = other.files.filter(state=FileState.OK).exclude(inode=0)[:_SAMPLED_FILES]
    with suppress(OSError):
        stat = open_storage(location.spec).stat
        marks = attrgetter("size", "mtime_ns", "inode")
        same = [marks(stat(file.path)) == marks(file) for file in samples]
        return bool(same) and all(same)
    return False
