"""The folder view: a library as it lies on disk, with its playlists."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from dlna.config import DlnaConfig
from dlna.content import addresses
from dlna.content.files import Files
from dlna.content.packing import Packer
from dlna.upnp import objects
from dlna.upnp.objects import NO_DETAILS, Details, DidlEntry, mirror
from ister.catalog.identity import sort_key
from ister.catalog.locations import Location
from ister.catalog.models import Directory, Folder
from ister.media.formats import Medium
from ister.storage.base import StorageKind
from ister.storage.names import legible

# A file is held as its id until it is packed: a flat view lists a whole library at once.
_Child = DidlEntry | int
_T = TypeVar("_T")


class FolderRow(NamedTuple):
    pk: int
    parent_id: int | None
    directory_id: int
    path: str
    name: str
    is_playlist: bool


class FolderView:
    def __init__(
        self,
        directories: Sequence[Directory],
        files: Files,
        lines: Mapping[int, list[DidlEntry]],
        settings: DlnaConfig,
        packer: Packer,
    ) -> None:
        folders = Folder.objects.filter(directory__in=directories, missing=False)
        rows = folders.order_by("sort_name", "pk").values_list(*FolderRow._fields)
        self._directories = directories
        self._folders = list(map(FolderRow._make, rows))
        self._files = files
        self._lines = lines
        self._settings = settings
        self._packer = packer
        self._subfolders: dict[int | None, list[FolderRow]] = defaultdict(list)
        for folder in self._folders:
            self._subfolders[folder.parent_id].append(folder)

    def top(self, view_id: str) -> Iterator[DidlEntry]:
        """Return the view's top entries: the library's folders or, with only one, its content."""
        children: list[_Child] = []
        for directory in self._directories:
            for root in self._subfolders[None]:
                if root.directory_id == directory.pk:
                    children += self._directory(directory, root)
        if self._settings.dlna_artist_album_folders:
            children += self._artists(view_id)
        return self._ordered(children)

    def _directory(self, directory: Directory, root: FolderRow) -> list[_Child]:
        alone = len(self._directories) == 1
        playlists = [folder for folder in self._subfolders[root.pk] if folder.is_playlist]
        # A playlist on its own brings its files along, and those show only in it.
        if directory.single_file and playlists:
            own_path = f"/{self._own_file_id(directory)}"
            own = min(playlists, key=lambda one: one.path != own_path)
            inside = self._contents(own)
            return inside if alone or not inside else [self._container(own, inside)]
        children = self._contents(root)
        if directory.single_file:  # Its picture is no photo of its own.
            own_id = self._own_file_id(directory)
            children = [one for one in children if not isinstance(one, int) or one == own_id]
        if directory.single_file or alone or self._settings.dlna_flat_folders or not children:
            return children
        name = Location(StorageKind(directory.kind), directory.location).name
        return [self._container(root._replace(name=name), children)]

    @staticmethod
    def _own_file_id(directory: Directory) -> int | None:
        """Return the file that was added, among those that it brought along."""
        is_local = directory.kind == StorageKind.LOCAL
        named = {"path": directory.location.rpartition("/")[2]} if is_local else {}
        return directory.files.filter(**named).values_list("pk", flat=True).first()

    def _contents(self, folder: FolderRow) -> list[_Child]:
        children: list[_Child] = []
        for subfolder in self._subfolders.get(folder.pk, ()):
            inside = self._contents(subfolder)
            if self._settings.dlna_flat_folders and not subfolder.is_playlist:
                children += inside
            elif inside:
                children.append(self._container(subfolder, inside))
        children += self._files.by_folder.get(folder.pk, ())
        children += self._lines.get(folder.pk, ())
        return children

    def _container(self, folder: FolderRow, children: list[_Child]) -> DidlEntry:
        art_path = self._files.folder_art.get(folder.pk)
        return self._packer.container(
            f"{addresses.FOLDER}{folder.pk}",
            legible(folder.name),
            objects.PLAYLIST if folder.is_playlist else objects.FOLDER,
            self._ordered(children),
            Details(art_path=art_path) if art_path else NO_DETAILS,
        )

    def _entry(self, child: _Child) -> DidlEntry:
        return self._files[child] if isinstance(child, int) else child

    def _ordered(self, children: list[_Child]) -> Iterator[DidlEntry]:
        if self._settings.dlna_sort_by_title:
            children.sort(key=lambda child: sort_key(self._entry(child).title))
        children.sort(key=lambda child: isinstance(child, int) or child.children is None)
        return map(self._entry, children)

    def _artists(self, view_id: str) -> Iterator[DidlEntry]:
        """Mirror each .../Artist/Album/file at the top, unless it is there already."""
        local = {each.pk for each in self._directories if each.kind == StorageKind.LOCAL}
        least_depth = 2 if self._settings.dlna_flat_folders or len(self._directories) > 1 else 3
        deep = [
            (parents[-2:], file_ids)
            for folder in self._folders
            if folder.directory_id in local
            and len(parents := legible(folder.path).split("/")) >= least_depth
            and (file_ids := self._without_pictures(folder))
        ]
        for artist_id, artist, own in _groups(view_id, [(up[0], (up[1], ids)) for up, ids in deep]):
            albums = [
                self._packer.container(
                    album_id,
                    album,
                    objects.ALBUM,
                    [mirror(self._files[pk], view_id) for file_ids in parts for pk in file_ids],
                )
                for album_id, album, parts in _groups(artist_id, own)
            ]
            yield self._packer.container(artist_id, artist, objects.ARTIST, albums)

    def _without_pictures(self, folder: FolderRow) -> list[int]:
        picture = objects.ITEM_CLASSES[Medium.IMAGE]
        file_ids = self._files.by_folder.get(folder.pk, ())
        return [pk for pk in file_ids if self._files[pk].upnp_class != picture]


def _groups(parent_id: str, named: list[tuple[str, _T]]) -> list[tuple[str, str, list[_T]]]:
    """Return the id, the name and the members of each group, in the order of their names."""
    groups: dict[str, tuple[str, str, list[_T]]] = {}
    for name, member in named:
        group_id = addresses.named_id(parent_id, name)
        groups.setdefault(group_id, (group_id, name, []))[2].append(member)
    return sorted(groups.values(), key=lambda group: sort_key(group[1]))
