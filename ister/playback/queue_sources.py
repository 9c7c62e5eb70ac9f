"""What a new queue will play: the ids of its source's items, in order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import QuerySet

from ister.accounts.models import User
from ister.accounts.related_visibility import visible_people
from ister.accounts.visibility import parse_id, visible_items
from ister.catalog.kinds import ItemKind, LibraryType
from ister.catalog.listing import IN_PARENT, Sorting, SortingOrder, ids_of, version_of
from ister.catalog.models import Item, Playlist
from ister.catalog.models.queues import SourceType
from ister.db import bulk
from ister.errors import IsterError, NotFoundError
from ister.playback.filters import PLAYABLE_KINDS, parse_filter
from ister.playback.playlists import find_playlist, shown_entries
from ister.playback.preferences import episode_orders
from ister.playback.profiles import find_item, find_library
from ister.playback.rankings import ranked_tracks
from ister.playback.saved_views import find_view
from ister.playback.selections import Selection
from ister.playback.vocabulary import LISTED_KINDS, STREAMED_KINDS, RankKind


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


class Source(NamedTuple):
    item_ids: Sequence[int]
    start_id: int | None


def source_of(user: User, request: QueueRequest) -> Source:
    start_id = None if request.start_id is None else parse_id(request.start_id)
    source_id = request.source_id
    if source_id is None and request.source_type != SourceType.FILTER:
        raise IsterError("Give the sourceId of what to play.")
    match SourceType(request.source_type):
        case SourceType.MOVIE:
            return Source([find_item(user, ItemKind.MOVIE, source_id).pk], None)
        case SourceType.SHOW:
            show = find_item(user, ItemKind.SHOW, source_id)
            return Source(_in_order(visible_items(user).filter(parent__parent=show)), start_id)
        case SourceType.ALBUM:
            return Source(parts_of(user, ItemKind.ALBUM, source_id), start_id)
        case SourceType.BOOK:
            _refuse_to_shuffle_books(request)
            return Source(parts_of(user, ItemKind.BOOK, source_id), start_id)
        case SourceType.PODCAST:
            return Source(_podcast(user, source_id), start_id)
        case SourceType.LIBRARY:
            return Source(_library(user, request), start_id)
        case SourceType.ARTIST:
            return Source(_artist(user, request), start_id)
        case SourceType.FILTER:
            return Source(_filtered(user, request).ids(user), start_id)
        case SourceType.PLAYLIST:
            return _playlist(user, find_playlist(user, source_id), request, start_id)


def parts_of(user: User, kind: ItemKind, item_id: object) -> list[int]:
    return _in_order(visible_items(user).filter(parent=find_item(user, kind, item_id)))


def _in_order(items: QuerySet[Item]) -> list[int]:
    return list(items.order_by(*IN_PARENT).values_list("pk", flat=True))


def _podcast(user: User, podcast_id: object) -> list[int]:
    podcast = find_item(user, ItemKind.PODCAST, podcast_id)
    newest_first = episode_orders(user, [podcast.pk])[podcast.pk] == SortingOrder.DESCENDING
    episodes = visible_items(user).filter(parent=podcast)
    ordered = episodes.order_by("-added_at" if newest_first else "added_at", "pk")
    return list(ordered.values_list("pk", flat=True))


def _library(user: User, request: QueueRequest) -> Sequence[int]:
    library = find_library(user, request.source_id)
    kind = LISTED_KINDS.get(library.type)
    if kind is None or kind not in STREAMED_KINDS:
        raise IsterError(f"A {library.type} library cannot be played as a whole.")
    if not request.shuffle:
        raise IsterError("A whole library plays only with shuffle.")
    unsorted = visible_items(user).filter(kind=kind, library=library)
    return ids_of(unsorted, version_of([library]))


def _artist(user: User, request: QueueRequest) -> list[int]:
    artist = visible_people(user).filter(pk=parse_id(request.source_id)).first()
    if artist is None:
        raise NotFoundError("No such artist.")
    if request.rank_kind is None:
        raise IsterError("Give the rankKind of the artist's tracks to play.")
    return ranked_tracks(user, request.rank_kind, [artist.pk])[artist.pk]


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
            None if library_id is None else find_library(user, library_id).pk,
            request.sorting,
            request.sorting_order,
        )
    if selection.kind.value not in PLAYABLE_KINDS:
        raise IsterError("Only a filter of tracks, films or episodes can be played.")
    return selection


def _playlist(
    user: User, playlist: Playlist, request: QueueRequest, start_id: int | None
) -> Source:
    if playlist.filter is not None:
        return Source(Selection.stored_in(playlist).ids(user), start_id)
    item_ids = list(shown_entries().filter(playlist=playlist).values_list("item_id", flat=True))
    if playlist.library.type != LibraryType.BOOK:
        return Source(item_ids, start_id)
    _refuse_to_shuffle_books(request)
    chapters: dict[int | None, list[int]] = {}
    ordered = visible_items(user).order_by(*IN_PARENT)
    for book_id, pk in bulk.select(ordered, "parent", item_ids, "parent_id", "pk"):
        chapters.setdefault(book_id, []).append(pk)
    start_id = chapters[start_id][0] if start_id in chapters else start_id
    return Source([pk for book_id in item_ids for pk in chapters.get(book_id, ())], start_id)


def _refuse_to_shuffle_books(request: QueueRequest) -> None:
    if request.shuffle:
        raise IsterError("A book's chapters cannot be shuffled.")
