"""A user's place in a book, whether they read it or listen to it."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from django.db.models import Q
from django.utils import timezone

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.kinds import ItemKind
from ister.catalog.models import File, Item, WatchStatus
from ister.catalog.queries.items import get_item, parse_id
from ister.catalog.queries.parts import BY_NUMBER, parts_of
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import Stretch, files_of, stretches_of
from ister.db import bulk
from ister.db.instances import instances
from ister.errors import IsterError, NotFoundError
from ister.playback.history import statuses_of, store
from ister.playback.media import stretch_in
from ister.playback.preferences import item_preferences
from ister.playback.profiles import changing

FINISHED_AT = 0.97
MAX_LOCATION_LENGTH = 4096
# How the Ister player writes a place in a comic or a PDF. The page counts from 0.
_PAGE_LOCATION = "ister-comic:v1;page={};pct={:.6f}"
_PAGE = re.compile(r"ister-comic:v1;(?:.*;)?page=([0-9]{1,9})(?:;|$)")


class MovedOnError(IsterError):
    """Another reader has stored a place that the caller has not seen."""

    http_status = 409


class Mode(StrEnum):
    READING = "reading"
    LISTENING = "listening"


@dataclass(frozen=True, slots=True)
class ChapterPlace:
    id: int
    number: int
    stretch: Stretch
    status: WatchStatus | None

    @property
    def watched(self) -> bool:
        return self.status is not None and self.status.watched

    @property
    def offset_ms(self) -> int:
        return _within(self.stretch, self.status.progress_ms if self.status else 0)


@dataclass(frozen=True, slots=True)
class Progress:
    mode: Mode
    progress: float
    finished: bool
    updated_at: datetime
    duration_ms: int | None = None
    position_ms: int | None = None


@dataclass(frozen=True, slots=True)
class Place:
    reading: WatchStatus | None
    chapters: Sequence[ChapterPlace]

    @property
    def resume_chapter(self) -> ChapterPlace | None:
        """The chapter last played or, once that is finished, the next one."""
        if (last := self._last_played()) is None:
            return None
        chapter, *later = self.chapters[last[1] :]
        if not chapter.watched:
            return chapter
        # Someone who went back listens on from there. A chapter marked by hand names no file.
        was_heard = chapter.status is not None and chapter.status.file_id is not None
        return next((each for each in later if was_heard or not each.watched), None)

    @property
    def progress(self) -> Progress | None:
        """The progress of reading or of listening, whichever the user did last."""
        last, reading = self._last_played(), self.reading
        if reading and (last is None or reading.updated_at >= last[0]):
            fraction = reading.reading_progress or 0
            return Progress(Mode.READING, fraction, reading.watched, reading.updated_at)
        if last is None:
            return None
        lengths = [chapter.stretch.length_ms for chapter in self.chapters]
        total_ms = sum(lengths)
        if (resume := self.resume_chapter) is None:
            return Progress(Mode.LISTENING, 1.0, True, last[0], total_ms, total_ms)
        position_ms = sum(lengths[: self.chapters.index(resume)])
        position_ms += 0 if resume.watched else resume.offset_ms
        fraction = min(position_ms / total_ms, 1) if total_ms else 0
        return Progress(Mode.LISTENING, fraction, False, last[0], total_ms, position_ms)

    @property
    def fraction(self) -> float:
        return progress.progress if (progress := self.progress) else 0

    def location_in(self, file: File) -> str | None:
        """Return the stored location, unless it is in another file or the user listened since."""
        reading, progress = self.reading, self.progress
        if reading is None or progress is None or progress.mode != Mode.READING:
            return None
        return reading.reading_location if reading.file_id in (None, file.pk) else None

    def page_in(self, file: File) -> int | None:
        """Return the page of a comic or a PDF where the user is, from 0; None before the start."""
        count = file.facts.page_count or 1
        if stated := _PAGE.match(self.location_in(file) or ""):
            return min(int(stated[1]), count - 1)
        # A fraction includes the page that is open, and may have been rounded up.
        return max(math.ceil(self.fraction * count - 0.01) - 1, 0) if self.fraction else None

    def _last_played(self) -> tuple[datetime, int] | None:
        played = [(c.status.updated_at, index) for index, c in enumerate(self.chapters) if c.status]
        return max(played, default=None)


def place_in(user: User, book: Item) -> Place:
    return _places(_statuses(user, [book.pk]), [book.pk])[book.pk]


def started_places(user: User, book_ids: Iterable[int]) -> dict[int, Place]:
    """Return the place in each of these visible books that the user has begun."""
    wanted = list(book_ids)
    if not (statuses := _statuses(user, wanted) if wanted else {}):
        return {}
    items = bulk.select(Item.objects.all(), "pk", statuses, "pk", "kind", "parent_id")
    return _places(statuses, {pk if kind == ItemKind.BOOK else up for pk, kind, up in items})


def record_reading(
    user: User,
    book_id: object,
    location: str,
    progress: float,
    *,
    file_id: object = None,
    chapter_id: object = None,
    chapter_offset_ms: int | None = None,
    replaces: Collection[str] | None = None,
) -> WatchStatus:
    """Store the place in the text and, if a chapter is given, move the audiobook there too.

    A reader that may be out of date names the locations that it knows of as `replaces`. If any
    other is stored, that stays, and MovedOnError is raised.
    """
    scope = scope_of(user)
    book = get_item(scope, book_id, ItemKind.BOOK)
    # A reader that rounds may pass the end by a little; a percentage is a mistake.
    if not -0.01 <= progress <= 1.01:
        raise IsterError("progress must be from 0 to 1.")
    if len(location) > MAX_LOCATION_LENGTH or "\0" in location:
        raise IsterError(f"location must be text of up to {MAX_LOCATION_LENGTH} characters.")
    file = None
    if file_id is not None:
        files = files_of(scope, [book.pk])[book.pk]
        file = next((each for each in files if each.pk == parse_id(file_id)), None)
        if file is None:
            raise NotFoundError("The book has no such file.")
    with changing(user):
        now, rows = timezone.now(), statuses_of(user).filter(item=book)
        if replaces is not None:
            stored = rows.values_list("reading_location", flat=True).first()
            if stored and stored not in (location, *replaces):
                raise MovedOnError("You have read on somewhere else.")
        if chapter_id is not None:
            _move_listening(user, book, parse_id(chapter_id), chapter_offset_ms or 0, now)
        return store(
            user,
            book.pk,
            rows,
            reading_location=location,
            reading_progress=min(max(progress, 0.0), 1.0),
            watched=progress >= FINISHED_AT,
            file=file,
            updated_at=now,
        )


def record_fetched_page(user: User, book: Item, file: File, index: int) -> None:
    """Move the place on to a page that an app fetched, for apps that report nothing else.

    The place never moves back, and the first page does not count: apps fetch it as a cover.
    """
    with changing(user):
        place = place_in(user, book)
        is_finished = place.progress is not None and place.progress.progress >= 1
        if index > (place.page_in(file) or 0) and not is_finished:
            fraction = (index + 1) / (file.facts.page_count or 1)
            location = _PAGE_LOCATION.format(index, fraction)
            record_reading(user, book.pk, location, fraction, file_id=file.pk)


def directions_of(user: User, series: Collection[Item]) -> dict[int, str]:
    """Return "rtl" or "ltr" for each series: the user's choice, or else what its files say."""
    own = {one.pk: "rtl" if (one.details or {}).get("right_to_left") else "ltr" for one in series}
    return own | item_preferences(user, own)


def next_volume(scope: Scope, book: Item) -> Item | None:
    if book.parent_id is None:
        return None
    volumes = parts_of(scope, book.parent_id, ItemKind.SERIES)
    ids = list(volumes.values_list("pk", flat=True))
    later = ids[ids.index(book.pk) + 1 :] if book.pk in ids else []
    return volumes.filter(pk=later[0]).first() if later else None


def _move_listening(user: User, book: Item, chapter_id: int, offset_ms: int, now: datetime) -> None:
    """Complete the chapters before this one, and reset those after it."""
    chapters = place_in(user, book).chapters
    index = next((i for i, chapter in enumerate(chapters) if chapter.id == chapter_id), None)
    if index is None:
        raise NotFoundError("The book has no such chapter.")
    if not 0 <= offset_ms < 2**31:
        raise IsterError("positionInMilliseconds must be a time within the chapter.")
    rows = statuses_of(user)
    passed = [chapter for chapter in chapters[:index] if not chapter.watched]
    rows.filter(item__among=[chapter.id for chapter in passed]).delete()
    # They all get the same time. On a tie, the furthest chapter counts as played last.
    alike = {"user_id": user.pk, "watched": True, "created_at": now, "updated_at": now}
    ends = [(chapter.id, chapter.stretch.length_ms) for chapter in passed]
    bulk.insert(WatchStatus, ("item_id", "progress_ms"), ends, **alike)
    later = [chapter.id for chapter in chapters[index + 1 :]]
    rows.filter(item__among=later).update(watched=False, progress_ms=0)
    stretch = chapters[index].stretch
    store(
        user,
        chapter_id,
        rows.filter(item=chapter_id),
        progress_ms=_within(stretch, offset_ms),
        watched=0 < stretch.length_ms <= offset_ms,
        updated_at=now,
    )


def _within(stretch: Stretch, offset_ms: int) -> int:
    return max(min(offset_ms, stretch.length_ms or offset_ms), 0)


def _statuses(user: User, book_ids: list[int]) -> dict[int, WatchStatus]:
    """Return the newest row of each of the books and their chapters, by item."""
    items = Item.objects.filter(Q(pk__among=book_ids) | Q(parent__among=book_ids))
    rows = instances(statuses_of(user).filter(item__in=items))
    return {status.item_id: status for status in reversed(rows)}


def _places(statuses: dict[int, WatchStatus], book_ids: Iterable[int]) -> dict[int, Place]:
    visible = Item.objects.filter(visible=True).order_by(*BY_NUMBER)
    rows = bulk.select(visible, "parent", book_ids, "parent_id", "pk", "number")
    stretches = stretches_of(None, [pk for _, pk, _ in rows])
    chapters = defaultdict(list)
    for book_id, pk, number in rows:
        status = statuses.get(pk)
        stretch = stretch_in(stretches[pk], status.file_id if status else None)
        chapters[book_id].append(ChapterPlace(pk, int(number or 0), stretch, status))
    return {book_id: Place(statuses.get(book_id), chapters[book_id]) for book_id in book_ids}
