"""What the player in the page is told, and where an item's queue comes from."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from django.http import HttpRequest, QueryDict
from django.urls import reverse

from ister.accounts.models import User
from ister.catalog.kinds import ItemKind
from ister.catalog.models import File, Item
from ister.catalog.models.queues import SourceType
from ister.console.contents import Timeline
from ister.console.pages import address
from ister.errors import IsterError, NotFoundError
from ister.media.formats import Medium
from ister.playback.history import statuses_of
from ister.playback.media import as_played, media_id
from ister.playback.queue_sources import QueueRequest
from ister.streaming.clients import client_of
from ister.streaming.decision import Client

# What a browser takes, until the player has left its own answer in this cookie.
_TAKES_COOKIE = "ister_takes"
_ANY_BROWSER = "videoCodecs=h264&audioCodecs=aac,mp3&hdr="


@dataclass(frozen=True, slots=True)
class Cue:
    """Times are in the file. The browser tries `direct` first, if there is one, and then `hls`."""

    is_video: bool
    direct: str | None
    hls: str | None
    file_id: int | None = None
    start_ms: int = 0
    end_ms: int | None = None  # Only where the file goes on.
    marks: list[dict[str, str | int]] = field(default_factory=list)
    progress_url: str | None = None


def cue_of_file(file: File, media: str | None = None) -> Cue:
    if file.medium not in (Medium.VIDEO, Medium.AUDIO):
        raise NotFoundError("This file holds no video or audio.")
    is_video, media = file.medium == Medium.VIDEO, media or str(file.pk)
    # Only a stream carries subtitles, and sound that the browser cannot decode.
    direct = None if is_video else address(f"mediaFile/{media}/download")
    return Cue(is_video, direct, address(f"hls/{media}/master.m3u8"), file.pk)


def cue_of(
    kind: str, timeline: Timeline, start_ms: int | None = None, *, reports: bool = True
) -> Cue:
    stretch = as_played(kind, timeline.stretch)
    return replace(
        cue_of_file(timeline.file, media_id(kind, timeline.stretch)),
        start_ms=stretch.start_ms if start_ms is None else start_ms,
        end_ms=stretch.end_ms if stretch.end_ms < stretch.file_ms else None,
        marks=[
            {"type": m.type, "start_ms": m.start_ms, "end_ms": m.end_ms} for m in timeline.marks
        ],
        progress_url=reverse("progress", args=[stretch.item_id]) if reports else None,
    )


def browser_of(request: HttpRequest) -> Client:
    """Return what the browser can play."""
    with suppress(KeyError, IsterError):
        return client_of(QueryDict(request.COOKIES[_TAKES_COOKIE]))
    return client_of(QueryDict(_ANY_BROWSER))


def resume_point(user: User, item: Item) -> tuple[int | None, int] | None:
    """Return the file and position at which the user stopped. A song starts over."""
    last = statuses_of(user).filter(item=item).first()
    if last is None or last.watched or item.kind == ItemKind.TRACK:
        return None
    return last.file_id, last.progress_ms


def queue_request(item: Item) -> QueueRequest:
    if item.parent is None:
        return QueueRequest(SourceType.MOVIE, item.pk)
    whole = item.parent.parent if item.kind == ItemKind.EPISODE else item.parent
    assert whole is not None
    return QueueRequest(SourceType(whole.kind), whole.pk, item.pk)
