"""The items that a user picks with a library, a filter and a sorting."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from django.db.models import QuerySet
from django.utils import timezone

from ister.accounts.models import User
from ister.accounts.visibility import visible_items, visible_libraries
from ister.catalog import listing
from ister.catalog.kinds import ItemKind
from ister.catalog.listing import Page, PageRequest, Sorting, SortingOrder
from ister.catalog.models import Item, Library, Playlist, SavedView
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
        self, user: User, libraries: Iterable[Library], request: PageRequest, among: QuerySet[Item]
    ) -> Page[Item]:
        """`among` are items of the user's `libraries`, chosen without regard to user state."""
        rows = self._rows(user, among)
        version = self._version(user, libraries)
        return listing.page_of(rows, request, version, searches=self._searches)

    def ids(self, user: User, count: int | None = None) -> Sequence[int]:
        """Return the ids of all the items, or of the first few."""
        rows, version = (
            self._rows(user, visible_items(user)),
            self._version(user, visible_libraries(user)),
        )
        return listing.ids_of(rows, version, count, searches=self._searches)

    @property
    def _searches(self) -> bool:
        """Whether even a short list is costly. That of people goes through everyone's credits."""
        return self.filter is not None or self.kind == ItemKind.PERSON

    def _rows(self, user: User, items: QuerySet[Item]) -> QuerySet[Item]:
        if self.filter is not None:
            # To the minute, so that "in the last week" stays one list while someone pages it.
            now = timezone.now().replace(second=0, microsecond=0)
            items = items.filter(Filtering(user, self.kind, now).query(self.filter))
        rows = listing.listed(items, self.kind, self.library_id, self.sorting, self.order)
        return rows[: self.filter.limit] if self.filter and self.filter.limit else rows

    def _version(self, user: User, libraries: Iterable[Library]) -> Hashable:
        catalog = listing.version_of(one for one in libraries if self.library_id in (None, one.pk))
        is_personal = self.filter is not None and self.filter.reads_user_state
        return (catalog, revision_of(user)) if is_personal else catalog
