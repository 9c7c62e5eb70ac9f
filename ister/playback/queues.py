"""Play queues: making, growing and editing them."""

import secrets
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from random import Random

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.kinds import PLAYABLE_KINDS, ItemKind
from ister.catalog.models import Item, PlayQueue, QueueBacklog, QueueEntry
from ister.catalog.queries.items import get_item
from ister.catalog.queries.parts import playable_ids
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import present_links
from ister.db import bulk
from ister.errors import IsterError, NotFoundError
from ister.playback import entries
from ister.playback.events import publish
from ister.playback.media import film_parts, resumed_files, stretches_to_play
from ister.playback.podcast_downloads import request_upcoming
from ister.playback.queue_sources import QueueRequest, queue_request, source_of
from ister.playback.sessions.commands import PlaybackCommand, announce
from ister.playback.sessions.sharing import controlled_queue
from ister.playback.sessions.vocabulary import NOW_PLAYING_TOPIC, PlaybackCommandType

BATCH_SIZE = 50
BEFORE_START = 30
GROWS_BELOW = 25  # Entries after the current one.
KEPT_FOR = timedelta(days=90)
MAX_JOINED_ENTRIES = 1000  # Then `entry_for_play` goes on in a new queue.
MAX_QUEUES = 200  # Of one user; the least recently used go.


def find_queue(user: User, queue_id: object) -> PlayQueue:
    """Return a queue that the user may read and edit: their own, or one shared with them."""
    queue = controlled_queue(user, queue_id)
    if queue is None:
        raise NotFoundError("No such play queue.")
    return queue


def create_queue(user: User, request: QueueRequest) -> PlayQueue:
    scope = scope_of(user)
    source = source_of(user, scope, request)
    item_ids = array("q", source.item_ids)
    if not item_ids:
        raise IsterError("There is nothing to play there.")
    start, seed = 0, None
    if source.start_id is not None:
        try:
            start = item_ids.index(source.start_id)
        except ValueError:
            raise NotFoundError("The startId is not among what is to be played.") from None
    if request.shuffle:
        first = secrets.randbelow(len(item_ids)) if source.start_id is None else start
        item_ids[0], item_ids[first] = item_ids[first], item_ids[0]
        start, seed = 0, secrets.randbits(63)
    before = min(start, BEFORE_START)
    del item_ids[: start - before]
    with transaction.atomic():
        _forget_old_queues(user)
        queue = PlayQueue.objects.create(
            user=user, source_type=request.source_type, shuffle=request.shuffle
        )
        _draw(queue, scope, item_ids, seed)
        if not queue.source_exhausted:
            QueueBacklog.objects.create(queue=queue, item_ids=_packed(item_ids), seed=seed)
        queue.current = _first_entry(queue, item_ids[:before])
        queue.save()
        request_upcoming(queue)
    return queue


@contextmanager
def locked(queue: PlayQueue) -> Iterator[None]:
    """Lock the queue for a change. Afterwards it grows if it should, and is saved."""
    with transaction.atomic():
        if not PlayQueue.objects.filter(pk=queue.pk).update(used_at=timezone.now()):
            raise NotFoundError("No such play queue.")
        queue.refresh_from_db()
        yield
        _grow(queue)
        queue.save()
        publish(NOW_PLAYING_TOPIC)


@contextmanager
def editing(queue: PlayQueue) -> Iterator[None]:
    """Lock the queue to change its entries, and tell its players afterwards."""
    with locked(queue):
        yield
        request_upcoming(queue)
        announce(PlaybackCommand(queue.pk, PlaybackCommandType.QUEUE_CHANGED))


def add_item(
    user: User, queue: PlayQueue, kind: ItemKind, item_id: object, after_id: object = None
) -> None:
    if kind not in PLAYABLE_KINDS:
        raise IsterError(f"A {kind} is not played in a queue.")
    item = get_item(scope_of(user), item_id, kind)
    with editing(queue):
        for _, part in _in_parts(queue, [item.pk]):
            position = entries.new_position(queue.entries.all(), after_id)
            after_id = queue.entries.create(item=item, part=part, position=position).pk
            queue.current_id = queue.current_id or after_id


def entry_for_play(
    user: User, item: Item, queue_id: int, entry_id: int
) -> tuple[PlayQueue, int | None]:
    """Return the queue and the entry of a play. A new play follows the one before it.

    For a player that keeps its own order: a queue for each song would push out other players'.
    """
    queue = PlayQueue.objects.filter(user=user, pk=queue_id).first()
    if queue and queue.entries.filter(pk=entry_id, item=item).exists():
        return queue, entry_id
    if queue is None or queue.current is None or queue.entries.count() > MAX_JOINED_ENTRIES:
        queue = create_queue(user, queue_request(item))
        return queue, queue.current_id
    later = queue.entries.filter(position__gt=queue.current.position).order_by("position")
    if (following := later.first()) is None or following.item_id != item.pk:
        add_item(user, queue, ItemKind(item.kind), item.pk, queue.current_id)
        later = queue.entries.filter(item=item).order_by("-pk")
    return queue, later.values_list("pk", flat=True).first()


def add_album(user: User, queue: PlayQueue, album_id: object) -> None:
    scope = scope_of(user)
    album = get_item(scope, album_id, ItemKind.ALBUM)
    track_ids = playable_ids(scope, [album.pk], album.kind)[album.pk]
    with editing(queue):
        entries.check_room(queue.entries.all(), len(track_ids))
        _append(queue, track_ids)


def move_entry(queue: PlayQueue, entry_id: object, after_id: object) -> None:
    with editing(queue):
        entries.move(queue.entries.all(), entry_id, after_id)


def remove_entry(queue: PlayQueue, entry_id: object) -> None:
    """Remove an entry. If it was current, the next takes over, or else the one before."""
    with editing(queue):
        entry = entries.find_entry(queue.entries.all(), entry_id)
        if entry.pk == queue.current_id:
            others = queue.entries.exclude(pk=entry.pk).order_by("position")
            queue.current = others.filter(position__gt=entry.position).first() or others.last()
            queue.progress_ms, queue.media_file_id = 0, None
        entry.delete()


def shuffled_places(count: int, seed: int) -> Iterator[int]:
    """Yield 0 and then the other places at random. Only those that are read cost any work."""
    chance, moved = Random(seed), dict[int, int]()
    for place in range(count):
        # Of Random's methods, only `random` promises the same numbers in every Python.
        other = place and place + int(chance.random() * (count - place))
        yield moved.get(other, other)
        moved[other] = moved.get(place, place)


def _packed(item_ids: Sequence[int]) -> bytes:
    # PostgreSQL would take most of a second to compress the zeros of 64-bit ids.
    try:
        packed = array("I", item_ids)
    except OverflowError:
        packed = array("q", item_ids)
    return packed.typecode.encode() + packed.tobytes()


def _grow(queue: PlayQueue) -> None:
    if queue.source_exhausted:
        return
    following = queue.entries.all()
    if (current := queue.current) is not None:
        following = following.filter(position__gt=current.position)
    if following[:GROWS_BELOW].count() >= GROWS_BELOW:
        return
    scope = scope_of(queue.user)
    # While the library is closed or offline, every item would be skipped and the queue would end.
    if current and not scope.items().filter(pk=current.item_id).exists():
        return
    backlog = QueueBacklog.objects.get(queue=queue)
    packed = bytes(backlog.item_ids)
    _draw(queue, scope, array(chr(packed[0]), packed[1:]), backlog.seed)
    if queue.source_exhausted:
        backlog.delete()


def _draw(queue: PlayQueue, scope: Scope, item_ids: Sequence[int], seed: int | None) -> None:
    """Append the next batch of what is still visible."""
    count = len(item_ids)
    places = range(count) if seed is None else shuffled_places(count, seed)
    upcoming = (item_ids[place] for place in islice(places, queue.drawn, None))
    batch: list[int] = []
    window = BATCH_SIZE
    while len(batch) < BATCH_SIZE and (candidates := list(islice(upcoming, window))):
        seen = {pk for (pk,) in bulk.select(scope.items(), "pk", candidates, "pk")}
        for pk in candidates:
            if len(batch) < BATCH_SIZE:
                queue.drawn += 1
                batch += [pk] if pk in seen else []
        window *= 2
    queue.source_exhausted = queue.drawn >= count
    _append(queue, batch)


def _first_entry(queue: PlayQueue, before: Sequence[int]) -> QueueEntry | None:
    """Return the entry after these items. A film goes on in the part where it stopped."""
    ordered = queue.entries.order_by("position")
    entry = ordered[len(_in_parts(queue, before)) :].first()
    if entry is None or not entry.part:
        return entry
    film_id = entry.item_id
    file_id = resumed_files(queue.user, [film_id]).get(film_id)
    parts = film_parts(stretches_to_play(None, [film_id], queue.user)[film_id])
    begun = [number for number, part in parts.items() if part.file_id == file_id]
    return ordered.filter(item=film_id, part__in=begun, pk__gte=entry.pk).first() or entry


def _in_parts(queue: PlayQueue, item_ids: Sequence[int]) -> list[tuple[int, int]]:
    """Return the item and the part of each entry that these items take."""
    numbered = present_links(None).filter(part__gt=1, item__kind=ItemKind.MOVIE)
    film_ids = {pk for (pk,) in bulk.select(numbered, "item", item_ids, "item")}
    films = stretches_to_play(None, film_ids, queue.user) if film_ids else {}
    return [(pk, part) for pk in item_ids for part in film_parts(films.get(pk, ())) or [0]]


def _append(queue: PlayQueue, item_ids: Sequence[int]) -> None:
    end = entries.end_position(queue.entries.all())
    rows = [(*entry, end + index) for index, entry in enumerate(_in_parts(queue, item_ids))]
    bulk.insert(QueueEntry, ("item_id", "part", "position"), rows, queue_id=queue.pk)
    if queue.current_id is None:
        queue.current = queue.entries.order_by("position").first()


def _forget_old_queues(user: User) -> None:
    own = PlayQueue.objects.filter(user=user)
    recent = own.order_by("-used_at")[: MAX_QUEUES - 1].values("pk")
    old = own.filter(~Q(pk__in=recent) | Q(used_at__lt=timezone.now() - KEPT_FOR))
    bulk.delete(PlayQueue, list(old.values_list("pk", flat=True)))
