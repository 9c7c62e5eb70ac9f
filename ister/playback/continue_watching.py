"""Continue watching: for each thing that a user is in the middle of, what to play next."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_libraries
from ister.catalog.kinds import ItemKind, LibraryType
from ister.catalog.models import Item
from ister.catalog.queries.items import get_item
from ister.catalog.queries.parts import BY_NUMBER, parts_of, playable_ids
from ister.catalog.queries.scope import Scope
from ister.db import bulk
from ister.playback.history import statuses_of
from ister.playback.profiles import changing
from ister.playback.reading import started_places
from ister.playback.vocabulary import MediaType

REMEMBERED_FOR = timedelta(days=150)
_COLUMNS = ("pk", "kind", "library__type", "parent_id", "parent__parent_id", "season")


@dataclass(frozen=True, slots=True)
class Continuation:
    id: int  # Of the show, film, book, series, podcast episode or game that it stands for.
    media_type: MediaType
    item_id: int
    chapter_id: int | None = None


class _Played(NamedTuple):
    item_id: int
    kind: str
    library_type: str
    parent_id: int | None
    grandparent_id: int | None
    season: int | None
    watched: bool = False
    dismissed: bool = False

    @property
    def media_type(self) -> MediaType:
        if self.library_type == LibraryType.COMIC:
            return MediaType.COMIC
        return MediaType.BOOK if self.kind == ItemKind.CHAPTER else MediaType(self.kind)

    @property
    def is_special(self) -> bool:
        return self.kind == ItemKind.EPISODE and self.season == 0

    @property
    def whole_id(self) -> int:
        if self.kind == ItemKind.EPISODE:
            return self.grandparent_id or self.item_id
        if self.kind == ItemKind.CHAPTER or self.library_type == LibraryType.COMIC:
            return self.parent_id or self.item_id
        return self.item_id


def continuations(user: User, library_id: int | None = None) -> list[Continuation]:
    """Return what the user is in the middle of, the most recent first."""
    libraries = visible_libraries(user).exclude(type=LibraryType.MUSIC)
    if library_id is not None:
        libraries = libraries.filter(pk=library_id)
    scope = scope_of(user, list(libraries))
    recent = Q(updated_at__gte=timezone.now() - REMEMBERED_FOR) & scope.covers_item("item__")
    return _continued(user, scope, [one for one in _latest(user, recent) if not one.dismissed])


def start_of(
    user: User, scope: Scope, whole: Item, item_ids: Sequence[int] | None = None
) -> int | None:
    """Return the id of the part at which anything that plays in parts starts or goes on.

    An album always starts over. Give `item_ids` if you have its `playable_ids` already.
    """
    if whole.kind == ItemKind.SERIES:
        book = volume_to_go_on(user, scope, whole)
        return start_of(user, scope, book) if book else None
    if item_ids is None:
        item_ids = playable_ids(scope, [whole.pk], whole.kind)[whole.pk]
    if whole.kind in (ItemKind.SHOW, ItemKind.SEASON, ItemKind.BOOK):
        for begun in _continued(user, scope, _latest(user, Q(item__in=_family(whole.pk)))):
            if (item_id := begun.chapter_id or begun.item_id) in item_ids:
                return item_id
    if whole.kind in (ItemKind.ALBUM, ItemKind.BOOK):
        return item_ids[0] if item_ids else None
    return start_in(user, item_ids)


def start_in(user: User, item_ids: Sequence[int]) -> int | None:
    """Return the item that was played last and left midway, or else the first unwatched one."""
    plays = list(
        statuses_of(user).filter(item__among=list(item_ids)).values_list("item", "watched")
    )
    if plays and not plays[0][1]:
        return plays[0][0]
    watched = {pk for pk, is_watched in plays if is_watched}
    return next((pk for pk in item_ids if pk not in watched), item_ids[0] if item_ids else None)


def volume_to_go_on(user: User, scope: Scope, series: Item) -> Item | None:
    """Return the book that the user was in last or, once that is finished, the next open one."""
    books = list(parts_of(scope, series.pk, series.kind))
    places = started_places(user, [book.pk for book in books])
    begun = {pk: progress for pk, place in places.items() if (progress := place.progress)}
    dates = [(begun[book.pk].updated_at, n) for n, book in enumerate(books) if book.pk in begun]
    last = max(dates)[1] if dates else 0
    unfinished = (
        book
        for book in books[last:] + books[:last]
        if book.pk not in begun or not begun[book.pk].finished
    )
    return next(unfinished, books[0] if books else None)


def set_hidden(user: User, kind: ItemKind, item_id: object, *, hidden: bool) -> None:
    """Hide the entry that this item is part of, until the user plays on. No progress changes."""
    item = Item.objects.filter(pk=get_item(scope_of(user), item_id, kind).pk)
    whole_id = _Played(*item.values_list(*_COLUMNS).get()).whole_id
    with changing(user):
        statuses_of(user).filter(item__in=_family(whole_id)).update(dismissed=hidden)


def _continued(user: User, scope: Scope, latest: list[_Played]) -> list[Continuation]:
    latest = _past_specials(user, latest)
    books = {played.whole_id for played in latest if played.media_type == MediaType.BOOK}
    places = started_places(user, books)
    successors = _successors(user, scope, [played for played in latest if played.watched])
    found = []
    for played in latest:
        whole_id, chapter_id = played.whole_id, None
        if played.media_type == MediaType.BOOK:
            place = places.get(whole_id)
            if place is None or (progress := place.progress) is None or progress.finished:
                continue
            chapter = place.resume_chapter
            item_id, chapter_id = whole_id, chapter.id if chapter else None
        else:
            item_id = successors.get(whole_id, 0) if played.watched else played.item_id
        found.append(Continuation(whole_id, played.media_type, item_id, chapter_id))
    shown = scope.items()
    present = {pk for (pk,) in bulk.select(shown, "pk", [one.item_id for one in found], "pk")}
    return [one for one in found if one.item_id in present]


def _family(whole_id: int) -> QuerySet[Item]:
    children = Item.objects.filter(parent=whole_id)
    return Item.objects.filter(Q(pk=whole_id) | Q(parent=whole_id) | Q(parent__in=children))


def _latest(user: User, wanted: Q) -> list[_Played]:
    """Return the last play of each show, book and so on.

    An episode counts though its file is gone: people delete what they have watched.
    """
    rows = statuses_of(user).filter(wanted)
    latest: dict[int, _Played] = {}
    for row in rows.values_list(*(f"item__{name}" for name in _COLUMNS), "watched", "dismissed"):
        played = _Played(*row)
        latest.setdefault(played.whole_id, played)
    return list(latest.values())


def _past_specials(user: User, latest: list[_Played]) -> list[_Played]:
    """Replace each finished special by its show's last regular play, however long ago that was."""
    show_ids = [played.whole_id for played in latest if played.is_special and played.watched]
    if not show_ids:
        return latest
    regular = _latest(user, Q(item__parent__parent__among=show_ids) & ~Q(item__season=0))
    by_show = {played.whole_id: played for played in regular}
    return [by_show.get(played.whole_id, played) for played in latest]


def _successors(user: User, scope: Scope, finished: list[_Played]) -> dict[int, int]:
    """Return the next unwatched episode or volume, by the id of its show or series."""
    seen = Exists(statuses_of(user).filter(item=OuterRef("pk"), watched=True))
    ordered = Item.objects.filter(scope.covers_item()).annotate(seen=seen).order_by(*BY_NUMBER)
    parts: dict[int, list[tuple[int, bool, bool]]] = defaultdict(list)
    for media_type, whole in ((MediaType.EPISODE, "parent__parent"), (MediaType.COMIC, "parent")):
        wholes = [played.whole_id for played in finished if played.media_type == media_type]
        for whole_id, pk, season, visible, is_seen in bulk.select(
            ordered, whole, wholes, whole, "pk", "season", "visible", "seen"
        ):
            parts[whole_id].append((pk, season == 0, visible and not is_seen))
    successors = {}
    for played in finished:
        place = {pk: index for index, (pk, _, _) in enumerate(parts[played.whole_id])}
        later = parts[played.whole_id][place.get(played.item_id, len(place)) + 1 :]
        # Specials sort first, so only someone who has watched nothing else has any ahead.
        if open_parts := [(is_special, pk) for pk, is_special, is_open in later if is_open]:
            successors[played.whole_id] = min(open_parts, key=lambda part: part[0])[1]
    return successors
