"""Filters that a user has named."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from django.db.models import Q, QuerySet

from ister.accounts.models import User
from ister.accounts.visibility import visible_libraries, visible_library
from ister.catalog.identity import sort_key
from ister.catalog.kinds import Sorting, SortingOrder
from ister.catalog.models import Playlist, SavedView
from ister.catalog.queries.filters import parse_filter
from ister.catalog.queries.items import get_row
from ister.errors import IsterError

MAX_VIEWS = 1000
MAX_NAME_LENGTH = 255
MAX_COMMENT_LENGTH = 4096

Named = TypeVar("Named", Playlist, SavedView)


def checked_name(name: str) -> str:
    if not 0 < len(name := name.strip()) <= MAX_NAME_LENGTH or "\0" in name:
        raise IsterError(f"A name must be 1 to {MAX_NAME_LENGTH} characters.")
    return name


def checked_comment(comment: str | None) -> str | None:
    if comment and (len(comment) > MAX_COMMENT_LENGTH or "\0" in comment):
        raise IsterError(f"A comment is text of up to {MAX_COMMENT_LENGTH:,} characters.")
    return (comment or "").strip() or None


def by_name(rows: Iterable[Named]) -> list[Named]:
    """Sort playlists or saved views, as every interface lists them."""
    return sorted(rows, key=lambda row: (sort_key(row.name), row.pk))


@dataclass(frozen=True, slots=True)
class Definition:
    """The settings of a saved view or a playlist, as a user sent them."""

    name: str
    library_id: object = None
    filter: Mapping[str, Any] | None = None
    filter_kind: str | None = None
    sorting: Sorting | None = None
    sorting_order: SortingOrder | None = None
    comment: str | None = None  # Of a playlist. None keeps the one that it has.

    def write_to(self, row: SavedView | Playlist) -> None:
        row.name = checked_name(self.name)
        if self.filter is not None:
            if self.filter_kind is None:
                raise IsterError("A filter needs the kind of item that it is for.")
            row.filter = msgspec.to_builtins(parse_filter(self.filter, self.filter_kind))
            row.filter_kind = self.filter_kind
            row.sorting, row.sorting_order = self.sorting, self.sorting_order
        row.save()


def views_of(user: User) -> QuerySet[SavedView]:
    seen = Q(library=None) | Q(library__in=visible_libraries(user))
    return SavedView.objects.filter(seen, user=user)


def find_view(user: User, view_id: object) -> SavedView:
    return get_row(views_of(user), view_id, "No such view.")


def save_view(user: User, definition: Definition, view_id: object = None) -> SavedView:
    """Change the view with this id, or else add one."""
    if view_id is None and views_of(user).count() >= MAX_VIEWS:
        raise IsterError(f"You can save at most {MAX_VIEWS:,} views. Delete one first.")
    view = SavedView(user=user) if view_id is None else find_view(user, view_id)
    if definition.filter is None:
        raise IsterError("A view needs a filter.")
    library_id = definition.library_id
    view.library = None if library_id is None else visible_library(user, library_id)
    definition.write_to(view)
    return view
