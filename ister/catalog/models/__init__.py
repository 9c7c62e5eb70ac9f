"""Files are what is on disk; items are what people watch. User state hangs on items."""

from ister.catalog.models.absences import FormerFile, Loan
from ister.catalog.models.files import File, Folder, GameTree, Line, Stream
from ister.catalog.models.items import (
    Alias,
    Credit,
    ExternalId,
    Genre,
    Image,
    Item,
    ItemFile,
    Metadata,
    Pin,
    Segment,
)
from ister.catalog.models.libraries import (
    ChangeRecord,
    Directory,
    Library,
    LibraryGrant,
    Node,
    SharedValue,
)
from ister.catalog.models.queues import PlayQueue, QueueBacklog, QueueEntry
from ister.catalog.models.user_state import (
    Favourite,
    ItemPreference,
    LibrarySorting,
    Playlist,
    PlaylistEntry,
    Profile,
    Rating,
    SavedView,
    WatchStatus,
)
