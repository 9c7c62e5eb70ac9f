"""Browsing by folders. Artists and albums open as folders too, as the older lists name them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.utils import timezone

from ister.catalog.kinds import ItemKind
from ister.catalog.models import Folder
from ister.catalog.queries import music_lists
from ister.catalog.queries.items import get_item, items_by_id
from ister.catalog.queries.parts import playable_ids
from ister.catalog.queries.people import people_by_id
from ister.errors import NotFoundError
from ister.storage.names import legible
from ister.subsonic import entries
from ister.subsonic.calls import Call, Fields, endpoint
from ister.subsonic.entries import Entries
from ister.subsonic.ids import FOLDER_PREFIX, folder_id, folder_named
from ister.subsonic.replies import fields


@endpoint("getMusicFolders")
def get_music_folders(call: Call) -> Fields:
    folders = [{"id": library.pk, "name": library.name} for library in call.music_libraries]
    return {"musicFolders": {"musicFolder": folders}}


@endpoint("getIndexes")
def get_indexes(call: Call) -> Fields:
    """List what lies at the top of each directory. It is always sent: stars change it too."""
    roots = call.music.folders().filter(parent=None, is_playlist=False)
    root_ids = list(roots.values_list("pk", flat=True))
    folders = _folders_in(call, root_ids)
    marks = _marks(call, folders)
    index = indexed(
        (one.sort_name, {"id": folder_id(one.pk), "name": legible(one.name)} | marks[one.pk])
        for one in folders
    )
    now_ms = int(timezone.now().timestamp() * 1000)
    return {"indexes": index | {"lastModified": now_ms, "child": _songs_in(call, root_ids)}}


@endpoint("getMusicDirectory")
def get_music_directory(call: Call) -> Fields:
    named = call.required("id")
    is_folder = named.startswith(FOLDER_PREFIX)
    directory = _folder(call, folder_named(call, named)) if is_folder else _item(call, named)
    directory.pop("coverArt", None)  # Only its children have one, and strict apps refuse more.
    return {"directory": directory}


def indexed(sorted_entries: Iterable[tuple[str, Fields]]) -> Fields:
    """Group entries by the first letter of their sort names."""
    groups = defaultdict(list)
    for sort_name, entry in sorted_entries:
        groups[sort_name[0].upper() if sort_name[:1].isalpha() else "#"].append(entry)
    index = [{"name": letter, "artist": members} for letter, members in groups.items()]
    return {"ignoredArticles": "", "index": index}


def _folder(call: Call, folder: Folder) -> Fields:
    inner, own_id = _folders_in(call, [folder.pk]), folder_id(folder.pk)
    marks = _marks(call, [folder, *inner])
    children = [
        {"id": folder_id(one.pk), "parent": own_id, "isDir": True, "title": legible(one.name)}
        | marks[one.pk]
        for one in inner
    ]
    return marks[folder.pk] | fields(
        id=own_id,
        parent=folder.parent_id and folder_id(folder.parent_id),
        name=legible(folder.name or folder.directory.name),
        child=children + _songs_in(call, [folder.pk]),
    )


def _item(call: Call, named: str) -> Fields:
    item = get_item(call.scope, named)
    described = Entries(call, [item])
    if item.kind == ItemKind.PERSON:
        children = entries.albums(call, described.album_ids.get(item.pk, []), as_folders=True)
    elif item.kind in (ItemKind.ALBUM, ItemKind.PODCAST):
        children = entries.songs(call, playable_ids(call.scope, [item.pk], item.kind)[item.pk])
    else:
        raise NotFoundError("No such folder.")
    parent = str(item.person_id) if item.person_id else None
    own = fields(id=str(item.pk), parent=parent, name=item.title, child=children)
    return described.marks(item) | own


def _folders_in(call: Call, parent_ids: Sequence[int]) -> list[Folder]:
    folders = call.music.folders().filter(parent__among=parent_ids, is_playlist=False)
    return list(folders.order_by("sort_name", "pk"))


def _songs_in(call: Call, folder_ids: Sequence[int]) -> list[Fields]:
    places = music_lists.tracks_in_folders(call.music, folder_ids)
    songs = entries.songs(call, list(places))
    return [song | {"parent": folder_id(places[int(song["id"])])} for song in songs]


def _marks(call: Call, folders: Sequence[Folder]) -> dict[int, Fields]:
    """Give each folder the picture, star and rating of the album or artist that it holds."""
    held = music_lists.held_by_folders(call.music, [folder.pk for folder in folders])
    items = items_by_id(call.music, held.values()) | people_by_id(call.music, held.values())
    described = Entries(call, list(items.values()))
    marks = {pk: described.marks(items[own]) for pk, own in held.items() if own in items}
    return defaultdict(dict, marks)
