"""Files are what is on disk; items are what people watch. User state hangs on items."""

from ister.catalog.models.files import File, Folder, GameTree, Line, Stream
from ister.catalog.models.items import (
    Credit,
    ExternalId,
    Image,
    Item,
    ItemFile,
    Metadata,
    Segment,
)
from ister.catalog.models.libraries import Directory, Library, LibraryGrant, Node, SharedValue
from ister.catalog.models.user_state import (
    Playlist,
    PlaylistEntry,
    PlayQueue,
    QueueEntry,
    Rating,
    WatchStatus,
)

__all__ = [
    "Credit",
    "Directory",
    "ExternalId",
    "File",
    "Folder",
    "GameTree",
    "Image",
    "Item",
    "ItemFile",
    "Library",
    "LibraryGrant",
    "Line",
    "Metadata",
    "Node",
    "PlayQueue",
    "Playlist",
    "PlaylistEntry",
    "QueueEntry",
    "Rating",
    "Segment",
    "SharedValue",
    "Stream",
    "WatchStatus",
]
