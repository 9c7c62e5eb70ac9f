"""Continue watching: for each thing that a user is in the middle of, what to play next."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from ister.accounts.models import User
from ister.accounts.visibility import visible_libraries
from ister.catalog.kinds import ItemKind, LibraryType
from ister.catalog.listing import IN_PARENT
from ister.catalog.models import Item
from ister.db import bulk
from ister.playback.history import statuses_of
from ister.playback.profiles import changing, find_item
from ister.playback.reading import started_places
from ister.playback.vocabulary import MediaType

REMEMBERED_FOR = timedelta(days=150)
_COLUMNS = ("pk", "kind", "library__type", "parent_id", "parent__parent_id", "visible")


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
    visible: bool
    watched: bool = False
    dismissed: bool = False

    @property
    def media_type(self) -> MediaType:
        if self.library_type == LibraryType.COMIC:
            return MediaType.COMIC
        return MediaType.BOOK if self.kind == ItemKind.CHAPTER else MediaType(self.kind)

    @property
    def whole_id(self) -> int:
        if self.kind == ItemKind.EPISODE:
            return self.grandparent_id or self.item_id
        if self.kind == ItemKind.CHAPTER or self.library_type == LibraryType.COMIC:
            return self.parent_id or self.item_id
        return self.item_id


def continuations(user: User, library_id: int | None = None) -> list[Continuation]:
    """Return the most recent first."""
    latest = [played for played in _latest_plays(user, library_id) if not played.dismissed]
    books = {played.whole_id for played in latest if played.media_type == MediaType.BOOK}
    places = started_places(user, books)
    successors = _successors(user, [played for played in latest if played.watched])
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
    shown = Item.objects.filter(visible=True)
    present = {pk for (pk,) in bulk.select(shown, "pk", [one.item_id for one in found], "pk")}
    return [one for one in found if one.item_id in present]


def set_hidden(user: User, kind: ItemKind, item_id: object, *, hidden: bool) -> None:
    """Hide the entry that this item is part of, until the user plays on. No progress changes."""
    item = Item.objects.filter(pk=find_item(user, kind, item_id).pk)
    whole_id = _Played(*item.values_list(*_COLUMNS).get()).whole_id
    children = Item.objects.filter(parent=whole_id)
    parts = Item.objects.filter(Q(pk=whole_id) | Q(parent=whole_id) | Q(parent__in=children))
    with changing(user):
        statuses_of(user).filter(item__in=parts).update(dismissed=hidden)


def _latest_plays(user: User, library_id: int | None) -> Iterable[_Played]:
    """An episode counts though its file is gone: people delete what they have watched."""
    libraries = visible_libraries(user).exclude(type=LibraryType.MUSIC)
    if library_id is not None:
        libraries = libraries.filter(pk=library_id)
    rows = statuses_of(user).filter(
        updated_at__gte=timezone.now() - REMEMBERED_FOR, item__library__in=libraries
    )
    latest: dict[int, _Played] = {}
    for row in rows.values_list(*(f"item__{name}" for name in _COLUMNS), "watched", "dismissed"):
        played = _Played(*row)
        latest.setdefault(played.whole_id, played)
    return latest.values()


def _successors(user: User, finished: list[_Played]) -> dict[int, int]:
    """Return the next unwatched episode or volume, by the id of its show or series."""
    seen = Exists(statuses_of(user).filter(item=OuterRef("pk"), watched=True))
    ordered = Item.objects.annotate(seen=seen).order_by(*IN_PARENT)
    parts: dict[int, list[tuple[int, bool]]] = defaultdict(list)
    for media_type, whole in ((MediaType.EPISODE, "parent__parent"), (MediaType.COMIC, "parent")):
        wholes = [played.whole_id for played in finished if played.media_type == media_type]
        for whole_id, pk, visible, is_seen in bulk.select(
            ordered, whole, wholes, whole, "pk", "visible", "seen"
        ):
            parts[whole_id].append((pk, visible and not is_seen))
    successors = {}
    for played in finished:
        passed = False
        for pk, is_open in parts.get(played.whole_id, ()):
            if passed and is_open:
                successors[played.whole_id] = pk
                break
            passed = passed or pk == played.item_id
    return successors
