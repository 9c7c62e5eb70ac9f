"""Series for books whose files name none: by a shared start of their titles, or by Wikidata."""

import re
from collections import defaultdict
from typing import Any

from ister.catalog import bulk
from ister.catalog.identity import item_key, sort_key, title_key
from ister.catalog.kinds import ItemKind, Origin
from ister.catalog.models import Item, Library, Metadata
from ister.catalog.retirement import settle_visibility
from ister.catalog.titles import refresh_titles
from metadata.models.lookups import Match
from scanning.register.books import UNKNOWN_AUTHOR, series_key

MIN_BOOKS = 2
_INFERRED = {"inferred": True}
_PREFIXED = re.compile(r"(.+?)(?: - |: )(.+)")
_NUMBERED = re.compile(r"(?:book |part |#)?(\d{1,3}(?:\.\d)?)(?: - |: |\. )(.+)", re.IGNORECASE)


def split_prefix(title: str) -> tuple[str, float | None, str] | None:
    """Return the series, the number and the rest of "Earthsea - 2 - The Tombs of Atuan"."""
    if not (parts := _PREFIXED.fullmatch(title)):
        return None
    if numbered := _NUMBERED.fullmatch(parts[2]):
        return parts[1].strip(), float(numbered[1]), numbered[2].strip()
    return parts[1].strip(), None, parts[2].strip()


def group_books(library_id: int, *, may_found: bool) -> None:
    """Call it in a transaction. Without `may_found`, books only join series inferred before."""
    own = Item.objects.filter(library=library_id)
    series = {item.key: item for item in own.filter(kind=ItemKind.SERIES)}
    inferred = [item.pk for item in series.values() if item.details == _INFERRED]
    placed = Match.objects.filter(item__library=library_id, provider="wikidata")
    places = dict(placed.filter(details__has_key="series").values_list("item", "details"))
    if not (may_found or inferred or places):
        return
    Library.lock(library_id)
    books = own.filter(kind=ItemKind.BOOK, visible=True).exclude(person__name=UNKNOWN_AUTHOR)
    stated = _stated_titles(library_id)
    groups: dict[str, list[tuple[Item, str, float | None, str | None]]] = defaultdict(list)
    for book in books.select_related("person").order_by("pk"):
        author = book.person.name if book.person else ""
        if book.parent_id not in (None, *inferred):
            continue
        origin, title = stated.get(book.pk, (Origin.GUESS, book.name))
        parts = split_prefix(book.name) or split_prefix(title)
        if parts and title_key(parts[0]) != title_key(author):
            in_title = split_prefix(title)
            # The prefix goes only from a title that has it, and never from an NFO's.
            has_prefix = in_title and title_key(in_title[0]) == title_key(parts[0])
            short = in_title[2] if in_title and has_prefix and origin != Origin.SIDECAR else None
            groups[_key(author, parts[0])].append((book, parts[0], parts[1], short))
        if (place := places.get(book.pk)) and not parts:
            name = place["series"]
            groups[_key(author, name)].append((book, name, place["position"], None))
    moves, titles = [], []
    for key, members in groups.items():
        holder = series.get(key)
        first, name = members[0][:2]
        if holder is None and may_found and len(members) >= MIN_BOOKS:
            shown = {"name": name, "title": name, "sort_name": sort_key(name), "stated_year": 0}
            holder = own.create(
                library_id=library_id,
                kind=ItemKind.SERIES,
                key=key,
                person_id=first.person_id,
                details=_INFERRED,
                **shown,
            )
        for book, _, number, short in members:
            if holder and (holder.details == _INFERRED or book.pk in places):
                titles += [(book.pk, short)] if short else []
                if (book.parent_id, book.number) != (holder.pk, number):
                    moves.append((holder.pk, number, book.pk))
    _write(library_id, moves, titles, inferred)


def _key(author: str, name: str) -> str:
    return item_key(ItemKind.SERIES.value, *series_key(author, name))


def _stated_titles(library_id: int) -> dict[int, tuple[int, str]]:
    from_files = Metadata.objects.filter(
        item__library=library_id, item__kind=ItemKind.BOOK, file__isnull=False, title__isnull=False
    )
    rows = from_files.order_by("-origin", "-pk").values_list("item", "origin", "title")
    return {pk: (origin, title or "") for pk, origin, title in rows}


def _write(
    library_id: int, moves: list[Any], titles: list[tuple[int, str]], inferred: list[int]
) -> None:
    """A short title is a row without a file, ranked as an NFO so that it beats the book's own."""
    shortened = Metadata.objects.filter(item__library=library_id, origin=Origin.SIDECAR, file=None)
    stored = list(shortened.values_list("item", "title", "pk"))
    changed = {row[:2] for row in stored} ^ set(titles)
    if not moves and not changed:
        return
    bulk.update(Item, ("parent_id", "number"), moves)
    bulk.reconcile(Metadata, ("item_id", "title"), stored, titles, 1, origin=Origin.SIDECAR.value)
    refresh_titles({pk for pk, _ in changed})
    settle_visibility([*inferred, *(move[0] for move in moves)])
    Library.mark_changed(library_id)
