"""The ids that NFOs give to works. These bear on identity, so they are needed before `sidecars`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from django.db.models import Q

from ister.catalog.fields import paths_below
from ister.catalog.identity import stated, stem_key, title_key
from ister.catalog.kinds import LIBRARIES, FileRole, FileState, ItemKind, LibraryType, Origin
from ister.catalog.models import ExternalId, File, Folder, ItemFile
from ister.catalog.models.files import decode_facts
from ister.db import bulk
from ister.media.facts import Description
from ister.storage.names import ancestors, legible, parent_of
from scanning import naming
from scanning.register import lineage
from scanning.register.plan import KnownFile, Plan, PlannedItem

# An NFO may also hold the ids of a work's makers or of its collection.
_SCHEMES: dict[str, set[str]] = {
    ItemKind.MOVIE: {"tmdb", "imdb", "tvdb"},
    ItemKind.SHOW: {"tmdb", "imdb", "tvdb"},
    ItemKind.EPISODE: {"tmdb", "imdb", "tvdb"},
    ItemKind.ALBUM: {"musicbrainz_release", "musicbrainz_release_group"},
    ItemKind.PERSON: {"musicbrainz_artist"},
    ItemKind.BOOK: {"isbn", "asin"},
}
_NFOS = File.objects.filter(role=FileRole.NFO, state=FileState.OK)
_WITH_IDS = _NFOS.filter(facts_json__contains='"ids"')  # The cheap tests come first.
_LINKS = ItemFile.objects.filter(is_extra=False)
_FOR_FOLDERS_BELOW = ("tvshow", "artist")
_FOLDERS_A_QUERY = 100
_HEAP = 500  # In a folder of more files, an NFO bears only on the file of its name.
Place = tuple[int, str]  # A directory's id and a group folder.


class _Nfo(NamedTuple):
    path: str
    descriptions: tuple[Description, ...]


def files_affected_by(nfo_ids: Collection[int]) -> set[int]:
    """Return the registered files to which these changed NFOs gave ids, or may now."""
    gave = ExternalId.objects.filter(origin=Origin.SIDECAR)
    described = {row[0] for row in bulk.select(gave, "file", nfo_ids, "item_id")}
    found: set[int] = set().union(*lineage.files_below(described).values())
    columns = ("directory_id", "folder__group_folder", "path")
    stems = defaultdict(set)
    for directory_id, group, path in bulk.select(_WITH_IDS, "pk", nfo_ids, *columns):
        stems[directory_id, group].add(stem_key(path))
    beside = _linked_files(stems)
    for place, own in stems.items():
        is_heap = len(beside[place]) > _HEAP and own.isdisjoint(_FOR_FOLDERS_BELOW)
        found.update(pk for pk, path in beside[place] if not is_heap or stem_key(path) in own)
    tops = [place for place, own in stems.items() if not own.isdisjoint(_FOR_FOLDERS_BELOW)]
    for some in bulk.chunked(tops, _FOLDERS_A_QUERY):
        below = Q()
        for directory_id, folder in some:
            below |= Q(paths_below(folder), directory=directory_id)
        folder_ids = Folder.objects.filter(below).values_list("pk", flat=True)
        found.update(row[0] for row in bulk.select(_LINKS, "file__folder", folder_ids, "file_id"))
    return found


def _linked_files(places: Collection[Place]) -> dict[Place, list[tuple[int, str]]]:
    folders, found = _folders_of(places), defaultdict(list)
    columns = ("file__folder", "file_id", "file__path")
    for folder_id, pk, path in bulk.select(_LINKS, "file__folder", folders, *columns):
        found[folders[folder_id]].append((pk, path))
    return found


def _folders_of(places: Collection[Place]) -> dict[int, Place]:
    folders = Folder.objects.filter(directory__in={place[0] for place in places})
    groups = {place[1] for place in places}
    rows = bulk.select(folders, "group_folder", groups, "pk", "directory_id", "group_folder")
    return {row[0]: row[1:] for row in rows if row[1:] in places}


class NfoIds:
    """The NFOs in the group folders of some files, and those of shows and artists above them."""

    def __init__(self, library_type: LibraryType, files: list[KnownFile[Any]]) -> None:
        self._library_type = library_type
        self._files = files
        self._nfos: dict[Place, list[_Nfo]] = defaultdict(list)
        places = {(file.directory_id, file.group_folder) for file in files}
        if library_type in (LibraryType.SHOW, LibraryType.MUSIC):
            places |= {(pk, above) for pk, group in places for above in ancestors(group)}
        self._places = _folders_of(places)
        found = bulk.select(_WITH_IDS, "folder", self._places, "path", "folder_id", "facts_json")
        for path, folder_id, facts_json in sorted(found):
            nfo = _Nfo(path, decode_facts(facts_json).descriptions)
            self._nfos[self._places[folder_id]].append(nfo)

    def by_file(self) -> dict[int, Callable[[ItemKind, float | None], Mapping[str, str]]]:
        """Return, for each file with an NFO of its own name, what gives an item's ids."""
        named = {
            (place, parent_of(nfo.path), stem_key(nfo.path)): nfo
            for place, nfos in self._nfos.items()
            for nfo in nfos
        }
        copied = {place: _copied_ids(nfos) for place, nfos in self._nfos.items()}
        found: dict[int, Callable[[ItemKind, float | None], Mapping[str, str]]] = {}
        for file in self._files if named else ():
            place = (file.directory_id, file.group_folder)
            if nfo := named.get((place, parent_of(file.path), stem_key(file.path))):
                episodes = getattr(file.meaning, "episodes", ())
                found[file.id] = partial(self._own_ids, nfo, copied[place], episodes)
        return found

    def _own_ids(
        self,
        nfo: _Nfo,
        copied: set[tuple[str, str]],
        episodes: Sequence[int],
        kind: ItemKind,
        number: float | None,
    ) -> Mapping[str, str]:
        if kind is ItemKind.EPISODE:
            is_dated, is_alone = not episodes, len(episodes) == 1
            fitting = (
                one
                for one in nfo.descriptions
                if one.episode == number or (is_alone and not one.episode)
            )
            said = nfo.descriptions[0] if is_dated else next(fitting, None)
            ids = _ids_of(said, kind) if said and said.subject == kind else {}
            return {k: value for k, value in ids.items() if (k, value) not in copied}
        is_about_it = kind is self._main_kind and kind is not ItemKind.SHOW
        return _ids_of(nfo.descriptions[0], kind) if is_about_it else {}

    def add_folder_ids(self, plan: Plan) -> None:
        """Give works the ids of their folder's NFO, unless that folder holds other works too."""
        if not self._nfos:
            return
        works = defaultdict(list)
        for item in plan.items.values():
            if item.kind is self._main_kind and item.file:
                works[item.file.directory_id, item.file.group_folder].append(item)
        for place, own in works.items():
            for work in own:
                if work.kind is ItemKind.SHOW:
                    _add(work, self._ids_above(place, "tvshow", work))
                elif work.person and (ids := self._ids_above(place, "artist", work.person)):
                    named = plan.person(work.person.name, {**ids, **dict(work.person.ids)})
                    named.year, work.person = work.person.year, named
        places = works.keys() & self._nfos.keys()
        for place, paths in self._media_paths(places).items():
            stems = {"artist", "author", *map(stem_key, paths)}
            general = [nfo for nfo in self._nfos[place] if stem_key(nfo.path) not in stems]
            if len(general) == 1 and self._holds_one_work(works[place], paths):
                # Each narration's side file may have the ISBN of the printed book.
                for work in (w for w in works[place] if "narrator" not in dict(w.traits)):
                    _add(work, _ids_of(general[0].descriptions[0], work.kind))

    @property
    def _main_kind(self) -> ItemKind:
        return LIBRARIES[self._library_type].main_kind

    def _ids_above(self, place: Place, stem: str, item: PlannedItem) -> dict[str, str]:
        """Return the ids of the nearest NFO of this name, if it or its folder names the item."""
        directory_id, group = place
        for folder in (group, *ancestors(group)):
            for nfo in self._nfos.get((directory_id, folder), ()):
                said = nfo.descriptions[0]
                names = (legible(folder).rpartition("/")[2], said.title or "")
                is_its_own = any(title_key(item.name) in title_key(name) for name in names)
                if stem_key(nfo.path) == stem and is_its_own:
                    return _ids_of(said, item.kind)
        return {}

    def _media_paths(self, places: Collection[Place]) -> dict[Place, list[str]]:
        roles = (FileRole.MOVIE, FileRole.TRACK, FileRole.BOOK, FileRole.CHAPTER)
        media = File.objects.filter(state=FileState.OK, role__in=roles)
        folder_ids = [pk for pk, place in self._places.items() if place in places]
        paths = defaultdict(list)
        for folder_id, path in bulk.select(media, "folder", folder_ids, "folder_id", "path"):
            paths[self._places[folder_id]].append(path)
        return paths

    def _holds_one_work(self, works: list[PlannedItem], paths: list[str]) -> bool:
        if self._library_type is not LibraryType.MOVIE or not paths[1:]:
            return len(works) == 1
        # A folder's films are not all planned when one of them changes.
        films = [naming.interpret(self._library_type, path) for path in paths]
        return (
            len({(title_key(getattr(f, "title", "")), getattr(f, "year", 0)) for f in films}) == 1
        )


def _ids_of(said: Description, kind: ItemKind) -> dict[str, str]:
    schemes = _SCHEMES.get(kind, ()) if said.subject in (None, kind) else ()
    return {scheme: value for scheme, value in said.ids.items() if scheme in schemes}


def _copied_ids(nfos: list[_Nfo]) -> set[tuple[str, str]]:
    """Return the ids that several episodes of a folder have: those of their show."""
    numbers = defaultdict(set)
    for nfo in nfos:
        for said in nfo.descriptions:
            for pair in said.ids.items():
                numbers[pair].add((said.season, said.episode) if said.episode else nfo.path)
    return {pair for pair, places in numbers.items() if len(places) > 1}


def _add(item: PlannedItem, ids: Mapping[str, str]) -> None:
    item.ids = stated({**ids, **dict(item.ids)})
