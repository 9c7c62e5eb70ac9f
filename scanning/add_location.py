"""From a location that a user names to the directories that hold it."""

from collections import deque
from dataclasses import dataclass, replace
from itertools import chain, count

from ister.catalog import libraries
from ister.catalog.kinds import LibraryType
from ister.catalog.locations import Location, parse_location
from ister.catalog.models import Directory, Library
from ister.errors import IsterError
from ister.logs import without_secrets
from ister.media.formats import Medium, format_of
from ister.storage.base import FOLDER_KINDS, Entry, EntryKind, Storage, StorageKind, describe
from ister.storage.names import join, legible
from ister.storage.source import open_storage
from scanning import naming

SAMPLE_FOLDERS = 150
SAMPLE_PER_FOLDER = 12
# A music library may have an artist called "Games"; a home for all media has mostly such names.
MIN_TELLING_SHARE = 0.25
_WORTH_A_NOTICE = (Medium.VIDEO, Medium.AUDIO, Medium.DOCUMENT, Medium.PLAYLIST)


@dataclass(frozen=True, slots=True)
class Proposal:
    name: str
    location: Location
    type: LibraryType


@dataclass(frozen=True, slots=True)
class Adopted:
    directory: Directory
    path: str = ""  # The location, if it lies inside the directory.
    is_new: bool = False
    left_out: str = ""  # Says what lies beside it and is in no library.

    @property
    def announcement(self) -> str:
        library = self.directory.library
        assert library is not None
        place = legible(self.directory.shown_location)
        added = f"Added {place} to the {library.type} library {library}." if self.is_new else ""
        return "\n".join(filter(None, (added, self.left_out)))


def add_location(
    typed: str, library_type: str | None = None, name: str | None = None, *, dlna: bool = False
) -> list[Adopted]:
    """Find the directories at a location, adding what is not in a library yet."""
    location = parse_location(typed, must_exist=False)
    if directory := libraries.directory_at(location):
        adopted = [_known(directory, "", library_type, name)]
    elif around := libraries.directory_around(location):
        adopted = [_known(*around, library_type, name)]
        libraries.bring_back(around[0], location)
    else:
        location = parse_location(typed)
        named = Library.objects.filter(name=name).first() if name else None
        library_type = library_type or (named.type if named else None)
        if library_type or name:
            kind = LibraryType(library_type) if library_type else infer_type(location)
            proposals = [Proposal(name or _free_name(location, kind), location, kind)]
        else:
            proposals = propose(location)
        adopted = [_add(proposal) for proposal in proposals]
        if proposals:
            adopted[-1] = replace(adopted[-1], left_out="\n".join(left_out(location, proposals)))
    for found in adopted if dlna else ():
        assert found.directory.library is not None
        libraries.share_over_dlna(found.directory.library, True)
    return adopted


def propose(location: Location) -> list[Proposal]:
    """Return the libraries that a location would become. Changes nothing."""
    places = [location]
    if not location.single_file and naming.type_for_folder_name(location.name) is None:
        inner = [
            location.child(entry.name)
            for entry in _list(open_storage(location.spec), "", location)
            if _is_scanned_folder(entry, entry.name)
        ]
        telling = sum(naming.type_for_folder_name(place.name) is not None for place in inner)
        removed = libraries.removed_inside(location)
        if (
            libraries.directories_inside(location)
            or removed
            or (telling and telling >= MIN_TELLING_SHARE * len(inner))
        ):
            gone = {location.child(path) for path in removed}
            places = [p for p in inner if p not in gone or libraries.directory_at(p)]
    types = {place: infer_type(place) for place in places}
    return [Proposal(_free_name(place, kind), place, kind) for place, kind in types.items()]


def left_out(location: Location, proposals: list[Proposal]) -> list[str]:
    """Say what lies in a location and in none of the libraries that it would become."""
    is_split = all(proposal.location != location for proposal in proposals)
    loose = _loose_files_notice(location) if is_split else ""
    return list(filter(None, (loose, _removed_notice(location))))


def _removed_notice(location: Location) -> str:
    paths = sorted(libraries.removed_inside(location))
    names = [repr(legible(p)) for p in paths if not libraries.directory_at(location.child(p))]
    if not names:
        return ""
    return f"Left out what was removed: {', '.join(names)}. To add one again, name its folder."


def _loose_files_notice(split: Location) -> str:
    added = {directory.location for directory in libraries.directories_inside(split)}
    names = [
        legible(entry.name)
        for entry in _list(open_storage(split.spec), "", split)
        if entry.kind is EntryKind.FILE
        and format_of(entry.name).medium in _WORTH_A_NOTICE
        and not entry.name.startswith(".")
        and split.child(entry.name).text not in added
    ]
    if not names:
        return ""
    more = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
    return (
        f"Left out {names[0]!r}{more}: only the subfolders of {legible(split.name)} became "
        "libraries. Move such a file into one, or name it as a location."
    )


def infer_type(location: Location) -> LibraryType:
    if location.single_file:
        return LibraryType.FOLDER
    return naming.type_for_folder_name(location.name) or naming.infer_type(sample_paths(location))


def sample_paths(location: Location) -> list[str]:
    """Return some files of a location, from many of its folders, at a bounded cost."""
    storage = open_storage(location.spec)
    paths: list[str] = []
    pending = deque([""])
    for _ in range(SAMPLE_FOLDERS if location.kind is StorageKind.LOCAL else SAMPLE_FOLDERS // 5):
        if not pending:
            break
        folder = pending.pop()
        entries = {join(folder, entry.name): entry for entry in _list(storage, folder, location)}
        files = [path for path, entry in entries.items() if entry.kind is EntryKind.FILE]
        folders = [path for path, entry in entries.items() if _is_scanned_folder(entry, path)]
        paths += map(legible, _spread(files, SAMPLE_PER_FOLDER * (1 if folder else 10)))
        pending += _spread(folders, 2 if folder else SAMPLE_FOLDERS // 3)
    return paths


def _spread(paths: list[str], count: int) -> list[str]:
    return paths[:: max(len(paths) // count, 1)][:count]


def _list(storage: Storage, folder: str, location: Location) -> list[Entry]:
    try:
        return sorted(storage.list(folder))
    except OSError as error:
        if folder:
            return []
        place = legible(without_secrets(location.spec.location))
        remedy = "Check the location, and that the account which runs Ister may read it."
        raise IsterError(f"Cannot list {place}: {describe(error)}. {remedy}") from error


def _is_scanned_folder(entry: Entry, path: str) -> bool:
    is_folder = entry.kind in FOLDER_KINDS
    return is_folder and naming.skip_folder(LibraryType.FOLDER, path) is None


def _free_name(location: Location, kind: LibraryType) -> str:
    """Return a name for its library. What was closed does not join one by its name alone."""
    name, namesakes = location.name, Library.objects.filter(name=location.name)
    if namesakes.exclude(type=kind).exists():
        name = f"{name} ({kind})"
    if closed := {
        old.name for old in libraries.former_libraries(location) if not old.visible_to_all
    }:
        taken = set(Library.objects.values_list("name", flat=True)) - closed
        return next(n for n in chain([name], (f"{name} {n}" for n in count(2))) if n not in taken)
    return name


def _add(proposal: Proposal) -> Adopted:
    if directory := libraries.directory_at(proposal.location):
        return Adopted(directory)
    directory = libraries.add_directory(proposal.name, proposal.location, proposal.type)
    return Adopted(directory, is_new=True)


def _known(directory: Directory, path: str, library_type: str | None, name: str | None) -> Adopted:
    library = directory.library
    assert library is not None
    if library_type not in (None, library.type) or name not in (None, library.name):
        raise IsterError(
            f"{directory.shown_location} already belongs to the {library.type} library {library}. "
            "Leave out --type and --library, or remove that library first."
        )
    libraries.attach(directory)
    return Adopted(directory, path)
