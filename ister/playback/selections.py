"""The items that a user picks with a library, a filter and a sorting."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

from django.db.models import QuerySet
from django.utils import timezone

from ister.accounts.models import User
from ister.accounts.visibility import visible_items, visible_libraries
from ister.catalog import listing
from ister.catalog.kinds import ItemKind
from ister.catalog.listing import Page, PageRequest, Sorting, SortingOrder
from ister.catalog.models import Item, Playlist, SavedView
from ister.playback.filtering import Filtering
from ister.playback.filters import Filter, parse_filter
from ister.playback.profiles import revision_of


@dataclass(frozen=True, slots=True)
class Selection:
    kind: ItemKind
    filter: Filter | None = None
    library_id: int | None = None
    sorting: Sorting | None = None
    order: SortingOrder | None = None

    @classmethod
    def stored_in(cls, row: Playlist | SavedView) -> Self:
        kind = ItemKind(row.filter_kind or "")
        return cls(
            kind,
            parse_filter(row.filter or {}, kind),
            row.library_id,
            Sorting(row.sorting) if row.sorting else None,
            SortingOrder(row.sorting_order) if row.sorting_order else None,
        )

    def page(
        self, user: User, request: PageRequest, among: QuerySet[Item] | None = None
    ) -> Page[Item]:
        """`among` must be visible to the user, and not depend on their state."""
        rows = self._rows(user, visible_items(user) if among is None else among)
        return listing.page_of(rows, request, self._version(user), searches=bool(self.filter))

    def ids(self, user: User) -> Sequence[int]:
        return listing.ids_of(self._rows(user, visible_items(user)), self._version(user))

    def _rows(self, user: User, items: QuerySet[Item]) -> QuerySet[Item]:
        if self.filter is not None:
            # To the minute, so that "in the last week" stays one list while someone pages it.
            now = timezone.now().replace(second=0, microsecond=0)
            items = items.filter(Filtering(user, self.kind, now).query(self.filter))
        rows = listing.listed(items, self.kind, self.library_id, self.sorting, self.order)
        return rows[: self.filter.limit] if self.filter and self.filter.limit else rows

    def _version(self, user: User) -> Hashable:
        catalog = listing.version_of(visible_libraries(user))
        is_personal = self.filter is not None and self.filter.reads_user_state
        return (catalog, revision_of(user)) if is_personal else catalog
