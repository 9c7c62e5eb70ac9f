"""Which metadata wins, field by field: an admin's, an NFO's, the file's own, a provider's."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from django.db.models import OuterRef, Q, QuerySet, Subquery

from ister.catalog.identity import title_key, year_of
from ister.catalog.kinds import ItemKind, Origin
from ister.catalog.models import Genre, Metadata
from ister.catalog.queries.items import by_owner, grouped_by, owned_by
from ister.catalog.queries.scope import Scope
from ister.db import bulk
from ister.db.prepared import prepared

TEXTS = ("title", "description", "tagline", "released", "genre")
FIELDS = (*TEXTS, "age_rating", "collection", "studios", "keywords", "status")  # Can be edited.
BEST_FIRST = ("origin", "pk")
Row = TypeVar("Row")  # `Metadata`, or a named tuple with some of its fields.


def winner(rows: Iterable[Row], field: str) -> Row | None:
    """Return the row whose `field` counts, among one item's rows in the order `BEST_FIRST`."""
    return next((row for row in rows if getattr(row, field)), None)


def best(rows: Iterable[Metadata], field: str) -> Any:
    """Return the value that wins for a field, or None."""
    return next((value for row in rows if (value := getattr(row, field)) not in (None, "")), None)


def shown_title(rows: Iterable[Any], kind: str, name: str) -> str:
    """Return an item's title. Providers title only episodes, whose file names rarely do it well."""
    row = winner(rows, "title")
    return row.title if row and (row.origin < Origin.PROVIDER or kind == ItemKind.EPISODE) else name


def picked_reading(
    rows: Sequence[Any], name: str, year: int | None
) -> tuple[list[Any], str, int | None]:
    """Let the match that an admin picked stand in for what the files' names and tags say."""
    provided = [row for row in rows if row.origin == Origin.PROVIDER]
    if not (titled := winner(provided, "title")):
        return list(rows), name, year
    dated = winner(provided, "released")
    kept = [row for row in rows if row.origin != Origin.CONTENT]
    return kept, titled.title, (dated and year_of(dated.released)) or year


def sort_title(rows: Iterable[Any], title: str, name: str) -> str | None:
    """Return what the tags say that an item sorts as, unless it was given another title since."""
    fitting = (row for row in rows if row.details and (row.title or name) == title)
    return next(filter(None, (row.details.get("sort_title") for row in fitting)), None)


def chosen_reading(
    rows: Sequence[Any], name: str, stated_year: int | None, details: dict[str, Any] | None
) -> tuple[str, int | None]:
    """Return the name and year of "Space 1999", of which an NFO or a provider may know better."""
    if (whole := (details or {}).get("title_with_year")) and stated_year:
        is_called_so = any(title_key(row.title or "") == title_key(whole) for row in rows)
        best_year = year_of(row.released) if (row := winner(rows, "released")) else None
        if is_called_so or abs((best_year or stated_year) - stated_year) > 1:
            return whole, None
    return name, stated_year


def shown_year(rows: Iterable[Any], stated_year: int | None) -> int | None:
    """Return an item's year. Only an admin or an NFO overrules the one that its files state."""
    row = winner(rows, "released")
    if row is None or (stated_year and row.origin >= Origin.CONTENT):
        return stated_year
    return year_of(row.released) or stated_year


def metadata_of(scope: Scope | None, item_ids: Iterable[int]) -> dict[int, list[Metadata]]:
    """Return each item's rows, the best first. Without a scope, those of hidden files too."""
    return by_owner(_rows_of(item_ids, scope), "item_id")


@prepared
def _rows_of(item_ids: Iterable[int], scope: Scope | None) -> QuerySet[Metadata]:
    return owned_by(_rows(scope), "item_id", item_ids)


def with_edits(rows: Sequence[Metadata]) -> Sequence[Metadata]:
    """Copy an admin's edits into an item's other rows, for players that pick one by language."""
    for field in TEXTS:
        if (edited := winner(rows, field)) and edited.origin == Origin.MANUAL:
            for row in rows:
                setattr(row, field, getattr(edited, field))
    return rows


def best_texts(scope: Scope, item_ids: Iterable[int], *fields: str) -> list[dict[int, str]]:
    """Return, for each text field, the value that wins for each item, without whole rows."""
    rows = bulk.select(_rows(scope).reverse(), "item", item_ids, "item", *fields)  # The best last.
    return [{row[0]: row[n] for row in rows if row[n]} for n in range(1, len(fields) + 1)]


def best_text(field: str) -> Subquery:
    """Return, for a query of items, the value that wins for one text field."""
    rows = _rows(None).filter((f"{field}__gt", ""), item=OuterRef("pk"))
    return Subquery(rows.values(field)[:1])


def facts_of(scope: Scope | None, item_ids: Iterable[int]) -> dict[int, list[Metadata]]:
    """Like `metadata_of`, but only the rows that hold more than texts."""
    more = Q(details__isnull=False) | Q(age_rating__isnull=False) | Q(collection__isnull=False)
    return grouped_by(_rows(scope).filter(more), "item_id", item_ids)


def genres_of(item_ids: Iterable[int]) -> dict[int, tuple[str, ...]]:
    """Return the genres of each item that has any."""
    found: dict[int, tuple[str, ...]] = {}
    rows = Genre.objects.order_by("item", "position")
    for item_id, name in bulk.select(rows, "item", item_ids, "item", "name"):
        found[item_id] = (*found.get(item_id, ()), name)
    return found


def _rows(scope: Scope | None) -> QuerySet[Metadata]:
    rows = Metadata.objects.order_by(*BEST_FIRST)
    return rows.filter(scope.from_no_hidden_file()) if scope else rows
