"""Turns a filter into a query."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, reduce
from operator import and_, eq, gt, lt, or_
from typing import Any

from django.db import connection
from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet

from ister.accounts.models import User
from ister.accounts.related_visibility import metadata_of_visible_items
from ister.catalog import listing
from ister.catalog.identity import fold
from ister.catalog.kinds import PERFORMING, FileState, ItemKind
from ister.catalog.models import (
    Credit,
    Genre,
    Item,
    ItemFile,
    Library,
    Rating,
    WatchStatus,
)
from ister.playback.filters import Condition, Field, Filter, Match, Operator, operand
from ister.playback.spans import LINK_LENGTH_MS

_OPPOSITES = {
    Operator.NOT_EQUALS: Operator.EQUALS,
    Operator.NOT_CONTAINS: Operator.CONTAINS,
    Operator.IS_NOT_SET: Operator.IS_SET,
}
_HAVING_TEXT = (Operator.EQUALS, Operator.CONTAINS)
_LACKING_TEXT = (Operator.NOT_EQUALS, Operator.NOT_CONTAINS)
_LOOKUPS = {
    Operator.EQUALS: "exact",
    Operator.CONTAINS: "contains",
    Operator.LESS_THAN: "lt",
    Operator.GREATER_THAN: "gt",
    Operator.BEFORE: "lt",
    Operator.AFTER: "gte",
    Operator.IN_LAST_DAYS: "gte",
}
_COUNT_TESTS = {Operator.EQUALS: eq, Operator.LESS_THAN: lt, Operator.GREATER_THAN: gt}
_EVERYTHING = Q(pk__isnull=False)  # Unlike Q(), it can be negated and joined with "or".
_NUMBERS = re.compile("([0-9]+)")


@dataclass(frozen=True)
class Filtering:
    user: User
    kind: ItemKind
    now: datetime

    def query(self, group: Filter) -> Q:
        """A group without conditions lets everything through."""
        is_all = group.match == Match.ALL
        # "Any of these genres", or none of them, costs what one does.
        operators = _LACKING_TEXT if is_all else _HAVING_TEXT
        genres = [c for c in group.conditions if c.field == Field.GENRE and c.operator in operators]
        parts = [self._condition(c) for c in group.conditions if c not in genres]
        if genres:
            test = self._of_genre([self._positive(condition) for condition in genres])
            parts.append(~test if is_all else test)
        parts += map(self.query, group.groups)
        return reduce(and_ if is_all else or_, parts or [_EVERYTHING])

    def _condition(self, condition: Condition) -> Q:
        operator, value = self._positive(condition)
        test = self._test(condition.field, operator, value)
        return test if operator == condition.operator else ~test

    def _positive(self, condition: Condition) -> tuple[Operator, Any]:
        return _OPPOSITES.get(condition.operator, condition.operator), operand(condition, self.now)

    def _test(self, field: Field, operator: Operator, value: Any) -> Q:
        plays = WatchStatus.objects.filter(user=self.user).values("item_id")
        match field:
            case Field.TITLE:
                return self._titled(self.kind, operator, value)
            case Field.ALBUM_NAME:
                return Q(parent__in=self._named(ItemKind.ALBUM, operator, value))
            case Field.ARTIST_NAME:
                artists = self._named(ItemKind.PERSON, operator, value)
                if self.kind == ItemKind.ALBUM:
                    return Q(person__in=artists)
                credits = Credit.objects.filter(person__in=artists, type__in=PERFORMING)
                return Q(person__in=artists) | _named_by(credits, "item")
            case Field.GENRE:
                return self._of_genre([] if value is None else [(operator, value)])
            case Field.BIRTH_YEAR:
                return Q(birth_year__gt=0) & _compared("birth_year", operator, value)
            case Field.RELEASE_YEAR:
                return Q(year__gt=0) & _compared("year", operator, value)
            case Field.DATE_ADDED:
                return _compared("added_at", operator, value)
            case Field.DURATION:
                links = ItemFile.objects.filter(is_extra=False, file__state=FileState.OK)
                timed = links.annotate(length_ms=LINK_LENGTH_MS).filter(length_ms__gt=0)
                test = _compared("length_ms", operator, value)
                return Q(Exists(timed.filter(test, item=OuterRef("pk"))))
            case Field.RATING:
                rated = Rating.objects.filter(_compared("value", operator, value), user=self.user)
                return Q(pk__in=rated.values("item_id"))
            case Field.WATCHED:
                watched = Q(pk__in=plays.filter(watched=True))
                return watched if value else ~watched
            case Field.LAST_PLAYED_AT:
                last = plays.annotate(last=Max("updated_at"))
                return Q(pk__in=last.filter(_compared("last", operator, value)).values("item_id"))
            case Field.PLAY_COUNT:
                if operator == Operator.IS_SET:
                    return Q(pk__in=plays)
                counted, test = plays.annotate(n=Count("pk")), _compared("n", operator, value)
                if _COUNT_TESTS[operator](0, value):  # What was never played has no rows.
                    return ~Q(pk__in=counted.filter(~test).values("item_id"))
                return Q(pk__in=counted.filter(test).values("item_id"))

    def _named(self, kind: ItemKind, operator: Operator, text: str | None) -> QuerySet[Item, Any]:
        return Item.objects.filter(self._titled(kind, operator, text), kind=kind).values("pk")

    def _titled(self, kind: ItemKind, operator: Operator, text: str | None) -> Q:
        if text is None:
            return ~Q(sort_name="")
        wanted = fold(text)
        if not _NUMBERS.search(wanted):
            return _compared("sort_name", operator, wanted)

        def matching() -> list[int]:
            # A sort name rewrites numbers, so it can only narrow the search.
            rows = Item.objects.filter(kind=kind)
            for piece in _NUMBERS.split(wanted):
                rows = rows.filter(sort_name__contains=piece.lstrip("0")) if piece else rows
            titles = rows.values_list("pk", "title")
            return [pk for pk, title in titles if _matches(operator, wanted, fold(title))]

        return Q(pk__among=self._remembered((kind, operator, wanted), matching))

    def _of_genre(self, tests: list[tuple[Operator, str]]) -> Q:
        """Match a genre that passes one of the tests; without any, every genre."""
        described = Genre.objects.all()
        keys = described.values_list("key", flat=True).distinct()
        if self.kind == ItemKind.PERSON:
            described = described.filter(
                item__in=metadata_of_visible_items(self.user).values("item")
            )
        if tests:
            folded_tests = [(operator, fold(text)) for operator, text in tests]
            matching = [
                key
                for key in self._remembered("genres", lambda: sorted(keys))
                if any(_matches(operator, wanted, key) for operator, wanted in folded_tests)
            ]
            described = described.filter(key__among=matching)
        test = _named_by(described, "item")
        match self.kind:
            case ItemKind.TRACK:
                test |= _named_by(described.filter(item__kind=ItemKind.ALBUM), "item", "parent")
            case ItemKind.EPISODE:
                test |= _named_by(
                    described.filter(item__kind=ItemKind.SHOW), "item__children", "parent"
                )
            case ItemKind.ALBUM:
                test |= _named_by(described.filter(item__visible=True), "item__parent")
            case ItemKind.PERSON:
                test |= _named_by(described.filter(item__visible=True), "item__person")
        return test

    def _remembered(self, key: Hashable, load: Callable[[], list[Any]]) -> Sequence[Any]:
        return listing.remembered(key, self._catalog_version, load)

    @cached_property
    def _catalog_version(self) -> Hashable:
        return listing.version_of(Library.objects.all())


def _named_by(rows: QuerySet[Any], column: str, own: str = "pk") -> Q:
    """Match the items whose `own` value is in the `column` of one of the rows."""
    if connection.vendor == "postgresql":  # Its IN turns quadratic past the working memory.
        return Q(Exists(rows.filter(**{column: OuterRef(own)})))
    # SQLite runs EXISTS again for each item.
    return Q(**{f"{own}__in": rows.filter(**{f"{column}__isnull": False}).values(column)})


def _compared(column: str, operator: Operator, value: object) -> Q:
    if operator == Operator.IS_SET:
        return Q(**{f"{column}__isnull": False})
    return Q(**{f"{column}__{_LOOKUPS[operator]}": value})


def _matches(operator: Operator, wanted: str, text: str) -> bool:
    return wanted in text if operator == Operator.CONTAINS else wanted == text
