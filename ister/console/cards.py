"""Items as tiles with a picture and a caption, in a fixed number of queries."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.urls import reverse

from ister.accounts.models import User
from ister.accounts.related_visibility import images_of_visible_items
from ister.catalog.kinds import ImageType, ItemKind
from ister.catalog.models import Item
from ister.catalog.platforms import PLATFORMS
from ister.console.pages import address

_SHAPES: dict[str, str] = {
    ItemKind.ALBUM: "square",
    ItemKind.TRACK: "square",
    ItemKind.PODCAST: "square",
    ItemKind.PODCAST_EPISODE: "square",
    ItemKind.PERSON: "round",
    ItemKind.EPISODE: "wide",
}
_HUES = 6


@dataclass(frozen=True, slots=True)
class Picture:
    id: int
    blurhash: str | None

    @property
    def url(self) -> str:
        return address(f"images/{self.id}/download")


@dataclass(frozen=True, slots=True)
class Card:
    item: Item
    url: str
    caption: str
    picture: Picture | None
    backdrop: Picture | None

    @property
    def shape(self) -> str:
        return _SHAPES.get(self.item.kind, "poster")

    @property
    def hue(self) -> int:
        """Tiles without a picture differ in colour, so that a grid of them can be told apart."""
        return self.item.pk % _HUES


def cards_of(user: User, items: Sequence[Item]) -> list[Card]:
    """The caller has decided that the user sees these items."""
    if not items:
        return []
    related_ids = {pk for item in items for pk in (item.parent_id, item.person_id) if pk}
    related = Item.objects.filter(pk__among=related_ids)
    titles = {
        pk: (title, above)
        for pk, title, above in related.values_list("pk", "title", "parent__title")
    }
    pictures = _pictures(user, {pk for item in items for pk in (item.pk, item.parent_id) if pk})
    lent = _first_volumes(user, [i.pk for i in items if i.kind == ItemKind.SERIES])
    base = reverse("item", args=[0])[:-1]
    cards = []
    for item in items:
        cover, backdrop = (
            pictures.get((item.pk, kind)) or pictures.get((item.parent_id or 0, kind))
            for kind in (ImageType.COVER, ImageType.BACKGROUND)
        )
        if item.kind == ItemKind.EPISODE:
            cover = pictures.get((item.pk, ImageType.COVER))
        picture = cover or lent.get(item.pk) or backdrop
        cards.append(Card(item, f"{base}{item.pk}", _caption(item, titles), picture, backdrop))
    return cards


def episode_code(item: Item) -> str:
    return f"S{item.season} E{item.number:g}" if item.number is not None else f"S{item.season}"


def _pictures(user: User, item_ids: Collection[int]) -> dict[tuple[int, str], Picture]:
    images = images_of_visible_items(user).filter(item__among=item_ids).reverse()
    columns = images.values_list("item", "type", "pk", "blurhash")
    return {(item_id, kind): Picture(pk, blurhash) for item_id, kind, pk, blurhash in columns}


def _first_volumes(user: User, series_ids: list[int]) -> dict[int, Picture]:
    """A series rarely has a cover of its own."""
    covers = images_of_visible_items(user).filter(
        item__parent__in=series_ids, item__visible=True, type=ImageType.COVER
    )
    last_first = covers.order_by("-item__number", "selected", "-origin", "-pk")
    columns = last_first.values_list("item__parent", "pk", "blurhash")
    return {series_id: Picture(pk, blurhash) for series_id, pk, blurhash in columns}


def _caption(item: Item, titles: dict[int, tuple[str, str]]) -> str:
    if item.kind == ItemKind.EPISODE:
        parts = [titles.get(item.parent_id or 0, ("", ""))[1], episode_code(item)]
    elif item.kind == ItemKind.PERSON:
        parts = []
    else:
        maker = titles.get(item.person_id or item.parent_id or 0, ("", ""))[0]
        parts = [maker or platform_of(item), str(item.year or "")]
    return " · ".join(filter(None, parts))


def platform_of(item: Item) -> str:
    platform = PLATFORMS.get((item.details or {}).get("platform", ""))
    return platform.api_name.replace("_", " ") if platform else ""
