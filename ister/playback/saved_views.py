"""Filters that a user has named."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
from django.db.models import Q, QuerySet

from ister.accounts.models import User
from ister.accounts.visibility import visible_libraries
from ister.catalog.kinds import Sorting, SortingOrder
from ister.catalog.models import Playlist, SavedView
from ister.catalog.queries.filters import parse_filter
from ister.catalog.queries.items import parse_id
from ister.errors import IsterError, NotFoundError
from ister.playback.profiles import checked_name, find_library

MAX_VIEWS = 1000


@dataclass(frozen=True, slots=True)
class Definition:
    """The settings of a saved view or a playlist, as a user sent them."""

    name: str
    library_id: object = None
    filter: Mapping[str, Any] | None = None
    filter_kind: str | None = None
    sorting: Sorting | None = None
    sorting_order: SortingOrder | None = None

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
    view = views_of(user).filter(pk=parse_id(view_id)).first()
    if view is None:
        raise NotFoundError("No such view.")
    return view


def create_view(user: User, definition: Definition) -> SavedView:
    if views_of(user).count() >= MAX_VIEWS:
        raise IsterError(f"You can save at most {MAX_VIEWS:,} views. Delete one first.")
    return _define(user, SavedView(user=user), definition)


def update_view(user: User, view_id: object, definition: Definition) -> SavedView:
    return _define(user, find_view(user, view_id), definition)


def delete_view(user: User, view_id: object) -> None:
    find_view(user, view_id).delete()


def _define(user: User, view: SavedView, definition: Definition) -> SavedView:
    if definition.filter is None:
        raise IsterError("A view needs a filter.")
    library_id = definition.library_id
    view.library = None if library_id is None else find_library(user, library_id)
    definition.write_to(view)
    return view
