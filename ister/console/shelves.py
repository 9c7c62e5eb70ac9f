"""Which lists each type of library has."""

from dataclasses import dataclass

from django.db.models import QuerySet

from ister.accounts.models import User
from ister.accounts.visibility import visible_items
from ister.catalog.kinds import ItemKind, LibraryType
from ister.catalog.listing import Sorting, SortingOrder, listed
from ister.catalog.models import Item, Library


@dataclass(frozen=True, slots=True)
class Order:
    label: str
    sorting: Sorting
    direction: SortingOrder


ORDERS = {
    "name": Order("Name", Sorting.NAME, SortingOrder.ASCENDING),
    "added": Order("Last added", Sorting.DATE_CREATED, SortingOrder.DESCENDING),
    "newest": Order("Newest", Sorting.RELEASE_YEAR, SortingOrder.DESCENDING),
    "oldest": Order("Oldest", Sorting.RELEASE_YEAR, SortingOrder.ASCENDING),
}
# The first is what the library opens with.
_LISTS: dict[str, dict[ItemKind, str]] = {
    LibraryType.MOVIE: {ItemKind.MOVIE: "Films"},
    LibraryType.SHOW: {ItemKind.SHOW: "Shows", ItemKind.EPISODE: "Episodes"},
    LibraryType.MUSIC: {
        ItemKind.ALBUM: "Albums",
        ItemKind.PERSON: "Artists",
        ItemKind.TRACK: "Tracks",
    },
    LibraryType.BOOK: {
        ItemKind.BOOK: "Books",
        ItemKind.PERSON: "Authors",
        ItemKind.SERIES: "Series",
    },
    LibraryType.COMIC: {ItemKind.SERIES: "Series", ItemKind.BOOK: "Volumes"},
    LibraryType.GAME: {ItemKind.GAME: "Games"},
    LibraryType.PODCAST: {ItemKind.PODCAST: "Podcasts", ItemKind.PODCAST_EPISODE: "Episodes"},
}


def lists_of(library: Library) -> dict[ItemKind, str]:
    return _LISTS.get(library.type, {})


def sorted_items(user: User, library: Library, kind: ItemKind, order: Order) -> QuerySet[Item]:
    return listed(visible_items(user), kind, library.pk, order.sorting, order.direction)
