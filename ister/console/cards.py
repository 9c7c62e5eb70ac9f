"""Items as tiles with a picture and a caption, in a fixed number of queries."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.urls import reverse

from ister.catalog.kinds import KINDS, ItemKind
from ister.catalog.models import Item
from ister.catalog.platforms import PLATFORMS
from ister.catalog.queries.pictures import Artwork, artwork_of
from ister.catalog.queries.scope import Scope

_HUES = 6


@dataclass(frozen=True, slots=True)
class Card:
    item: Item
    url: str
    caption: str
    artwork: Artwork
    heading: str = ""  # If the item only lends its picture.

    @property
    def shape(self) -> str:
        return KINDS[self.item.kind].shape

    @property
    def hue(self) -> int:
        """Return the colour of a tile without a picture, so that neighbours can be told apart."""
        return self.item.pk % _HUES


def cards_of(scope: Scope, items: Sequence[Item]) -> list[Card]:
    """Return a card for each item, which the caller has found visible."""
    if not items:
        return []
    related_ids = {pk for item in items for pk in (item.parent_id, item.person_id) if pk}
    related = Item.objects.filter(pk__among=related_ids)
    titles = {
        pk: (title, above)
        for pk, title, above in related.values_list("pk", "title", "parent__title")
    }
    artwork, base = artwork_of(scope, items), reverse("item", args=[0])[:-1]
    return [Card(i, f"{base}{i.pk}", _caption(i, titles), artwork[i.pk]) for i in items]


def episode_code(item: Item) -> str:
    return f"S{item.season} E{item.number:g}" if item.number is not None else f"S{item.season}"


def _caption(item: Item, titles: dict[int, tuple[str, str]]) -> str:
    if item.kind == ItemKind.EPISODE:
        parts = [titles.get(item.parent_id or 0, ("", ""))[1], episode_code(item)]
    elif item.kind == ItemKind.PERSON:
        parts = []
    else:
        maker = titles.get(item.person_id or item.parent_id or 0, ("", ""))[0]
        parts = [maker or platform_of(item), str(item.year or "")]
        if item.kind == ItemKind.BOOK and item.details:  # What tells it from a namesake.
            volume = item.details.get("volume")
            parts.insert(1, item.details.get("narrators") if volume is None else f"Vol. {volume}")
    return " · ".join(filter(None, parts))


def platform_of(item: Item) -> str:
    platform = PLATFORMS.get((item.details or {}).get("platform", ""))
    return platform.api_name.replace("_", " ") if platform else ""
