"""The title and year that an item is shown and sorted by."""

from collections.abc import Iterable

from ister.catalog.identity import genre_rows, sort_key, year_of
from ister.catalog.kinds import ItemKind, Origin
from ister.catalog.models import Genre, Item, Metadata
from ister.db import bulk

_COLUMNS = ("pk", "kind", "name", "stated_year", "title", "year", "birth_year")
_GENRE_COLUMNS = ("item_id", "name", "key", "position")


def refresh_titles(item_ids: Iterable[int]) -> None:
    """Call this after changing items' names or metadata.

    An admin's word wins, then an NFO's, then the files'. A provider only fills in a year, and
    titles episodes, whose file names rarely do so well.
    """
    for chunk in bulk.chunked(item_ids):
        titles: dict[int, tuple[int, str]] = {}
        years: dict[int, tuple[int, int]] = {}
        genres: dict[int, list[str]] = {}
        described = Metadata.objects.filter(item__in=chunk).order_by("-origin", "-pk")
        for pk, origin, title, date, names in described.values_list(
            "item", "origin", "title", "released", "genres"
        ):
            if names:
                genres[pk] = names
            if title:
                titles[pk] = (origin, title)
            if released := year_of(date):
                years[pk] = (origin, released)
        changed = []
        items = Item.objects.filter(pk__in=chunk).values_list(*_COLUMNS)
        for pk, kind, name, stated_year, old_title, old_year, born in items:
            old_year = old_year or born or 0
            origin, title = titles.get(pk, (Origin.GUESS, name))
            if origin >= Origin.PROVIDER and kind != ItemKind.EPISODE:
                title = name
            origin, year = years.get(pk, (Origin.GUESS, old_year if stated_year is None else 0))
            if origin >= Origin.CONTENT and stated_year:
                year = stated_year
            if (title, year) != (old_title, old_year):
                both = (0, year or None) if kind == ItemKind.PERSON else (year, None)
                changed.append((title, sort_key(title), *both, pk))
        bulk.update(Item, ("title", "sort_name", "year", "birth_year"), changed)
        stored = bulk.select(Genre.objects.all(), "item", chunk, *_GENRE_COLUMNS, "pk")
        wanted = [(pk, *row) for pk, names in genres.items() for row in genre_rows(names)]
        bulk.reconcile(Genre, _GENRE_COLUMNS, stored, wanted, key_length=3)
