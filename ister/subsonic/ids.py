"""The ids that apps get. An item's is the catalog's own; folders and pictures have a prefix."""

from ister.catalog.models import Folder, Image, Item
from ister.catalog.queries import music_lists
from ister.catalog.queries.items import find_item, get_item, get_row
from ister.catalog.queries.pictures import Artwork, artwork_of, find_image
from ister.errors import NotFoundError
from ister.playback.media import SONG_KINDS
from ister.subsonic.calls import Call

FOLDER_PREFIX = "dir-"
_PICTURE_PREFIX = "im-"


def folder_id(pk: int) -> str:
    return f"{FOLDER_PREFIX}{pk}"


def picture_id(artwork: Artwork) -> str | None:
    """Return an id that an album's songs share, and that changes when the picture does."""
    picture = artwork.picture
    return f"{_PICTURE_PREFIX}{picture.id}-{picture.revision or 0}" if picture else None


def folder_named(call: Call, named: str) -> Folder:
    folders = call.music.folders().filter(is_playlist=False).select_related("directory")
    return get_row(folders, named.removeprefix(FOLDER_PREFIX), "No such folder.")


def item_named(call: Call, named: str) -> Item:
    """Return an item or a person. A folder stands for the one album or artist that it holds."""
    if not named.startswith(FOLDER_PREFIX):
        return get_item(call.scope, named)
    folder = folder_named(call, named)
    if held_id := music_lists.held_by_folders(call.music, [folder.pk]).get(folder.pk):
        return get_item(call.scope, held_id)
    raise NotFoundError("This folder is not that of one album or one artist.")


def song_named(call: Call, named: str) -> Item:
    if (item := find_item(call.scope, named)) and item.kind in SONG_KINDS:
        return item
    raise NotFoundError("No such song.")


def picture_named(call: Call, named: str) -> Image:
    """Return a picture. Some apps ask by the id of its album, song or artist."""
    if named.startswith(_PICTURE_PREFIX):
        return find_image(call.scope, named.removeprefix(_PICTURE_PREFIX).partition("-")[0])
    item = item_named(call, named)
    picture = artwork_of(call.scope, [item])[item.pk].picture
    return find_image(call.scope, picture and picture.id)
