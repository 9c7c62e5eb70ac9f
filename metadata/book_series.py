"""Series for books whose files name none: by a shared start of their titles, or by Wikidata."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

from django.db.models import QuerySet

from ister.catalog.changes import Change, changing
from ister.catalog.identity import item_key, sort_key, title_key
from ister.catalog.kinds import ItemKind, Origin
from ister.catalog.models import Item, Metadata
from ister.db import bulk
from metadata.models import Match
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


class _Member(NamedTuple):
    book: Item
    series: str
    number: float | None
    short_title: str | None


def group_books(library_id: int, *, may_found: bool) -> None:
    """Put books into inferred series. Without `may_found`, only keep up what was done before."""
    own = Item.objects.filter(library=library_id)
    series = {item.key: item for item in own.filter(kind=ItemKind.SERIES)}
    placed = Match.objects.filter(item__library=library_id, provider="wikidata")
    places = dict(placed.filter(details__has_key="series").values_list("item", "details"))
    ours = {*places, *_short_titles(library_id).values_list("item", flat=True)}
    if not (may_found or ours or any(item.details == _INFERRED for item in series.values())):
        return
    with changing(library_id) as change:
        inferred = {item.pk for item in series.values() if item.details == _INFERRED}
        books = own.filter(kind=ItemKind.BOOK, visible=True).exclude(person__name=UNKNOWN_AUTHOR)
        stated = _stated_titles(library_id)
        groups = defaultdict(list)
        for book in books.select_related("person").order_by("pk"):
            author = book.person.name if book.person else ""
            member = _member(book, author, stated.get(book.pk), places.get(book.pk))
            if member is None:
                continue
            key = _key(author, member.series)
            # A series that its files name stands.
            is_kept = book.pk in ours and key in series and series[key].pk == book.parent_id
            if book.parent_id is None or book.parent_id in inferred or is_kept:
                groups[key].append(member)
        moves, titles = [], []
        for key, members in groups.items():
            holder = series.get(key)
            names = {title_key(member.book.name) for member in members}  # Narrations share one.
            if holder is None and may_found and len(names) >= MIN_BOOKS:
                holder = _found(library_id, key, members[0])
            for book, _, number, short_title in members:
                if holder and (may_found or holder.pk in inferred or book.pk in ours):
                    titles += [(book.pk, short_title)] if short_title else []
                    if book.parent_id != holder.pk or number not in (None, book.number):
                        moves.append((holder.pk, number, book.pk))
        _write(change, library_id, moves, titles, inferred)


def _member(book: Item, author: str, stated: tuple[int, str] | None, place: Any) -> _Member | None:
    origin, title = stated or (Origin.GUESS, book.name)
    in_title = split_prefix(title)
    parts = split_prefix(book.name) or in_title
    if parts is None or title_key(parts[0]) == title_key(author):
        return _Member(book, place["series"], place["position"], None) if place else None
    # The prefix goes only from a title that has it, and never from an NFO's.
    if in_title and title_key(in_title[0]) == title_key(parts[0]) and origin != Origin.SIDECAR:
        return _Member(book, parts[0], parts[1], in_title[2])
    return _Member(book, parts[0], parts[1], None)


def _found(library_id: int, key: str, first: _Member) -> Item:
    return Item.objects.create(
        library_id=library_id,
        kind=ItemKind.SERIES,
        key=key,
        person_id=first.book.person_id,
        name=first.series,
        title=first.series,
        sort_name=sort_key(first.series),
        stated_year=0,
        details=_INFERRED,
    )


def _short_titles(library_id: int) -> QuerySet[Metadata]:
    """Return the shortened titles: rows without a file, ranked as an NFO to beat the book's."""
    return Metadata.objects.filter(
        item__library=library_id, item__kind=ItemKind.BOOK, origin=Origin.SIDECAR, file=None
    )


def _key(author: str, name: str) -> str:
    return item_key(ItemKind.SERIES.value, *series_key(author, name))


def _stated_titles(library_id: int) -> dict[int, tuple[int, str]]:
    from_files = Metadata.objects.filter(
        item__library=library_id, item__kind=ItemKind.BOOK, file__isnull=False, title__isnull=False
    )
    rows = from_files.order_by("-origin", "-pk").values_list("item", "origin", "title")
    return {pk: (origin, title or "") for pk, origin, title in rows}


def _write(
    change: Change,
    library_id: int,
    moves: list[Any],
    titles: list[tuple[int, str]],
    inferred: set[int],
) -> None:
    stored = list(_short_titles(library_id).values_list("item", "title", "pk"))
    changed = {row[:2] for row in stored} ^ set(titles)
    if not moves and not changed:
        return
    bulk.update(Item, ("parent_id", "number"), moves)
    bulk.reconcile(Metadata, ("item_id", "title"), stored, titles, 1, origin=Origin.SIDECAR.value)
    change.described.update(pk for pk, _ in changed)
    change.items.update(book_id for _, _, book_id in moves)
    change.relinked.update(inferred, (series_id for series_id, _, _ in moves))
