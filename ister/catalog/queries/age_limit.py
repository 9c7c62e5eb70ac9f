"""Narrows a scope to what an age limit allows.

Nothing is stored for it. The allowed ids are worked out once for each revision of a library.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from ister import config
from ister.catalog.age_ratings import least_age
from ister.catalog.config import RatingsConfig
from ister.catalog.kinds import ItemKind, LibraryType
from ister.catalog.models import Credit, Folder, Image, Item, ItemFile, Library, Metadata, Stream
from ister.catalog.queries.metadata import BEST_FIRST
from ister.catalog.queries.paging import remembered
from ister.catalog.queries.scope import Allowed, Scope

_ALWAYS_RATED = (LibraryType.MOVIE, LibraryType.SHOW)
_RATED = (*_ALWAYS_RATED, LibraryType.BOOK, LibraryType.COMIC)
_HIDDEN_IF_UNRATED = (ItemKind.MOVIE, ItemKind.SHOW)


def scope_for_age(libraries: Collection[Library], max_age: int) -> Scope:
    limit = max_age, config.read(RatingsConfig).metadata_country
    rated = [library for library in libraries if library.type in _RATED]

    def load() -> list[Allowed]:
        parts: list[Allowed] = []
        for one in rated:
            key = ("allowed in", one.pk, limit)
            parts += remembered(key, one.revision, partial(_allowed_in, one, *limit))
        return (
            [Allowed(*(frozenset().union(*ids) for ids in zip(*parts, strict=True)))]
            if parts
            else []
        )

    version = Scope.of(rated)
    allowed = next(iter(remembered(("allowed", version.library_ids, limit), version, load)), None)
    return replace(Scope.of(libraries), age_limit=limit, allowed=allowed)


def _allowed_in(library: Library, max_age: int, country: str) -> list[Allowed]:
    """Return what is allowed of a library, or nothing if the limit leaves it whole."""
    items, barred = _sort_items(library, max_age, country)
    if not barred and library.type not in _ALWAYS_RATED:
        return []
    files = _files_of(library, items)
    folders = _with_ancestors(library, set(files.values()))
    shown_files = frozenset({*files, *_files_about_people(items, folders)})
    return [Allowed(frozenset({library.pk}), frozenset(items), shown_files, folders)]


def _sort_items(library: Library, max_age: int, country: str) -> tuple[set[int], set[int]]:
    """Return the allowed items and the others. A part needs its whole, and a whole some part."""
    rated = Metadata.objects.filter(item__library=library, age_rating__gt="")
    ratings = dict(rated.order_by(*BEST_FIRST).reverse().values_list("item", "age_rating"))
    rows = library.items.values_list("pk", "kind", "parent", "visible", named=True)
    parts: dict[int | None, list[Any]] = defaultdict(list)
    for row in rows:
        parts[row.parent].append(row)

    def allowed_below(parent_id: int | None) -> Iterator[int]:
        for row in parts.get(parent_id, ()):
            age = least_age(ratings.get(row.pk) or "", country)
            if row.kind in _HIDDEN_IF_UNRATED if age is None else age > max_age:
                continue
            below = set(allowed_below(row.pk))
            present = {part.pk for part in parts.get(row.pk, ()) if part.visible}
            if not present or present & below:
                yield from (row.pk, *below)

    allowed = set(allowed_below(None))
    return allowed, {row.pk for row in rows} - allowed


def _files_of(library: Library, items: set[int]) -> dict[int, int]:
    """Return the folder of each file that holds, shows or describes these items, and no other."""
    links = ItemFile.objects.filter(item__library=library)
    files, barred = {}, set()
    for item_id, file_id, folder_id in links.values_list("item", "file", "file__folder"):
        if item_id in items:
            files[file_id] = folder_id
        else:
            barred.add(file_id)
    for model in (Image, Metadata):
        rows = model.objects.filter(item__among=items, file__isnull=False)
        files.update(rows.values_list("file", "file__folder"))
    streams = Stream.objects.filter(file__among=files.keys() - barred, sidecar__isnull=False)
    files.update(streams.values_list("sidecar", "sidecar__folder"))
    return {pk: folder_id for pk, folder_id in files.items() if pk not in barred}


def _files_about_people(items: set[int], folders: Collection[int]) -> Iterator[int]:
    people = {
        *Credit.objects.filter(item__among=items).values_list("person", flat=True),
        *Item.objects.filter(pk__among=items).exclude(person=None).values_list("person", flat=True),
    }
    for model in (Image, Metadata):
        rows = model.objects.filter(item__among=people, file__folder__among=folders)
        yield from rows.filter(file__links=None).values_list("file", flat=True)


def _with_ancestors(library: Library, folder_ids: set[int]) -> frozenset[int]:
    """Return these folders, those above them, and the library's roots."""
    parents = dict(Folder.objects.filter(directory__library=library).values_list("pk", "parent"))
    found = {pk for pk, parent_id in parents.items() if parent_id is None}
    while folder_ids := folder_ids - found:
        found |= folder_ids
        folder_ids = {parent_id for pk in folder_ids if (parent_id := parents.get(pk))}
    return frozenset(found)
