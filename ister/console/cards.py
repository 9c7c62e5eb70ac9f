"""Items as tiles with a picture and a caption, in a fixed number of queries."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.urls import reverse

from ister.accounts.models import User
from ister.catalog.kinds import KINDS, ItemKind
from ister.catalog.models import Item
from ister.catalog.platforms import PLATFORMS
from ister.catalog.queries.pictures import Artwork, artwork_of
from ister.catalog.queries.scope import Scope
from ister.console import words
from ister.playback.standings import Standing, standings_of
from ister.plurals import counted
from metadata.podcasts.feeds import unsubscribed_among

_HUES = 6
_FINISHED_WORDS: dict[str, str] = {
    ItemKind.BOOK: "read",
    ItemKind.SERIES: "read",
    ItemKind.CHAPTER: "played",
    ItemKind.PODCAST_EPISODE: "played",
}


@dataclass(frozen=True, slots=True)
class Card:
    item: Item
    url: str
    caption: str
    artwork: Artwork
    heading: str = ""  # If the item only lends its picture.
    standing: Standing | None = None

    @property
    def finished_word(self) -> str:
        return finished_word(self.item.kind)

    @property
    def left(self) -> str:
        """Return what is left of something that was begun, as in "12 min left"."""
        standing = self.standing
        if standing is None or standing.fraction is None:
            return ""
        if standing.parts_left is not None:
            noun = "volume" if self.item.kind == ItemKind.SERIES else "episode"
            return f"{counted(standing.parts_left, noun)} left"
        if standing.left_ms is not None:
            return f"{words.length(standing.left_ms)} left"
        return f"{standing.fraction:.0%} {self.finished_word}" if standing.fraction else "Begun"

    @property
    def shape(self) -> str:
        return KINDS[self.item.kind].shape

    @property
    def hue(self) -> int:
        """Return the colour of a tile without a picture, so that neighbours can be told apart."""
        return self.item.pk % _HUES


def cards_of(scope: Scope, items: Sequence[Item], user: User | None = None) -> list[Card]:
    """Return a card for each visible item, with the progress of the `user`."""
    if not items:
        return []
    related_ids = {pk for item in items for pk in (item.parent_id, item.person_id) if pk}
    related = Item.objects.filter(pk__among=related_ids)
    titles = {
        pk: (title, above)
        for pk, title, above in related.values_list("pk", "title", "parent__title")
    }
    artwork, base = artwork_of(scope, items), reverse("item", args=[0])[:-1]
    standings = standings_of(user, items) if user else {}
    captions = {item.pk: _caption(item, titles) for item in items}
    captions |= dict.fromkeys(unsubscribed_among(items), "Unsubscribed")
    return [
        Card(i, f"{base}{i.pk}", captions[i.pk], artwork[i.pk], standing=standings.get(i.pk))
        for i in items
    ]


def finished_word(kind: str) -> str:
    return _FINISHED_WORDS.get(kind, "watched")


def episode_code(item: Item) -> str:
    if date := (item.details or {}).get("date"):  # Its number only sorts it.
        return str(date)
    return f"S{item.season} E{item.number:g}" if item.number is not None else f"S{item.season}"


def _caption(item: Item, titles: dict[int, tuple[str, str]]) -> str:
    if item.kind == ItemKind.EPISODE:
        parts = [episode_code(item), titles.get(item.parent_id or 0, ("", ""))[1]]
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
