"""A library's items, with what describes them."""

from collections import defaultdict
from dataclasses import dataclass
from sys import intern
from typing import NamedTuple

from msgspec import Struct

from dlna.content import addresses
from ister.catalog.kinds import CreditType, ImageType, ItemKind
from ister.catalog.models import Credit, Item, ItemFile, Metadata
from ister.catalog.pictures import shown_images
from ister.db import bulk

RECENT_ITEMS = 50
PLAYABLE_KINDS = (
    ItemKind.MOVIE,
    ItemKind.EPISODE,
    ItemKind.TRACK,
    ItemKind.CHAPTER,
    ItemKind.PODCAST_EPISODE,
)


class ItemRow(Struct, frozen=True, gc=False):
    pk: int
    kind: str
    parent_id: int | None
    person_id: int | None
    title: str
    year: int
    disc: int
    number: float | None


class LinkRow(NamedTuple):
    item_id: int
    file_id: int
    part: int
    edition: str | None


@dataclass(frozen=True, slots=True)
class Items:
    """Everything is by item id."""

    rows: dict[int, ItemRow]  # In the order of their names.
    art_paths: dict[int, str]
    recent_ids: list[int]  # The newest first.


@dataclass(frozen=True, slots=True)
class Particulars:
    """What is read for only some items at a time, by item id."""

    links: dict[int, list[LinkRow]]
    artist_ids: dict[int, list[int]]
    descriptions: dict[int, str]
    released: dict[int, str]
    genres: dict[int, str]


def load_items(library_id: int) -> Items:
    items = Item.objects.filter(library=library_id, visible=True)
    rows = items.order_by("sort_name", "year", "pk").values_list(*ItemRow.__struct_fields__)
    recent = items.filter(kind__in=PLAYABLE_KINDS).order_by("-added_at", "-pk")
    # The best comes last, and so stands.
    images = shown_images().filter(item__library=library_id).reverse()
    pictures = sorted(
        images.values_list("type", "item_id", "pk", "file__revision"),
        key=lambda row: row[0] == ImageType.COVER,
    )
    return Items(
        {pk: ItemRow(pk, intern(kind), *rest) for pk, kind, *rest in rows.iterator()},
        {
            item_id: addresses.art_path(addresses.IMAGE, image_id, revision or 0)
            for _, item_id, image_id, revision in pictures
        },
        list(recent.values_list("pk", flat=True)[:RECENT_ITEMS]),
    )


def load_particulars(item_ids: list[int]) -> Particulars:
    links = defaultdict(list)
    own_links = ItemFile.objects.filter(is_extra=False).order_by("pk")
    for link in bulk.select(own_links, "item", item_ids, *LinkRow._fields):
        links[link[0]].append(LinkRow._make(link))

    artist_ids = defaultdict(list)
    credits = Credit.objects.filter(type__in=(CreditType.PRIMARY, CreditType.FEATURED))
    credits = credits.order_by("position")
    for item_id, person_id in bulk.select(credits, "item", item_ids, "item_id", "person_id"):
        artist_ids[item_id].append(person_id)

    metadata = Metadata.objects.order_by("-origin", "-pk")  # The best comes last, and so stands.
    described = bulk.select(
        metadata, "item", item_ids, "item_id", "description", "released", "genres"
    )
    descriptions, released, genres = (
        {
            row[0]: (", ".join(row[3]) if column == 3 else str(row[column]))
            for row in described
            if row[column]
        }
        for column in (1, 2, 3)
    )
    return Particulars(links, artist_ids, descriptions, released, genres)
