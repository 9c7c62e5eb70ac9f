"""What a new queue will play: the ids of its source's items, in order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ister.accounts.models import User
from ister.accounts.visibility import visible_library
from ister.catalog.kinds import (
    LIBRARIES,
    PLAYABLE_KINDS,
    ItemKind,
    LibraryType,
    Sorting,
    SortingOrder,
)
from ister.catalog.models import Item, Playlist
from ister.catalog.models.queues import SourceType
from ister.catalog.queries.filters import PLAYABLE_FILTERS, parse_filter
from ister.catalog.queries.items import find_item, get_item, parse_id
from ister.catalog.queries.paging import ids_of
from ister.catalog.queries.parts import playable_ids
from ister.catalog.queries.scope import Scope
from ister.errors import IsterError, NotFoundError
from ister.playback.continue_watching import start_in, start_of
from ister.playback.playlists import find_playlist, shown_entries
from ister.playback.preferences import episode_orders
from ister.playback.rankings import ranked_tracks
from ister.playback.saved_views import find_view
from ister.playback.selections import Selection
from ister.playback.vocabulary import RankKind


@dataclass(frozen=True, slots=True)
class QueueRequest:
    source_type: SourceType
    source_id: object = None
    start_id: object = None
    shuffle: bool = False
    rank_kind: RankKind | None = None
    filter: Mapping[str, Any] | None = None
    filter_kind: str | None = None
    library_id: object = None
    sorting: Sorting | None = None
    sorting_order: SortingOrder | None = None


class QueueContents(NamedTuple):
    item_ids: Sequence[int]
    start_id: int | None


def queue_request(item: Item) -> QueueRequest:
    """Return the queue in which an item plays: that of its show, album, book or podcast."""
    whole = item.parent.parent if item.kind == ItemKind.EPISODE and item.parent else item.parent
    if whole is None:
        return QueueRequest(SourceType.MOVIE, item.pk)
    return QueueRequest(SourceType(whole.kind), whole.pk, item.pk)


def source_of(user: User, scope: Scope, request: QueueRequest) -> QueueContents:
    start_id = None if request.start_id is None else parse_id(request.start_id)
    source_id = request.source_id
    if source_id is None and request.source_type != SourceType.FILTER:
        raise IsterError("Give the sourceId of what to play.")
    match SourceType(request.source_type):
        case SourceType.MOVIE:
            return QueueContents([get_item(scope, source_id, ItemKind.MOVIE).pk], None)
        case SourceType.SHOW | SourceType.ALBUM | SourceType.BOOK:
            whole = get_item(scope, source_id, ItemKind(request.source_type))
            if whole.kind == ItemKind.BOOK:
                _refuse_to_shuffle_books(request)
            item_ids = playable_ids(scope, [whole.pk], whole.kind)[whole.pk]
            if start_id is None and not request.shuffle:
                start_id = start_of(user, scope, whole, item_ids)
            return QueueContents(item_ids, start_id)
        case SourceType.PODCAST:
            return _going_on(user, _podcast(user, scope, source_id), request, start_id)
        case SourceType.LIBRARY:
            return QueueContents(_library(user, scope, request), start_id)
        case SourceType.ARTIST:
            return QueueContents(_artist(user, scope, request), start_id)
        case SourceType.FILTER:
            return QueueContents(_filtered(user, request).ids(user, scope), start_id)
        case SourceType.PLAYLIST:
            return _playlist(user, scope, find_playlist(user, source_id), request, start_id)


def _podcast(user: User, scope: Scope, podcast_id: object) -> list[int]:
    podcast = get_item(scope, podcast_id, ItemKind.PODCAST)
    newest_first = episode_orders(user, [podcast.pk])[podcast.pk] == SortingOrder.DESCENDING
    item_ids = playable_ids(scope, [podcast.pk], podcast.kind)[podcast.pk]
    return item_ids if newest_first else item_ids[::-1]


def _library(user: User, scope: Scope, request: QueueRequest) -> Sequence[int]:
    library = visible_library(user, request.source_id)
    kind = LIBRARIES[library.type].playlist_kind
    if kind not in PLAYABLE_KINDS:
        raise IsterError(f"A {library.type} library cannot be played as a whole.")
    if not request.shuffle:
        raise IsterError("A whole library plays only with shuffle.")
    unsorted = scope.items().filter(kind=kind, library=library)
    return ids_of(unsorted, scope.only(library.pk))


def _artist(user: User, scope: Scope, request: QueueRequest) -> list[int]:
    artist = find_item(scope, request.source_id, ItemKind.PERSON)
    if artist is None:
        raise NotFoundError("No such artist.")
    if request.rank_kind is None:
        raise IsterError("Give the rankKind of the artist's tracks to play.")
    return ranked_tracks(user, scope, request.rank_kind, [artist.pk])[artist.pk]


def _filtered(user: User, request: QueueRequest) -> Selection:
    if (request.source_id is None) == (request.filter is None):
        raise IsterError("Give either the sourceId of a saved view, or a filter.")
    if request.filter is None:
        selection = Selection.stored_in(find_view(user, request.source_id))
    elif request.filter_kind is None:
        raise IsterError("A filter needs the kind of item that it is for.")
    else:
        kind, library_id = ItemKind(request.filter_kind), request.library_id
        selection = Selection(
            kind,
            parse_filter(request.filter, kind),
            None if library_id is None else visible_library(user, library_id).pk,
            request.sorting,
            request.sorting_order,
        )
    if selection.kind.value not in PLAYABLE_FILTERS:
        raise IsterError("Only a filter of tracks, films or episodes can be played.")
    return selection


def _playlist(
    user: User, scope: Scope, playlist: Playlist, request: QueueRequest, start_id: int | None
) -> QueueContents:
    if playlist.filter is not None:
        return QueueContents(Selection.stored_in(playlist).ids(user, scope), start_id)
    item_ids = list(
        shown_entries(scope).filter(playlist=playlist).values_list("item_id", flat=True)
    )
    if playlist.library.type == LibraryType.MUSIC:
        return QueueContents(item_ids, start_id)
    if playlist.library.type != LibraryType.BOOK:
        return _going_on(user, item_ids, request, start_id)
    _refuse_to_shuffle_books(request)
    chapters = playable_ids(scope, item_ids, ItemKind.BOOK)
    if start_id in chapters:
        start_id = start_of(user, scope, get_item(scope, start_id), chapters[start_id])
    chapter_ids = [pk for book_id in item_ids for pk in chapters.get(book_id, ())]
    return _going_on(user, chapter_ids, request, start_id)


def _going_on(
    user: User, item_ids: list[int], request: QueueRequest, start_id: int | None
) -> QueueContents:
    if start_id is None and not request.shuffle:
        start_id = start_in(user, item_ids)
    return QueueContents(item_ids, start_id)


def _refuse_to_shuffle_books(request: QueueRequest) -> None:
    if request.shuffle:
        raise IsterError("A book's chapters cannot be shuffled.")
