"""The folder view: a library as it lies on disk, with its playlists."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dlna.config import DlnaConfig
from dlna.content import addresses
from dlna.content.files import Files
from dlna.content.mirrors import mirror
from dlna.upnp import objects
from dlna.upnp.objects import NO_DETAILS, Details, Entry
from ister.catalog.identity import sort_key
from ister.catalog.locations import Location
from ister.catalog.models import Directory, Folder
from ister.media.formats import Medium
from ister.storage.base import StorageKind
from ister.storage.names import legible


class FolderRow(NamedTuple):
    pk: int
    parent_id: int | None
    directory_id: int
    name: str
    is_playlist: bool


def load_folders(directories: Sequence[Directory]) -> list[FolderRow]:
    folders = Folder.objects.filter(directory__in=directories, missing=False)
    rows = folders.order_by("sort_name", "pk").values_list(*FolderRow._fields)
    return list(map(FolderRow._make, rows))


class FolderView:
    def __init__(
        self,
        folders: Sequence[FolderRow],
        files: Files,
        lines: Mapping[int, list[Entry]],
        settings: DlnaConfig,
    ) -> None:
        self._folders = folders
        self._files = files
        self._lines = lines
        self._settings = settings
        self._subfolders: dict[int | None, list[FolderRow]] = defaultdict(list)
        for folder in folders:
            self._subfolders[folder.parent_id].append(folder)
        self._items: dict[int, list[Entry]] = defaultdict(list)
        for folder_id, _, entry in files.playable.values():
            self._items[folder_id].append(entry)

    def top(self, view_id: str, directories: Sequence[Directory]) -> list[Entry]:
        """Return what the view starts with. Only several folders need a level of their own."""
        entries: list[Entry] = []
        for directory in directories:
            for root in self._subfolders[None]:
                if root.directory_id == directory.pk:
                    entries += self._directory(directory, root, alone=len(directories) == 1)
        if self._settings.dlna_artist_album_folders:
            entries += self._artists(view_id, directories)
        return self._ordered(entries)

    def _directory(self, directory: Directory, root: FolderRow, *, alone: bool) -> list[Entry]:
        entries = self._contents(root)
        if directory.single_file:
            return entries[0].children or entries if alone and len(entries) == 1 else entries
        if alone or self._settings.dlna_flat_folders or not entries:
            return entries
        name = Location(StorageKind(directory.kind), directory.location).name
        return [self._container(root._replace(name=name), entries)]

    def _contents(self, folder: FolderRow) -> list[Entry]:
        entries: list[Entry] = []
        for subfolder in self._subfolders.get(folder.pk, ()):
            inside = self._contents(subfolder)
            if self._settings.dlna_flat_folders and not subfolder.is_playlist:
                entries += inside
            elif inside:
                entries.append(self._container(subfolder, inside))
        return entries + self._items.get(folder.pk, []) + self._lines.get(folder.pk, [])

    def _container(self, folder: FolderRow, children: list[Entry]) -> Entry:
        art_path = self._files.folder_art.get(folder.pk)
        return Entry(
            f"{addresses.FOLDER}{folder.pk}",
            legible(folder.name),
            objects.PLAYLIST if folder.is_playlist else objects.FOLDER,
            Details(art_path=art_path) if art_path else NO_DETAILS,
            children=self._ordered(children),
        )

    def _ordered(self, entries: list[Entry]) -> list[Entry]:
        if self._settings.dlna_sort_by_title:
            entries.sort(key=lambda entry: sort_key(entry.title))
        return sorted(entries, key=lambda entry: entry.children is None)

    def _artists(self, view_id: str, directories: Sequence[Directory]) -> Iterator[Entry]:
        """Mirror each .../Artist/Album/file at the top, unless it is there already."""
        local = {each.pk for each in directories if each.kind == StorageKind.LOCAL}
        local_folders = {folder.pk for folder in self._folders if folder.directory_id in local}
        least_depth = 2 if self._settings.dlna_flat_folders or len(directories) > 1 else 3
        albums: dict[str, Entry] = {}
        artists: dict[str, Entry] = {}
        for folder_id, path, entry in self._files.playable.values():
            parents = legible(path).split("/")[:-1]
            is_picture = entry.upnp_class == objects.ITEM_CLASSES[Medium.IMAGE]
            if len(parents) < least_depth or folder_id not in local_folders or is_picture:
                continue
            artist = _group(artists, view_id, parents[-2], objects.ARTIST)
            album = _group(albums, artist.id, parents[-1], objects.ALBUM)
            assert artist.children is not None and album.children is not None
            if not album.children:
                artist.children.append(album)
            album.children.append(mirror(entry, view_id))
        for artist in sorted(artists.values(), key=lambda entry: sort_key(entry.title)):
            artist.children = sorted(artist.children or (), key=lambda entry: sort_key(entry.title))
            yield artist


def _group(groups: dict[str, Entry], parent_id: str, name: str, upnp_class: str) -> Entry:
    group_id = addresses.named_id(parent_id, name)
    return groups.setdefault(group_id, Entry(group_id, name, upnp_class, children=[]))
