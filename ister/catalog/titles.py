"""The title and year that an item is shown and sorted by."""

from collections.abc import Iterable

from ister.catalog.identity import sort_key, year_of
from ister.catalog.kinds import ItemKind, Origin
from ister.catalog.models import Item, Metadata
from ister.db import bulk

_COLUMNS = ("pk", "kind", "name", "stated_year", "title", "year")


def refresh_titles(item_ids: Iterable[int]) -> None:
    """Call this after changing items' names or metadata.

    An admin's word wins, then an NFO's, then the files'. A provider only fills in a year, and
    titles episodes, whose file names rarely do so well.
    """
    for chunk in bulk.chunked(item_ids):
        titles: dict[int, tuple[int, str]] = {}
        years: dict[int, tuple[int, int]] = {}
        described = Metadata.objects.filter(item__in=chunk).order_by("-origin", "-pk")
        for pk, origin, title, date in described.values_list("item", "origin", "title", "released"):
            if title:
                titles[pk] = (origin, title)
            if released := year_of(date):
                years[pk] = (origin, released)
        changed = []
        items = Item.objects.filter(pk__in=chunk).values_list(*_COLUMNS)
        for pk, kind, name, stated_year, old_title, old_year in items:
            origin, title = titles.get(pk, (Origin.GUESS, name))
            if origin >= Origin.PROVIDER and kind != ItemKind.EPISODE:
                title = name
            origin, year = years.get(pk, (Origin.GUESS, old_year if stated_year is None else 0))
            if origin >= Origin.CONTENT and stated_year:
                year = stated_year
            if (title, year) != (old_title, old_year):
                changed.append((title, sort_key(title), year, pk))
        bulk.update(Item, ("title", "sort_name", "year"), changed)
