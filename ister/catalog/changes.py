"""Every write to the catalog: it locks, retitles, settles visibility and records what changed.

A writer opens `changing`, writes its rows and notes their ids. List caches compare
`Library.revision`, and `changes_since` tells what each revision touched.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from ister.catalog.identity import genre_rows, sort_key
from ister.catalog.kinds import FileState, ItemKind, Origin
from ister.catalog.models import (
    ChangeRecord,
    Credit,
    ExternalId,
    Genre,
    Item,
    ItemFile,
    Library,
    Metadata,
)
from ister.catalog.queries.metadata import (
    BEST_FIRST,
    chosen_reading,
    picked_reading,
    shown_title,
    shown_year,
    sort_title,
    winner,
)
from ister.db import bulk

MAX_RECORDED_IDS = 5000  # Past this, a reader does better to start again.
RECORDS_KEPT = 1000
# Podcasts exist by subscription, whether or not anything is downloaded.
FROM_FILES = ~Q(kind__in=(ItemKind.PODCAST, ItemKind.PODCAST_EPISODE))
_GENRE_COLUMNS = ("item_id", "name", "key", "position")
_PICKS = ExternalId.objects.filter(origin=Origin.MANUAL).exclude(value="")
_THIS = OuterRef("pk")
_IN_USE = (
    Exists(ItemFile.objects.filter(item=_THIS, is_extra=False, file__state=FileState.OK))
    | Exists(Item.objects.filter(parent=_THIS, visible=True))
    | Exists(Item.objects.filter(person=_THIS, visible=True))
    | Exists(Credit.objects.filter(person=_THIS, item__visible=True))
)


@dataclass(slots=True)
class Change:
    """The ids of what a writer changed, added or deleted."""

    items: set[int] = field(default_factory=set)
    files: set[int] = field(default_factory=set)
    # Items whose name or metadata changed. They get their title, year and genres again.
    described: set[int] = field(default_factory=set)
    # Items that gained or lost a file, a part or a credit. They are shown or hidden to match.
    relinked: set[int] = field(default_factory=set)
    folders: bool = False  # Some came or went. The files in them are noted as ever.
    everything: bool = False  # Also for what has no id here: the library itself, playlist lines.


@contextmanager
def changing(*library_ids: int | None) -> Iterator[Change]:
    """Open a transaction as the one writer of these libraries. Noting nothing changes nothing."""
    libraries = Library.with_removed.filter(pk__in=[pk for pk in library_ids if pk])
    with transaction.atomic():
        if connection.features.has_select_for_update:  # SQLite has only one writer.
            # Always in one order, or two writers could each wait for the other's library.
            list(libraries.select_for_update(no_key=True).order_by("pk").values_list("pk"))
        change = Change()
        yield change
        if people := _retitle(change.described):
            transaction.on_commit(lambda: _announce_elsewhere(people, library_ids))
        change.items |= change.described | _settle_visibility(change.relinked)
        if change.items or change.files or change.folders or change.everything:
            libraries.update(revision=F("revision") + 1)
            for library_id, revision in libraries.values_list("pk", "revision"):
                _record(library_id, revision, change)


@contextmanager
def changing_item(item_id: int) -> Iterator[Change]:
    """Change one item. A person changes in every library that credits them."""
    with changing(*libraries_showing([item_id])) as change:
        change.items.add(item_id)
        yield change


def libraries_showing(item_ids: Collection[int]) -> set[int | None]:
    shown_with = Item.objects.filter(Q(pk__among=item_ids) | Q(person__among=item_ids))
    credits = Credit.objects.filter(person__among=item_ids).values_list("item__library", flat=True)
    return set(credits.union(shown_with.values_list("library", flat=True)))


def _announce_elsewhere(person_ids: set[int], library_ids: Iterable[int | None]) -> None:
    """Record that people were retitled in the other libraries that show them."""
    if others := libraries_showing(person_ids) - {None, *library_ids}:
        with changing(*others) as change:
            change.items |= person_ids


def changes_since(library_id: int, revision: int, until: int) -> Change:
    """Return what changed after one revision of a library, up to and including another."""
    records = ChangeRecord.objects.filter(
        library=library_id, revision__gt=revision, revision__lte=until
    )
    rows = list(records.values_list("item_ids", "file_ids"))
    if len(rows) != until - revision or any(None in row for row in rows):
        return Change(everything=True)
    return Change(
        items={pk for item_ids, _ in rows for pk in item_ids or ()},
        files={pk for _, file_ids in rows for pk in file_ids or ()},
    )


def write_genres(genres: Mapping[int, Sequence[str]], *, replacing: Iterable[int] = ()) -> None:
    """Store the genres that win. A scan calls it for new items, to spare them a retitling."""
    stored = bulk.select(Genre.objects.all(), "item", replacing, *_GENRE_COLUMNS, "pk")
    wanted = [(pk, *row) for pk, names in genres.items() for row in genre_rows(tuple(names))]
    bulk.reconcile(Genre, _GENRE_COLUMNS, stored, wanted, key_length=3)


def _record(library_id: int, revision: int, change: Change) -> None:
    record = ChangeRecord(library_id=library_id, revision=revision)
    if not change.everything and len(change.items) + len(change.files) <= MAX_RECORDED_IDS:
        record.item_ids, record.file_ids = list(change.items), list(change.files)
    record.save()
    if revision % RECORDS_KEPT == 0:
        old = ChangeRecord.objects.filter(revision__lte=revision - RECORDS_KEPT)
        old.filter(library=library_id).delete()


def _retitle(item_ids: Iterable[int]) -> set[int]:
    """Give items their title, year and genres. Return the people whose title or year changed."""
    people = set()
    for chunk in bulk.chunked(item_ids):
        said = defaultdict(list)
        rows = Metadata.objects.filter(item__among=chunk).order_by(*BEST_FIRST)
        fields = ("item_id", "origin", "title", "released", "genres", "details")
        for row in rows.values_list(*fields, named=True):
            said[row.item_id].append(row)
        provided = [pk for pk in said if any(row.origin == Origin.PROVIDER for row in said[pk])]
        picked = {pk for (pk,) in bulk.select(_PICKS, "item", provided, "item")}
        changed = []
        stated = ("pk", "kind", "name", "stated_year", "details")
        columns = (*stated, "title", "sort_name", "year", "birth_year")
        for item in Item.objects.filter(pk__among=chunk).values_list(*columns, named=True):
            own = said[item.pk]
            name, year = chosen_reading(own, item.name, item.stated_year, item.details)
            if item.pk in picked:
                own, name, year = picked_reading(own, name, year)
            title, year = shown_title(own, item.kind, name), shown_year(own, year)
            years = (0, year or None) if item.kind == ItemKind.PERSON else (year or 0, None)
            shown = (title, sort_key(sort_title(own, title, item.name) or title), *years)
            if shown != (item.title, item.sort_name, item.year, item.birth_year):
                changed.append((*shown, item.pk))
                people |= {item.pk} if item.kind == ItemKind.PERSON else set()
        bulk.update(Item, ("title", "sort_name", "year", "birth_year"), changed)
        genres = {pk: best.genres or () for pk in said if (best := winner(said[pk], "genres"))}
        write_genres(genres, replacing=chunk)
        _write_dates_added(said)
    return people


def _write_dates_added(said: Mapping[int, Sequence[Any]]) -> None:
    """Take over the date on which an NFO says that its work joined the library."""
    now, dates = timezone.now(), []
    for pk, rows in said.items():
        stated = (row.details["added"] for row in rows if "added" in (row.details or ()))
        # A date in the future would keep the item on top of what is new.
        if (added := next(map(datetime.fromisoformat, stated), now)) < now:
            dates.append((bulk.prepared(Item, "added_at", added), pk))
    bulk.update(Item, ("added_at",), dates)


def _settle_visibility(item_ids: Iterable[int]) -> set[int]:
    """Show or hide items, and then their parents and people. Return all that were looked at."""
    pending, seen = set(item_ids), set(item_ids)
    while pending:
        items = Item.objects.filter(FROM_FILES, pk__among=pending).annotate(in_use=_IN_USE)
        rows = items.values_list("pk", "visible", "in_use", "parent_id", "person_id", named=True)
        flipped = [row for row in rows if row.visible != row.in_use]
        bulk.update(Item, ("visible",), [(row.in_use, row.pk) for row in flipped])
        credits = Credit.objects.filter(item__among=[row.pk for row in flipped])
        pending = set(credits.values_list("person", flat=True)) if flipped else set()
        pending |= {pk for row in flipped for pk in (row.parent_id, row.person_id) if pk}
        seen |= pending
    return seen
