"""Playing video and audio in the page."""

from dataclasses import asdict

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import path, reverse

from ister.accounts.models import User
from ister.accounts.related_visibility import visible_lines
from ister.accounts.visibility import parse_id, visible_file, visible_items
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item, QueueEntry
from ister.catalog.models.queues import PlayState
from ister.console import contents, playing
from ister.console.cards import cards_of
from ister.console.contents import Timeline
from ister.console.pages import address, one_of, page, show
from ister.errors import NotFoundError
from ister.media.formats import Medium
from ister.playback import queues
from ister.playback.heartbeat import Heartbeat, beat
from ister.playback.queue_sources import source_of
from ister.playback.vocabulary import STREAMED_KINDS

UP_NEXT = 12


@page(admin=False)
def play(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    item = contents.find_item(user, item_id)
    if item.kind not in STREAMED_KINDS:
        return redirect("play", playing.first_to_play(user, item).pk)
    timelines = [t for t in contents.timelines_of(user, [item])[item.pk] if not t.link.is_extra]
    if not timelines:
        raise NotFoundError("It has no file to play. A podcast’s episode has to be fetched first.")
    resume = None if "restart" in request.GET else playing.resume_point(user, item)
    file_id = parse_id(request.GET.get("file")) or (resume and resume[0])
    timeline = next((t for t in timelines if t.link.file_id == file_id), timelines[0])
    start_ms = resume[1] if resume and resume[0] in (None, timeline.link.file_id) else None
    card, *later = cards_of(user, [item, *_after(user, item)])
    next_url = _next_part(timeline, timelines)
    if later and not next_url:
        next_url = reverse("play", args=[later[0].item.pk])
    return show(
        request,
        "play",
        item=item,
        library=item.library,
        title=item.title,
        card=card,
        cue=asdict(playing.cue_of(timeline, start_ms)),
        resumed_ms=start_ms,
        next_url=next_url,
        later=later,
    )


@page(admin=False)
def play_file(request: HttpRequest, user: User, file_id: str) -> HttpResponse:
    file = visible_file(user, file_id)
    cue = asdict(playing.cue_of_file(file))
    return show(request, "play", title=file.name, folder_id=file.folder_id, cue=cue)


@page(admin=False)
def play_line(request: HttpRequest, user: User, line_id: str) -> HttpResponse:
    line = one_of(visible_lines(user), line_id, "playlist entry")
    url = address(f"playlistLine/{line.pk}/download")
    direct, hls = (None, url) if line.is_hls else (url, None)
    cue = asdict(playing.Cue(line.medium != Medium.AUDIO, direct, hls))
    return show(request, "play", title=line.title, folder_id=line.folder_id, cue=cue)


@page("POST", admin=False)
def progress(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    """The page plays a queue as any player does, and sends back the id that it is given."""
    item = one_of(visible_items(user).filter(kind__in=STREAMED_KINDS), item_id, "item")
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


def _after(user: User, item: Item) -> list[Item]:
    item_ids = list(source_of(user, playing.queue_request(item)).item_ids)
    wanted = item_ids[item_ids.index(item.pk) + 1 :][:UP_NEXT]
    items = Item.objects.all()
    if item.kind == ItemKind.PODCAST_EPISODE:
        items = items.filter(links__isnull=False)
    found = items.in_bulk(wanted)
    return [found[pk] for pk in wanted if pk in found]


def _next_part(current: Timeline, timelines: list[Timeline]) -> str | None:
    for link in (timeline.link for timeline in timelines):
        if link.edition == current.link.edition and link.part > current.link.part > 0:
            return f"{reverse('play', args=[link.item_id])}?file={link.file_id}&restart"
    return None


urlpatterns = [
    path("items/<item_id>/play", play, name="play"),
    path("items/<item_id>/progress", progress, name="progress"),
    path("files/<file_id>/play", play_file, name="play-file"),
    path("lines/<line_id>/play", play_line, name="play-line"),
]
