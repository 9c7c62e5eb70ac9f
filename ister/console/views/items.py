"""An item's page."""

from dataclasses import dataclass, replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.kinds import KINDS, ItemKind, StreamType
from ister.catalog.models import Item, Metadata, Stream
from ister.catalog.queries import metadata, music
from ister.catalog.queries.items import find_item, grouped_by
from ister.catalog.queries.parts import parts_of
from ister.catalog.queries.people import authors_of, cast_of, whole_works_of
from ister.catalog.queries.pictures import stills_of
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import Stretch, files_of, stretches_of, total_length_ms
from ister.console import contents, words
from ister.console.cards import Card, cards_of, episode_code, platform_of
from ister.console.contents import Timeline
from ister.console.pages import asked_page, page, show
from ister.media.formats import Medium
from ister.media.hdr import DOLBY_VISION, ONLY_THE_ORIGINAL
from ister.playback.continue_watching import start_of, volume_to_go_on
from ister.playback.favourites import favourite_dates
from ister.playback.history import statuses_of
from ister.playback.playlists import can_be_listed
from ister.playback.podcast_downloads import episodes_on_their_way
from ister.playback.ratings import RATINGS, ratings_of
from ister.playback.standings import WATCHABLE_KINDS, standings_of
from ister.plurals import counted
from ister.streaming.book_pages import reader_format
from ister.streaming.lyrics import lyrics_of
from metadata.models import Feed
from metadata.podcasts.downloads import download_errors
from scanning.analysis.segments.editing import is_detection_on

MAX_CAST = 24
MAX_FILES = 50
_DETAILS = (
    ("narrators", "Read by", "{}"),
    ("age_rating", "Age rating", "{}"),
    ("vote_average", "Rating", "{:.1f} of 10"),
    ("runtime", "Runtime", "{} min"),
    ("status", "Status", "{}"),
    ("studios", "Studios", "{}"),
    ("networks", "Networks", "{}"),
    ("publisher", "Publisher", "{}"),
    ("keywords", "Tags", "{}"),
)
# The template for an item's parts, where they are no cards.
_LAYOUTS: dict[str, str] = {
    ItemKind.SEASON: "episodes",
    ItemKind.ALBUM: "tracks",
    ItemKind.BOOK: "tracks",
    ItemKind.PODCAST: "podcast_episodes",
}


@dataclass(frozen=True, slots=True)
class FileView:
    timeline: Timeline
    streams: list[Stream]
    still_id: int | None

    @property
    def hdr(self) -> str:
        kind = self.timeline.file.facts.hdr or ""
        return ONLY_THE_ORIGINAL if kind == DOLBY_VISION else kind.upper()

    @property
    def cropped(self) -> Stream | None:
        return next((s for s in self.streams if s.type == StreamType.VIDEO and s.crop), None)

    @property
    def has_pages(self) -> bool:
        return reader_format(self.timeline.file) is not None

    @property
    def is_playable(self) -> bool:
        return self.timeline.file.medium in (Medium.VIDEO, Medium.AUDIO)


@page(admin=False)
def item_page(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    scope = scope_of(user)
    item = contents.find_item(scope, item_id)
    sources = metadata.metadata_of(scope, [item.pk])[item.pk]
    stretches = stretches_of(scope, [item.pk], extras=True)[item.pk]
    files = _files(scope, item, stretches[:MAX_FILES])
    main_file = next((view for view in files if not view.timeline.stretch.is_extra), None)
    [card] = cards_of(scope, [item], user)
    return show(
        request,
        "item",
        item=item,
        library=item.library,
        card=card,
        described={field: metadata.winner(sources, field) for field in metadata.TEXTS},
        details=_details(sources),
        authors=authors_of(scope, [item])[item.pk] if item.kind == ItemKind.BOOK else (),
        collection=metadata.best(sources, "collection") if item.kind == ItemKind.MOVIE else None,
        facts=_facts(item, total_length_ms(stretches), main_file),
        sources=sources,
        external_ids=item.external_ids.order_by("origin", "scheme"),
        files=files,
        main_file=main_file,
        cast=_cast(scope, item),
        detects_marks=item.kind == ItemKind.SHOW and is_detection_on(item),
        feed=Feed.objects.filter(item=item).first() if item.kind == ItemKind.PODCAST else None,
        **_going_on(user, scope, card, main_file),
        **_personal(user, item),
        **_music(scope, item),
        **_parts(request, user, scope, item),
    )


def _going_on(user: User, scope: Scope, card: Card, main_file: FileView | None) -> dict[str, Any]:
    """Return what the Play button says and where it starts, or the volume to read."""
    item = card.item
    if KINDS[item.kind].playable:
        is_midway = main_file is not None and bool(card.left)
        return {
            "play_label": main_file and ("Resume" if is_midway else "Play"),
            "is_midway": is_midway,
        }
    if item.kind == ItemKind.PERSON:
        return {}
    part = find_item(scope, start_of(user, scope, item))
    if part is None and item.kind == ItemKind.SERIES:
        volume = volume_to_go_on(user, scope, item)
        files = files_of(scope, [volume.pk])[volume.pk] if volume else []
        return {"volume": volume, "volume_file": next(filter(reader_format, files), None)}
    # A podcast's episodes play only once they are fetched.
    if part is None or not stretches_of(scope, [part.pk])[part.pk]:
        return {}
    standing = standings_of(user, [part]).get(part.pk)
    is_midway = standing is not None and standing.fraction is not None
    if not (is_midway or (card.standing and not card.standing.watched)):
        return {"play_label": "Play"}
    # A book may have been begun by reading, which moves no chapter.
    is_heard = item.kind == ItemKind.BOOK and statuses_of(user).filter(item__parent=item).exists()
    label = "Resume" if is_midway or is_heard else "Play"
    if part.kind == ItemKind.EPISODE:
        label += f" {episode_code(part)}"
    return {"play_label": label, "next_id": part.pk}


def _personal(user: User, item: Item) -> dict[str, Any]:
    is_rated = KINDS[item.kind].rated
    return {
        "is_watchable": item.kind in WATCHABLE_KINDS,
        "is_favourite": bool(favourite_dates(user, [item.pk])),
        "ratings": RATINGS if is_rated else (),
        "rating": ratings_of(user, [item.pk]).get(item.pk) if is_rated else None,
        "can_be_listed": can_be_listed(item),
    }


def _music(scope: Scope, item: Item) -> dict[str, Any]:
    if item.kind not in (ItemKind.ALBUM, ItemKind.TRACK, ItemKind.PERSON):
        return {}
    is_track, artists = item.kind == ItemKind.TRACK, music.artists_of(scope, [item])[item.pk]
    return {
        "tagged": music.tagged(scope, [item])[item.pk],
        "artists": artists,
        "composers": music.composers_of(scope, [item.pk]).get(item.pk) if is_track else None,
        "lyrics": lyrics_of(scope, [item.pk]).get(item.pk) if is_track else None,
    }


def _facts(item: Item, length_ms: int, main_file: FileView | None) -> list[str]:
    pages = main_file and main_file.timeline.file.facts.page_count
    facts = (
        episode_code(item) if item.kind == ItemKind.EPISODE else "",
        platform_of(item),
        f"Vol. {volume}" if (volume := (item.details or {}).get("volume")) else "",
        f"No. {item.number:g}" if item.kind == ItemKind.BOOK and item.number is not None else "",
        str(item.year or item.birth_year or ""),
        words.length(length_ms) if length_ms else "",
        counted(pages, "page") if pages else "",
        ", ".join(metadata.genres_of([item.pk]).get(item.pk, ())),
    )
    return [fact for fact in facts if fact]


def _details(sources: list[Metadata]) -> list[tuple[str, str]]:
    found = ((label, form, metadata.best(sources, name)) for name, label, form in _DETAILS)
    return [(label, form.format(value)) for label, form, value in found if value]


def _files(scope: Scope, item: Item, stretches: list[Stretch]) -> list[FileView]:
    file_ids = [stretch.file_id for stretch in stretches]
    streams = grouped_by(Stream.objects.order_by("index", "pk"), "file_id", file_ids)
    stills = stills_of(scope, item.pk)
    timelines = contents.timelines_of(stretches)
    return [FileView(t, streams[t.file.pk], stills.get(t.file.pk)) for t in timelines]


def _parts(request: HttpRequest, user: User, scope: Scope, item: Item) -> dict[str, Any]:
    if not (heading := KINDS[item.kind].parts_label):
        return {}
    is_person = item.kind == ItemKind.PERSON
    rows = whole_works_of(scope, item.pk) if is_person else parts_of(scope, item.pk, item.kind)
    found = asked_page(request, rows)
    if not found.content:
        return {}
    layout = _LAYOUTS.get(item.kind, "cards")
    shown = {"heading": heading, "layout_template": f"console/parts/{layout}.html", "page": found}
    if layout == "cards":
        return shown | {"cards": cards_of(scope, found.content, user)}
    parts = contents.part_rows(user, scope, found.content)
    if item.kind == ItemKind.PODCAST:
        errors = download_errors(episode.pk for episode in found.content)
        episodes = [(part, errors.get(part.card.item.pk)) for part in parts]
        return shown | {"episodes": episodes, "fetching": episodes_on_their_way()}
    if item.kind == ItemKind.ALBUM:
        tagged = music.tagged(scope, found.content)
        parts = [replace(part, tagged=tagged[part.card.item.pk]) for part in parts]
    return shown | {"parts": parts, "has_discs": any(child.disc > 1 for child in found.content)}


def _cast(scope: Scope, item: Item) -> list[Card]:
    billed = list(cast_of(scope, item.pk, item.kind).select_related("person")[:MAX_CAST])
    cards = cards_of(scope, [credit.person for credit in billed])
    return [replace(card, caption=c.character or "") for card, c in zip(cards, billed, strict=True)]


urlpatterns = [path("items/<item_id>", item_page, name="item")]
