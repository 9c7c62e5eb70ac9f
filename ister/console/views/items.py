"""An item's page."""

from dataclasses import dataclass, replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts.models import User
from ister.accounts.related_visibility import images_of_visible_items, metadata_of_visible_items
from ister.catalog.kinds import ACTING, ItemKind, Origin, StreamType
from ister.catalog.models import Credit, Item, Metadata, Stream
from ister.console import contents, words
from ister.console.cards import Card, Picture, cards_of, episode_code, platform_of
from ister.console.contents import Timeline
from ister.console.pages import page, show
from ister.console.paging import asked_page
from ister.media.formats import Medium
from ister.playback.vocabulary import STREAMED_KINDS
from ister.streaming.book_pages import reader_format
from metadata.editing import FIELDS
from metadata.models.podcasts import Enclosure, Feed
from scanning.analysis.segments.editing import is_detection_on

MAX_CAST = 24
MAX_FILES = 50
# The heading of an item's children, and the template that shows them.
_CHILDREN: dict[str, tuple[str, str]] = {
    ItemKind.SHOW: ("Seasons", "cards"),
    ItemKind.SEASON: ("Episodes", "episodes"),
    ItemKind.ALBUM: ("Tracks", "tracks"),
    ItemKind.BOOK: ("Chapters", "tracks"),
    ItemKind.SERIES: ("Volumes", "cards"),
    ItemKind.PERSON: ("Works", "cards"),
    ItemKind.PODCAST: ("Episodes", "podcast_episodes"),
}
_PLAYED_BY_PARTS = (ItemKind.SHOW, ItemKind.SEASON, ItemKind.ALBUM, ItemKind.BOOK)


@dataclass(frozen=True, slots=True)
class FileView:
    timeline: Timeline
    streams: list[Stream]
    still: Picture | None

    @property
    def cropped(self) -> Stream | None:
        return next((s for s in self.streams if s.type == StreamType.VIDEO and s.crop), None)

    @property
    def has_pages(self) -> bool:
        return reader_format(self.timeline.link.file) in ("CBZ", "PDF")

    @property
    def is_playable(self) -> bool:
        return self.timeline.link.file.medium in (Medium.VIDEO, Medium.AUDIO)


@page(admin=False)
def item_page(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    item = contents.find_item(user, item_id)
    sources = list(metadata_of_visible_items(user).filter(item=item))
    described = {name: next((s for s in sources if getattr(s, name)), None) for name in FIELDS}
    files = _files(user, item)
    own = [view for view in files if not view.timeline.link.is_extra]
    children = _children(request, user, item)
    has_parts = bool(children) and item.kind in _PLAYED_BY_PARTS
    return show(
        request,
        "item",
        item=item,
        library=item.library,
        card=cards_of(user, [item])[0],
        described=described,
        facts=_facts(item, described["genre"], own),
        sources=sources,
        external_ids=item.external_ids.order_by("origin", "scheme"),
        files=files,
        main_file=next(iter(own), None),
        is_playable=has_parts or (bool(own) and item.kind in STREAMED_KINDS),
        cast=_cast(user, item),
        detects_marks=item.kind == ItemKind.SHOW and is_detection_on(item),
        feed=Feed.objects.filter(item=item).first() if item.kind == ItemKind.PODCAST else None,
        **children,
    )


def _facts(item: Item, genre: Metadata | None, own: list[FileView]) -> list[str]:
    facts = [episode_code(item) if item.kind == ItemKind.EPISODE else "", platform_of(item)]
    facts.append(str(item.year or ""))
    if own:
        first = own[0].timeline.link
        same_cut = [view.timeline for view in own if view.timeline.link.edition == first.edition]
        length_ms = sum({line.link.part: line.length_ms for line in same_cut}.values())
        pages = first.file.facts.page_count
        facts += [
            words.length(length_ms) if length_ms else "",
            words.counted(pages, "page") if pages else "",
        ]
    return [fact for fact in (*facts, genre.genre if genre else "") if fact]


def _files(user: User, item: Item) -> list[FileView]:
    timelines = contents.timelines_of(user, [item])[item.pk][:MAX_FILES]
    file_ids = [timeline.link.file_id for timeline in timelines]
    streams = list(Stream.objects.filter(file__among=file_ids).order_by("index", "pk"))
    images = images_of_visible_items(user).filter(item=item, origin=Origin.GUESS)
    stills = {file_id: Picture(pk, None) for file_id, pk in images.values_list("file", "pk")}
    return [
        FileView(
            timeline,
            [stream for stream in streams if stream.file_id == timeline.link.file_id],
            stills.get(timeline.link.file_id),
        )
        for timeline in timelines
    ]


def _children(request: HttpRequest, user: User, item: Item) -> dict[str, Any]:
    if item.kind not in _CHILDREN:
        return {}
    found = asked_page(request, contents.children_of(user, item))
    if not found.content:
        return {}
    heading, layout = _CHILDREN[item.kind]
    shown = {"heading": heading, "layout_template": f"console/parts/{layout}.html", "page": found}
    if layout == "cards":
        return shown | {"cards": cards_of(user, found.content)}
    parts = contents.parts_of(user, found.content)
    if item.kind == ItemKind.PODCAST:
        failed = Enclosure.objects.filter(item__parent=item).exclude(error="")
        errors = dict(failed.values_list("item", "error"))
        return shown | {"episodes": [(part, errors.get(part.card.item.pk)) for part in parts]}
    return shown | {"parts": parts, "has_discs": any(child.disc > 1 for child in found.content)}


def _cast(user: User, item: Item) -> list[Card]:
    roles = Credit.objects.filter(item=item, type__in=ACTING)
    billed = list(roles.select_related("person").order_by("position", "pk")[:MAX_CAST])
    cards = cards_of(user, [credit.person for credit in billed])
    return [replace(card, caption=c.character or "") for card, c in zip(cards, billed, strict=True)]


urlpatterns = [path("items/<item_id>", item_page, name="item")]
