"""What the players in the page tell the server, and ask of it, while they play."""

from datetime import UTC, datetime
from itertools import pairwise

import msgspec
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.urls import path, reverse
from django.utils import timezone

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.kinds import PLAYABLE_KINDS, ItemKind
from ister.catalog.models import Item
from ister.catalog.models.queues import PlayState
from ister.catalog.queries.items import get_item, parse_id
from ister.console.lineup import ids_around
from ister.console.pages import one_of, page
from ister.errors import IsterError
from ister.media.lyrics import Lyrics
from ister.playback import queues
from ister.playback.heartbeat import Heartbeat, beat
from ister.playback.positions import played_elsewhere
from ister.playback.user_settings import prefer_language
from ister.streaming.lyrics import lyrics_of


@page("GET", "POST", admin=False)
def progress(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    """Record the position in a queue, as any player does; or tell of a newer one."""
    item = one_of(scope_of(user).items().filter(kind__in=PLAYABLE_KINDS), item_id, "item")
    if request.method != "POST":
        now = timezone.now().timestamp()
        newer = _newer(user, item, request.GET.get("since", ""), parse_id(request.GET.get("queue")))
        return JsonResponse({"since": now, **newer})
    said = request.POST
    known = parse_id(said.get("queue")), parse_id(said.get("entry"))
    queue, entry_id = queues.entry_for_play(user, item, *known)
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


def _newer(user: User, item: Item, since: str, queue_id: int) -> dict[str, object]:
    """Return where another player has stopped `since`, in an item or in a chapter's book."""
    try:
        moment = datetime.fromtimestamp(float(since), UTC)
    except (ValueError, OverflowError, OSError):
        raise IsterError("since must be a time in seconds.") from None
    if (last := played_elsewhere(user, item, moment, queue_id)) is None:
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
