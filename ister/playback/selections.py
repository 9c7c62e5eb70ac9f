"""The items that a user picks with a library, a filter and a sorting."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

from django.db.models import QuerySet
from django.utils import timezone

from ister.accounts.models import User
from ister.catalog.kinds import ItemKind, Sorting, SortingOrder
from ister.catalog.models import Item, Playlist, SavedView
from ister.catalog.queries import paging
from ister.catalog.queries.filters import Filter, Filtering, parse_filter
from ister.catalog.queries.paging import Page, PageRequest, listed
from ister.catalog.queries.scope import Scope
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
        self, user: User, scope: Scope, request: PageRequest, among: QuerySet[Item]
    ) -> Page[Item]:
        """Return a page of those `among` some visible items, which depend on no user state."""
        rows = self._rows(user, scope, among)
        version = self._version(user, scope)
        return paging.page_of(rows, request, version, searches=self._searches)

    def ids(self, user: User, scope: Scope, count: int | None = None) -> Sequence[int]:
        """Return the ids of all the items, or of the first few."""
        among = scope.only(self.library_id).listable(self.kind)
        rows, version = self._rows(user, scope, among), self._version(user, scope)
        return paging.ids_of(rows, version, count, searches=self._searches)

    @property
    def _searches(self) -> bool:
        """Whether even a short list is slow to find. Listing people searches all credits."""
        return self.filter is not None or self.kind == ItemKind.PERSON

    def _rows(self, user: User, scope: Scope, items: QuerySet[Item]) -> QuerySet[Item]:
        if self.filter is not None:
            # To the minute, so that "in the last week" stays one list while someone pages it.
            now = timezone.now().replace(second=0, microsecond=0)
            items = items.filter(Filtering(scope, user.pk, self.kind, now).query(self.filter))
        rows = listed(items, self.kind, self.library_id, self.sorting, self.order)
        return rows[: self.filter.limit] if self.filter and self.filter.limit else rows

    def _version(self, user: User, scope: Scope) -> Hashable:
        catalog = scope.only(self.library_id)
        is_personal = self.filter is not None and self.filter.reads_user_state
        return (catalog, revision_of(user)) if is_personal else catalog
