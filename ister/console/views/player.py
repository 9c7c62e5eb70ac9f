"""Playing video and audio in the page."""

from dataclasses import asdict
from itertools import takewhile

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import path, reverse

from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_file
from ister.catalog.kinds import KINDS, PLAYABLE_KINDS
from ister.catalog.models import Item, QueueEntry
from ister.catalog.models.queues import PlayState, SourceType
from ister.catalog.queries.items import items_by_id, parse_id
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import next_part, stretches_of
from ister.console import contents, playing
from ister.console.cards import cards_of
from ister.console.pages import address, one_of, page, show
from ister.errors import NotFoundError
from ister.media.formats import Medium
from ister.playback import queues
from ister.playback.continue_watching import start_of
from ister.playback.heartbeat import Heartbeat, beat
from ister.playback.queue_sources import QueueRequest, source_of
from ister.streaming.clients import default_stretch

UP_NEXT = 12


@page(admin=False)
def play(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    scope = scope_of(user)
    item = contents.find_item(scope, item_id)
    if not KINDS[item.kind].playable:
        if (first_id := start_of(user, scope, item)) is None:
            raise NotFoundError("There is nothing to play here.")
        return redirect("play", first_id)
    if not (stretches := stretches_of(scope, [item.pk])[item.pk]):
        raise NotFoundError("It has no file to play. A podcast’s episode has to be fetched first.")
    resume = None if "restart" in request.GET else playing.resume_point(user, item)
    file_id = parse_id(request.GET.get("file")) or (resume and resume[0])
    stretch = next((each for each in stretches if each.file_id == file_id), None)
    stretch = stretch or default_stretch(stretches, playing.browser_of(request))
    [timeline] = contents.timelines_of([stretch])
    start_ms = resume[1] if resume and resume[0] in (None, stretch.file_id) else None
    playlist_id = parse_id(request.GET.get("playlist"))
    card, *later = cards_of(scope, [item, *_after(user, scope, item, playlist_id)])
    in_playlist = f"?playlist={playlist_id}" if playlist_id else ""
    next_url = None
    if part := next_part(stretches, stretch):
        next_url = f"{reverse('play', args=[item.pk])}?file={part.file_id}&restart"
    elif later:
        next_url = reverse("play", args=[later[0].item.pk]) + in_playlist
    return show(
        request,
        "play",
        item=item,
        library=item.library,
        title=item.title,
        card=card,
        cue=asdict(playing.cue_of(item.kind, timeline, start_ms)),
        resumed_ms=start_ms,
        next_url=next_url,
        later=later,
        in_playlist=in_playlist,
    )


@page(admin=False)
def play_list(request: HttpRequest, user: User) -> HttpResponse:
    playlist_id = parse_id(request.GET.get("playlist"))
    item_ids = [parse_id(request.GET.get("items", "").partition(",")[0])]
    if playlist_id:
        asked = QueueRequest(SourceType.PLAYLIST, playlist_id)
        item_ids = [*source_of(user, scope_of(user), asked).item_ids, 0]
    return redirect(f"{reverse('play', args=[item_ids[0]])}?playlist={playlist_id}")


@page(admin=False)
def play_file(request: HttpRequest, user: User, file_id: str) -> HttpResponse:
    file = visible_file(user, file_id)
    cue = asdict(playing.cue_of_file(file))
    return show(request, "play", title=file.name, folder_id=file.folder_id, cue=cue)


@page(admin=False)
def play_line(request: HttpRequest, user: User, line_id: str) -> HttpResponse:
    line = one_of(scope_of(user).lines(), line_id, "playlist entry")
    url = address(f"playlistLine/{line.pk}/download")
    direct, hls = (None, url) if line.is_hls else (url, None)
    cue = asdict(playing.Cue(line.medium != Medium.AUDIO, direct, hls))
    return show(request, "play", title=line.title, folder_id=line.folder_id, cue=cue)


@page("POST", admin=False)
def progress(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    """Record the position in a queue, as any player does. The page sends back the queue's id."""
    item = one_of(scope_of(user).items().filter(kind__in=PLAYABLE_KINDS), item_id, "item")
    entries = QueueEntry.objects.filter(queue__user=user, queue=parse_id(request.POST.get("queue")))
    entry = entries.filter(item=item).first()
    queue = entry.queue if entry else queues.create_queue(user, playing.queue_request(item))
    heartbeat = Heartbeat(
        entry.pk if entry else queue.current_id,
        parse_id(request.POST.get("position_ms")),
        PlayState.PAUSED if request.POST.get("paused") == "true" else PlayState.PLAYING,
        stream_settings={"media_file_id": request.POST.get("file")},
    )
    beat(user, queue, heartbeat)
    return JsonResponse({"queue": queue.pk})


def _after(user: User, scope: Scope, item: Item, playlist_id: int) -> list[Item]:
    in_playlist = QueueRequest(SourceType.PLAYLIST, playlist_id)
    source = in_playlist if playlist_id else playing.queue_request(item)
    item_ids = list(source_of(user, scope, source).item_ids)
    # An item that stands twice in a playlist goes on from its last place, or it would loop.
    wanted = [*takewhile(item.pk.__ne__, reversed(item_ids))][::-1][:UP_NEXT]
    found, stretches = items_by_id(scope, wanted), stretches_of(scope, wanted)
    return [found[pk] for pk in wanted if pk in found and stretches[pk]]


urlpatterns = [
    path("play", play_list, name="play-list"),
    path("items/<item_id>/play", play, name="play"),
    path("items/<item_id>/progress", progress, name="progress"),
    path("files/<file_id>/play", play_file, name="play-file"),
    path("lines/<line_id>/play", play_line, name="play-line"),
]
