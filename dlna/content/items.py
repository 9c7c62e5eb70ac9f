"""A library's items, with what describes them, read in a fixed number of queries."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from dlna.content import addresses
from ister.catalog.kinds import CreditType, ImageType, ItemKind
from ister.catalog.models import Credit, Item, ItemFile, Metadata
from ister.catalog.pictures import shown_images

RECENT_ITEMS = 50
PLAYABLE_KINDS = (
    ItemKind.MOVIE,
    ItemKind.EPISODE,
    ItemKind.TRACK,
    ItemKind.CHAPTER,
    ItemKind.PODCAST_EPISODE,
)


class ItemRow(NamedTuple):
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
    links: dict[int, list[LinkRow]]
    artist_ids: dict[int, list[int]]
    descriptions: dict[int, str]
    released: dict[int, str]
    genres: dict[int, str]
    art_paths: dict[int, str]
    recent_ids: list[int]  # The newest first.


def load_items(library_id: int) -> Items:
    items = Item.objects.filter(library=library_id, visible=True)
    rows = items.order_by("sort_name", "year", "pk").values_list(*ItemRow._fields)
    recent = items.filter(kind__in=PLAYABLE_KINDS).order_by("-added_at", "-pk")

    links = defaultdict(list)
    own_links = ItemFile.objects.filter(item__library=library_id, is_extra=False)
    for link in own_links.order_by("pk").values_list(*LinkRow._fields):
        links[link[0]].append(LinkRow._make(link))

    artist_ids = defaultdict(list)
    credits = Credit.objects.filter(
        item__library=library_id, type__in=(CreditType.PRIMARY, CreditType.FEATURED)
    )
    for item_id, person_id in credits.order_by("position").values_list("item_id", "person_id"):
        artist_ids[item_id].append(person_id)

    # The best comes last in each of these, and so stands.
    metadata = Metadata.objects.filter(item__library=library_id).order_by("-origin", "-pk")
    described = list(metadata.values_list("item_id", "description", "released", "genre"))
    descriptions, released, genres = (
        {row[0]: str(row[column]) for row in described if row[column]} for column in (1, 2, 3)
    )
    images = shown_images().filter(item__library=library_id).reverse()
    pictures = sorted(
        images.values_list("type", "item_id", "pk", "file__revision"),
        key=lambda row: row[0] == ImageType.COVER,
    )
    return Items(
        {row[0]: ItemRow._make(row) for row in rows},
        links,
        artist_ids,
        descriptions,
        released,
        genres,
        {
            item_id: addresses.art_path(addresses.IMAGE, image_id, revision or 0)
            for _, item_id, image_id, revision in pictures
        },
        list(recent.values_list("pk", flat=True)[:RECENT_ITEMS]),
    )
