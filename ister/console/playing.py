"""What the players in the page are told about the thing that they play."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
from django.http import HttpRequest, QueryDict
from django.urls import reverse
from django.utils import timezone

from ister.accounts.models import User
from ister.catalog.kinds import ItemKind, StreamType
from ister.catalog.models import File, Item
from ister.catalog.queries.music import tagged
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import Stretch
from ister.console.contents import Timeline
from ister.console.pages import address
from ister.errors import IsterError, NotFoundError
from ister.media.formats import Medium
from ister.media.hdr import DOLBY_VISION
from ister.media.languages import language_code
from ister.playback.media import as_played
from ister.playback.user_settings import Settings, settings_of
from ister.storage.names import legible
from ister.streaming.clients import client_of
from ister.streaming.decision import Client
from ister.streaming.hls.parts import BITMAP_CODECS, SPRITE_CODECS
from ister.streaming.hls.playlists import name_of
from ister.streaming.hls.service import label_of, subtitle_streams

# What a browser takes, until the player has left its own answer in this cookie.
_TAKES_COOKIE = "ister_takes"
_ANY_BROWSER = "videoCodecs=h264&audioCodecs=aac,mp3&hdr="
_ENDED_WITHIN_MS = 1000

Json = dict[str, Any]


def _wishes(settings: Settings) -> Json:
    def codes(languages: Sequence[str]) -> list[str]:
        return [language_code(language) or language for language in languages]

    return {
        "audio_languages": codes(settings.preferred_audio_languages),
        "subtitle_languages": codes(settings.preferred_subtitle_languages),
        "hides_matching_subtitles": settings.hide_subtitles_matching_audio,
        "skips_intros": settings.auto_skip_intro,
    }


@dataclass(frozen=True, slots=True)
class Cue:
    """Times start at 0 with what plays. The browser tries `direct`, if any, and then `hls`."""

    title: str
    is_video: bool
    direct: str | None
    hls: str | None
    starts: bool = True
    start_ms: int = 0
    file_id: int | None = None

    item_id: int | None = None
    url: str | None = None
    caption: str = ""
    picture: str | None = None
    progress_url: str | None = None
    offset_ms: int = 0  # Added to a position that is reported.
    resumes: bool = False
    since: float = 0  # When `start_ms` was the user's newest position, by the server's clock.

    gain: Json | None = None
    lyrics_url: str | None = None

    marks: list[Json] = field(default_factory=list)
    chapters: list[Json] = field(default_factory=list)
    subtitles: list[Json] = field(default_factory=list)
    fonts: str | None = None
    previews: str | None = None
    versions: list[tuple[int, str]] = field(default_factory=list)
    version: int | None = None
    wishes: Json = field(default_factory=lambda: _wishes(Settings()))
    wishes_url: str | None = None
    previous_url: str | None = None
    next_url: str | None = None


def cue_of_file(file: File, user: User | None = None, media: str | None = None) -> Cue:
    """Return the cue of a file, or of the stretch of it that the id `media` names."""
    if file.medium not in (Medium.VIDEO, Medium.AUDIO):
        raise NotFoundError("This file holds no video or audio.")
    media = media or str(file.pk)
    direct, hls = address(f"mediaFile/{media}/download"), address(f"hls/{media}/master.m3u8")
    if file.medium == Medium.AUDIO:
        return Cue(legible(file.name), False, direct, hls, file_id=file.pk)
    settings = settings_of(user) if user else Settings()
    if settings.max_video_height:
        hls += f"?maxHeight={settings.max_video_height}"
    # Only a stream carries subtitles, and sound that the browser cannot decode.
    return replace(
        Cue(legible(file.name), True, None, hls, file_id=file.pk),
        chapters=_chapters(file, 0, file.duration_ms or 0),
        subtitles=_subtitles(file, media),
        fonts=address(f"subtitles/{file.pk}/fonts"),
        previews=None if file.facts.hdr == DOLBY_VISION else address(f"previews/{file.pk}"),
        wishes=_wishes(settings),
        wishes_url=reverse("languages") if user else None,
    )


def cue_of(user: User, scope: Scope, item: Item, timeline: Timeline, start_ms: int | None) -> Cue:
    """Return the cue of an item's stretch. `start_ms` is a position as the history stores it."""
    stretch, file = timeline.stretch, timeline.file
    media = None if stretch.is_whole_file else f"{file.pk}-{item.pk}"
    offset_ms = as_played(item.kind, stretch).start_ms
    start_ms = max((start_ms or 0) - offset_ms, 0)
    has_ended = stretch.length_ms and start_ms > stretch.length_ms - _ENDED_WITHIN_MS
    cue = replace(
        cue_of_file(file, user, media),
        title=item.title,
        item_id=item.pk,
        start_ms=0 if has_ended else start_ms,
        offset_ms=offset_ms,
        progress_url=reverse("progress", args=[item.pk]),
        resumes=item.kind != ItemKind.TRACK,
        since=timezone.now().timestamp(),
        marks=_marks(timeline, offset_ms),
        chapters=_chapters(file, stretch.start_ms, stretch.end_ms),
    )
    if item.kind != ItemKind.TRACK:
        return cue
    gain = tagged(scope, [item])[item.pk].replay_gain
    return replace(
        cue, gain=msgspec.to_builtins(gain), lyrics_url=reverse("lyrics", args=[item.pk])
    )


def cue_to_adjust(timeline: Timeline) -> Cue:
    """Return a cue that spans the whole file and leaves no history."""
    start_ms, marks = timeline.stretch.start_ms, _marks(timeline, 0)
    return replace(cue_of_file(timeline.file), starts=False, start_ms=start_ms, marks=marks)


def versions_of(stretches: Sequence[Stretch], playing: Stretch) -> list[tuple[int, str]]:
    """Return the file id and the label of each version, at the part that is playing."""
    by_edition: dict[str | None, list[Stretch]] = {}
    for stretch in stretches:
        by_edition.setdefault(stretch.edition, []).append(stretch)
    offered = [
        stretch
        for own in by_edition.values()
        for stretch in own
        if stretch.part in (0, playing.part if any(s.part == playing.part for s in own) else 1)
    ]
    if len(offered) < 2:
        return []
    files = File.objects.in_bulk([stretch.file_id for stretch in offered])
    return [(s.file_id, _version_label(s, files[s.file_id])) for s in offered]


def browser_of(request: HttpRequest) -> Client:
    """Return what the browser can play."""
    with suppress(KeyError, IsterError):
        return client_of(QueryDict(request.COOKIES[_TAKES_COOKIE]))
    return client_of(QueryDict(_ANY_BROWSER))


def _version_label(stretch: Stretch, file: File) -> str:
    pictures = (stream for stream in file.facts.streams if stream.type == StreamType.VIDEO)
    looks = [f"{one.width}×{one.height} {one.codec.upper()}" for one in pictures][:1]
    name = stretch.edition or legible(file.name.rpartition(".")[0].rpartition(" - ")[2])
    return " · ".join([name, *looks])


def _marks(timeline: Timeline, offset_ms: int) -> list[Json]:
    return [
        {"type": m.type, "start_ms": m.start_ms - offset_ms, "end_ms": m.end_ms - offset_ms}
        for m in timeline.marks
    ]


def _chapters(file: File, start_ms: int, end_ms: int) -> list[Json]:
    if file.medium != Medium.VIDEO:
        return []
    inside = [c for c in file.facts.chapters if c.start_ms < end_ms and c.end_ms > start_ms]
    return [
        {
            "title": chapter.title or f"Chapter {number}",
            "start_ms": max(chapter.start_ms - start_ms, 0),
            "end_ms": min(chapter.end_ms, end_ms) - start_ms,
        }
        for number, chapter in enumerate(inside, 1)
    ]


def _subtitles(file: File, media: str) -> list[Json]:
    streams = [s for s in subtitle_streams(file) if s.codec not in BITMAP_CODECS - SPRITE_CODECS]
    names = [name_of(label_of(stream)) or "Subtitles" for stream in streams]
    found = []
    for place, (stream, name) in enumerate(zip(streams, names, strict=True)):
        namesakes = names[:place].count(name)
        subtitle: Json = {
            "id": str(stream.pk),
            "name": f"{name} {namesakes + 1}" if namesakes else name,
            "language": stream.language,
            "is_forced": stream.forced,
            "is_sdh": stream.sdh,
        }
        if stream.codec in SPRITE_CODECS:
            subtitle["bitmaps"] = address(f"hls/{media}/bsub_{stream.pk}.json")
        elif stream.codec in ("ass", "ssa"):
            subtitle["ass"] = address(f"subtitles/{file.pk}/{stream.pk}.ass")
        found.append(subtitle)
    return found
