"""Playing video and audio in the page.

A `play` address answers with a page. With `?as=queue` or `?as=shuffle` it gives the bar its
entries, and with `?as=cue` what to load for one of them.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import path, reverse

from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_file
from ister.catalog.kinds import KINDS
from ister.catalog.models import Item
from ister.catalog.queries.items import parse_id
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import Stretch, next_part
from ister.console import contents, lineup, playing
from ister.console.cards import cards_of
from ister.console.pages import address, one_of, page, show
from ister.errors import NotFoundError
from ister.media.formats import Medium
from ister.playback.continue_watching import start_of
from ister.playback.finishing import part_taking_over
from ister.playback.media import stretches_to_play
from ister.playback.positions import resume_points
from ister.storage.names import legible

UP_NEXT = 12
_QUEUES = ("queue", "shuffle")


@page(admin=False)
def play(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    scope, form = scope_of(user), request.GET.get("as")
    item = contents.find_item(scope, item_id)
    if not KINDS[item.kind].playable:
        item_ids = lineup.ids_around(user, scope, item, request.GET)
        return _play_from(request, scope, item_ids, start_of(user, scope, item, item_ids))
    stretches = stretches_to_play(scope, [item.pk], user, playing.browser_of(request))[item.pk]
    if not stretches:
        raise NotFoundError("It has no file to play. A podcast’s episode has to be fetched first.")
    stretch, start_ms = _place(request, user, item, stretches)
    [timeline] = contents.timelines_of([stretch])
    cue = playing.cue_of(user, scope, item, timeline, start_ms)
    if form == "cue":
        return JsonResponse(asdict(cue))
    if cue.is_video and form not in _QUEUES:
        return _watch(request, user, item, cue, stretches, stretch)
    if form not in _QUEUES:
        return show(request, "listen", title=item.title, then=reverse("item", args=[item.pk]))
    if cue.is_video:
        return JsonResponse({"is_video": True})
    item_ids = lineup.ids_around(user, scope, item, request.GET)
    queue = lineup.queue_of(scope, item_ids, item.pk, shuffles=form == "shuffle")
    return JsonResponse(queue | {"is_single": True})


@page(admin=False)
def play_list(request: HttpRequest, user: User) -> HttpResponse:
    scope = scope_of(user)
    item_ids = lineup.listed_ids(user, scope, request.GET)
    first = lineup.present(scope, item_ids[: lineup.MAX_ENTRIES])[:1]
    return _play_from(request, scope, item_ids, first[0].pk if first else None)


@page(admin=False)
def play_file(request: HttpRequest, user: User, file_id: str) -> HttpResponse:
    file = visible_file(user, file_id)
    cue = playing.cue_of_file(file, user)
    if request.GET.get("as") in _QUEUES and not cue.is_video:
        return JsonResponse(lineup.folder_queue(scope_of(user), file))
    return _play_plain(request, cue, file.folder_id)


@page(admin=False)
def play_line(request: HttpRequest, user: User, line_id: str) -> HttpResponse:
    line = one_of(scope_of(user).lines(), line_id, "playlist entry")
    if line.file_id:
        cue = playing.cue_of_file(visible_file(user, line.file_id), user)
    else:
        url = address(f"playlistLine/{line.pk}/download")
        direct, hls = (None, url) if line.is_hls else (url, None)
        cue = playing.Cue(legible(line.title), line.medium != Medium.AUDIO, direct, hls)
    if request.GET.get("as") in _QUEUES and not cue.is_video:
        return JsonResponse(lineup.playlist_queue(scope_of(user), line))
    return _play_plain(request, cue, line.folder_id)


def _play_from(
    request: HttpRequest, scope: Scope, item_ids: Sequence[int], first_id: int | None
) -> HttpResponse:
    """Answer for something that has parts: an album, a show or a list."""
    stretches = stretches_to_play(scope, [first_id])[first_id] if first_id else None
    if not first_id or not stretches:
        raise NotFoundError("There is nothing to play here.")
    if (form := request.GET.get("as")) not in _QUEUES:
        return redirect(_address(request, first_id))
    if contents.timelines_of(stretches[:1])[0].file.medium == Medium.VIDEO:
        return JsonResponse({"is_video": True})
    return JsonResponse(lineup.queue_of(scope, item_ids, first_id, shuffles=form == "shuffle"))


def _play_plain(request: HttpRequest, cue: playing.Cue, folder_id: int) -> HttpResponse:
    """Answer for a file or a playlist's line, which is no item."""
    folder, form = reverse("folder", args=[folder_id]), request.GET.get("as")
    if form == "cue":
        return JsonResponse(asdict(cue))
    if form in _QUEUES:
        return JsonResponse({"is_video": True})
    template = "play" if cue.is_video else "listen"
    return show(request, template, title=cue.title, then=folder, cue=asdict(cue))


def _place(
    request: HttpRequest, user: User, item: Item, stretches: Sequence[Stretch]
) -> tuple[Stretch, int | None]:
    """Return the stretch and the position to start at: those asked for, or where the user was."""
    resume = None if "restart" in request.GET else resume_points(user, [item.pk]).get(item.pk)
    file_id = parse_id(request.GET.get("file")) or (resume and resume.file_id)
    stretch = next((each for each in stretches if each.file_id == file_id), None)
    is_known = stretch is not None
    stretch = stretch or stretches[0]
    if "at" in request.GET:
        return stretch, stretch.start_ms + parse_id(request.GET.get("at"))
    if resume is None or (is_known and resume.file_id not in (None, stretch.file_id)):
        return stretch, None
    if part := part_taking_over(stretches, stretch, resume.position_ms):
        return part, None
    return stretch, resume.position_ms


def _watch(
    request: HttpRequest,
    user: User,
    item: Item,
    cue: playing.Cue,
    stretches: Sequence[Stretch],
    stretch: Stretch,
) -> HttpResponse:
    scope = scope_of(user)
    item_ids = lineup.ids_around(user, scope, item, request.GET)
    # An item that stands twice in a playlist goes on from its last place, or it would loop.
    after = len(item_ids) - item_ids[::-1].index(item.pk)
    earlier = lineup.present(scope, item_ids[: item_ids.index(item.pk)][-UP_NEXT:])
    card, *later = cards_of(scope, [item, *lineup.present(scope, item_ids[after:][:UP_NEXT])])

    def step(part: Stretch | None, items: Sequence[Item]) -> str | None:
        if part:
            return _address(request, item.pk, file=part.file_id, restart="")
        return _address(request, items[0].pk) if items else None

    part_before = next((each for each in stretches if next_part(stretches, each) == stretch), None)
    part_name = f"Part {stretch.part}" if stretch.part else ""
    cue = replace(
        cue,
        url=_address(request, item.pk),
        caption=" · ".join(filter(None, [card.caption, part_name])),
        picture=lineup.picture_of(card),
        versions=playing.versions_of(stretches, stretch),
        version=stretch.file_id,
        previous_url=step(part_before, earlier[-1:]),
        next_url=step(next_part(stretches, stretch), [each.item for each in later]),
    )
    response = show(
        request,
        "play",
        item=item,
        library=item.library,
        title=item.title,
        card=card,
        cue=asdict(cue),
        restart_url=_address(request, item.pk, restart=""),
        later=[(each, _address(request, each.item.pk)) for each in later],
    )
    response["Cache-Control"] = "no-store"  # Back must not find an old position in it.
    return response


def _address(request: HttpRequest, item_id: int, **more: object) -> str:
    query = urlencode(lineup.list_query(request.GET) | more, safe=",")
    return reverse("play", args=[item_id]) + (f"?{query}" if query else "")


urlpatterns = [
    path("play", play_list, name="play-list"),
    path("items/<item_id>/play", play, name="play"),
    path("files/<file_id>/play", play_file, name="play-file"),
    path("lines/<line_id>/play", play_line, name="play-line"),
]
