"""What the players in the page tell the server, and ask of it, while they play."""

from datetime import UTC, datetime
from itertools import pairwise

import msgspec
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.urls import path, reverse
from django.utils import timezone

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.kinds import PLAYABLE_KINDS, ItemKind
from ister.catalog.models import Item, PlayQueue, QueueEntry
from ister.catalog.models.queues import PlayState
from ister.catalog.queries.items import get_item, parse_id
from ister.console.lineup import ids_around, queue_request
from ister.console.pages import one_of, page
from ister.errors import IsterError
from ister.media.lyrics import Lyrics
from ister.playback import queues
from ister.playback.heartbeat import Heartbeat, beat
from ister.playback.history import statuses_of
from ister.playback.preferences import prefer_language
from ister.streaming.lyrics import lyrics_of

_MAX_ENTRIES = 1000  # Then the page's plays go on in a new queue.


@page("GET", "POST", admin=False)
def progress(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    """Record the position in a queue, as any player does; or tell of a newer one."""
    item = one_of(scope_of(user).items().filter(kind__in=PLAYABLE_KINDS), item_id, "item")
    if request.method != "POST":
        now = timezone.now().timestamp()
        newer = _newer(user, item, request.GET.get("since", ""), parse_id(request.GET.get("queue")))
        return JsonResponse({"since": now, **newer})
    said = request.POST
    queue, entry_id = _entry(user, item, parse_id(said.get("queue")), parse_id(said.get("entry")))
    heartbeat = Heartbeat(
        entry_id,
        parse_id(said.get("position_ms")),
        PlayState.PAUSED if said.get("paused") == "true" else PlayState.PLAYING,
        stream_settings={"media_file_id": said.get("file")},
        age_ms=parse_id(said.get("age_ms")),
    )
    beat(user, queue, heartbeat)
    return JsonResponse({"queue": queue.pk, "entry": entry_id})


@page("POST", admin=False)
def languages(request: HttpRequest, user: User) -> HttpResponse:
    for kind in ("audio", "subtitle"):
        if kind in request.POST:
            prefer_language(user, kind, request.POST.get(kind) or None)
    return HttpResponse(status=204)


@page(admin=False)
def lyrics(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    scope = scope_of(user)
    track = get_item(scope, item_id, ItemKind.TRACK)
    return JsonResponse(msgspec.to_builtins(lyrics_of(scope, [track.pk]).get(track.pk, Lyrics())))


def _entry(user: User, item: Item, queue_id: int, entry_id: int) -> tuple[PlayQueue, int | None]:
    """Return the queue and the entry of a play. A new play follows the one before it.

    The page keeps its own order, and a queue for each shuffled song would push out other players'.
    """
    queue = PlayQueue.objects.filter(user=user, pk=queue_id).first()
    if queue and queue.entries.filter(pk=entry_id, item=item).exists():
        return queue, entry_id
    if queue is None or queue.current is None or queue.entries.count() > _MAX_ENTRIES:
        queue = queues.create_queue(user, queue_request(item))
        return queue, queue.current_id
    later = queue.entries.filter(position__gt=queue.current.position).order_by("position")
    if (following := later.first()) is None or following.item_id != item.pk:
        queues.add_item(user, queue, ItemKind(item.kind), item.pk, queue.current_id)
        later = queue.entries.filter(item=item).order_by("-pk")
    return queue, later.values_list("pk", flat=True).first()


def _newer(user: User, item: Item, since: str, queue_id: int) -> dict[str, object]:
    """Return where another player has stopped `since`, in an item or in a chapter's book."""
    try:
        moment = datetime.fromtimestamp(float(since), UTC)
    except (ValueError, OverflowError, OSError):
        raise IsterError("since must be a time in seconds.") from None
    own = Q(item__parent=item.parent_id) if item.kind == ItemKind.CHAPTER else Q(item=item)
    last = statuses_of(user).filter(own, updated_at__gt=moment).first()
    asking = QueueEntry.objects.filter(queue=queue_id)
    if last is None or asking.filter(pk=last.entry_id or 0).exists():
        return {}
    if last.watched:
        return _chapter_after(user, item, last.item_id) if item.kind == ItemKind.CHAPTER else {}
    url = reverse("play", args=[last.item_id])
    return {"url": url, "item": last.item_id, "file": last.file_id, "position_ms": last.progress_ms}


def _chapter_after(user: User, playing: Item, finished_id: int) -> dict[str, object]:
    chapters = ids_around(user, scope_of(user), playing, QueryDict())
    following = dict(pairwise(chapters)).get(finished_id)
    if following in (None, playing.pk):
        return {}
    return {"url": reverse("play", args=[following]), "item": following}


urlpatterns = [
    path("items/<item_id>/progress", progress, name="progress"),
    path("items/<item_id>/lyrics", lyrics, name="lyrics"),
    path("account/languages", languages, name="languages"),
]
