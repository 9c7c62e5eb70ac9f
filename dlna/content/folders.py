"""The folder view: a library as it lies on disk, with its playlists."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dlna.config import DlnaConfig
from dlna.content import addresses
from dlna.content.files import Files, Playable
from dlna.content.index_writer import IndexWriter, Place, order_key
from dlna.content.lines import LineEntry
from dlna.upnp import objects
from dlna.upnp.objects import Details, DidlEntry, mirror
from ister.catalog.identity import normalize, sort_key
from ister.catalog.locations import Location
from ister.catalog.models import Directory, Folder
from ister.catalog.models.files import playlist_path
from ister.db import bulk
from ister.media.formats import Medium
from ister.storage.base import StorageKind
from ister.storage.names import legible

# What is in a folder, in the order in which it is listed.
_FOLDERS, _FILES, _LINES = "123"
_AFTER_ALL_DIRECTORIES = "z"


class _FolderRow(NamedTuple):
    pk: int
    parent_id: int | None
    directory_id: int
    path: str
    name: str
    sort_name: str
    is_playlist: bool


class _Spot(NamedTuple):
    """Where a folder's content is listed. `trail` orders folders that share one container."""

    place: Place
    trail: str = ""


class _Single(NamedTuple):
    """A file that was added on its own, and its folder if it is a playlist."""

    file_id: int | None
    playlist_id: int | None


def layout_of(directories: Sequence[Directory]) -> str:
    """Return what decides the top of the view."""
    return repr([(x.pk, _name(x), x.single_file and _single(x)) for x in directories])


class FolderView:
    """With only one directory, the top of the view is its content."""

    def __init__(
        self,
        writer: IndexWriter,
        top: Place,
        view_id: str,
        directories: Sequence[Directory],
        files: Files,
        settings: DlnaConfig,
    ) -> None:
        self._writer, self._top, self._view_id = writer, top, view_id
        self._files, self._settings = files, settings
        self._directories = {each.pk: each for each in directories}
        self._singles = {each.pk: _single(each) for each in directories if each.single_file}
        self._folders: dict[int, _FolderRow] = {}
        self._spots: dict[int, _Spot | None] = {}

    def load(self, folder_ids: Iterable[int]) -> None:
        """Read these folders and those above them, and describe their containers."""
        asked = {pk for pk in folder_ids if pk not in self._spots}
        wanted, read = asked, []
        present = Folder.objects.filter(missing=False)
        while rows := bulk.select(present, "pk", wanted, *_FolderRow._fields):
            own = [x for x in map(_FolderRow._make, rows) if x.directory_id in self._directories]
            self._folders.update((row.pk, row) for row in own)
            read += [row.pk for row in own]
            wanted = {x.parent_id for x in own if x.parent_id and x.parent_id not in self._folders}
        self._files.load_sidecars(read)
        for pk in asked:
            self._spot(pk)

    def add_file(self, file_id: int, file: Playable) -> None:
        if (folder := self._folders.get(file.folder_id)) is None:
            return
        entry, key = file.entry, order_key(_FILES, file.sort_name, file_id)
        if self._settings.dlna_artist_album_folders:
            self._add_to_artist(folder, key, entry)
        if (spot := self._spots[folder.pk]) is None:
            return
        single = self._singles.get(folder.directory_id)
        # The picture of a file that was added on its own is no photo.
        if not (single and spot.place == self._top and file_id != single.file_id):
            self._writer.add(spot.place, self._key(spot, key, entry), entry, entry.id)

    def add_line(self, line: LineEntry) -> None:
        if spot := self._spots[line.folder_id]:
            entry, owner = line.entry, f"{addresses.FILE}{line.file_id or ''}"
            key = self._key(spot, order_key(_LINES, line.position, entry.id), entry)
            self._writer.add(spot.place, key, entry, owner)

    def _spot(self, folder_id: int) -> _Spot | None:
        if folder_id not in self._spots:
            folder = self._folders.get(folder_id)
            self._spots[folder_id] = self._find_spot(folder) if folder else None
        return self._spots[folder_id]

    def _find_spot(self, folder: _FolderRow) -> _Spot | None:
        directory = self._directories[folder.directory_id]
        is_flat = self._settings.dlna_flat_folders
        top, is_alone = _Spot(self._top, order_key(directory.pk)), len(self._directories) == 1
        single = self._singles.get(directory.pk)
        if single and folder.pk == single.playlist_id:
            return top if is_alone else self._container(top, folder)
        if folder.parent_id is None:
            if single:  # A playlist on its own brings its files along, and those show only in it.
                return None if single.playlist_id else top
            named = folder._replace(name=_name(directory))
            return top if is_alone or is_flat else self._container(top, named)
        if (above := self._spot(folder.parent_id)) is None:
            return None
        if is_flat and not folder.is_playlist:
            return _Spot(above.place, order_key(above.trail, _folder_key(folder)))
        return self._container(above, folder)

    def _container(self, spot: _Spot, folder: _FolderRow) -> _Spot:
        entry = DidlEntry(
            f"{addresses.FOLDER}{folder.pk}",
            legible(folder.name),
            objects.PLAYLIST if folder.is_playlist else objects.FOLDER,
            Details(art_path=self._files.folder_art(folder.pk)),
        )
        key = self._key(spot, _folder_key(folder), entry)
        return _Spot(self._writer.share(spot.place, key, entry))

    def _key(self, spot: _Spot, own_key: str, entry: DidlEntry) -> str:
        title = sort_key(entry.title) if self._settings.dlna_sort_by_title else ""
        return order_key(_FILES if entry.resource else _FOLDERS, title, spot.trail, own_key)

    def _add_to_artist(self, folder: _FolderRow, key: str, file: DidlEntry) -> None:
        """Mirror a .../Artist/Album/file at the top, unless it is there already."""
        least_depth = 2 if self._settings.dlna_flat_folders or len(self._directories) > 1 else 3
        names = legible(folder.path).split("/")
        is_local = self._directories[folder.directory_id].kind == StorageKind.LOCAL
        is_picture = file.upnp_class == objects.ITEM_CLASSES[Medium.IMAGE]
        if len(names) < least_depth or not is_local or is_picture:
            return
        spot, parent_id = _Spot(self._top, _AFTER_ALL_DIRECTORIES), self._view_id
        for name, upnp_class in zip(names[-2:], (objects.ARTIST, objects.ALBUM), strict=True):
            entry = DidlEntry(addresses.named_id(parent_id, name), normalize(name), upnp_class)
            own_key = self._key(spot, order_key(sort_key(entry.title), entry.id), entry)
            spot, parent_id = _Spot(self._writer.share(spot.place, own_key, entry)), entry.id
        key, mirrored = order_key(_folder_key(folder), key), mirror(file, self._view_id)
        self._writer.add(spot.place, key, mirrored, file.id, headings=(names[-1], names[-2]))


def _folder_key(folder: _FolderRow) -> str:
    return order_key(_FOLDERS, folder.sort_name, folder.pk)


def _name(directory: Directory) -> str:
    return Location(StorageKind(directory.kind), directory.location).name


def _single(directory: Directory) -> _Single:
    is_local = directory.kind == StorageKind.LOCAL
    named = {"path": directory.location.rpartition("/")[2]} if is_local else {}
    file_id = directory.files.filter(**named).values_list("pk", flat=True).first()
    at_top = directory.folders.filter(is_playlist=True, missing=False, parent__path="")
    playlists = dict(at_top.order_by("sort_name", "pk").values_list("path", "pk"))
    first = next(iter(playlists.values()), None)
    return _Single(file_id, playlists.get(playlist_path(file_id), first) if file_id else first)
