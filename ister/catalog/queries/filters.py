"""Filters: what one is, which make sense, and the query that each becomes."""

import re
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from enum import StrEnum
from functools import cached_property, reduce
from math import isfinite
from operator import and_, eq, gt, lt, or_
from typing import Any

import msgspec
from django.db import connection
from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet

from ister.catalog.identity import fold, genre_rows
from ister.catalog.kinds import PERFORMING, ItemKind
from ister.catalog.models import Credit, Genre, Item, Library, Metadata, Rating, WatchStatus
from ister.catalog.queries import paging
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import present_links
from ister.errors import IsterError
from ister.instants import in_utc

MAX_DEPTH = 8
MAX_PARTS = 100  # Conditions and groups together.
MAX_VALUE_LENGTH = 200
MAX_DAYS = 365_000
_MAX_NUMBER = 2**53


class FilterKind(StrEnum):
    ARTIST = ItemKind.PERSON.value
    ALBUM = ItemKind.ALBUM.value
    TRACK = ItemKind.TRACK.value
    MOVIE = ItemKind.MOVIE.value
    SHOW = ItemKind.SHOW.value
    EPISODE = ItemKind.EPISODE.value


class Match(StrEnum):
    ALL = "all"
    ANY = "any"


class Field(StrEnum):
    TITLE = "title"
    ARTIST_NAME = "artist_name"
    ALBUM_NAME = "album_name"
    RELEASE_YEAR = "release_year"
    BIRTH_YEAR = "birth_year"
    GENRE = "genre"
    RATING = "rating"
    PLAY_COUNT = "play_count"
    LAST_PLAYED_AT = "last_played_at"
    DURATION = "duration"
    WATCHED = "watched"
    DATE_ADDED = "date_added"


class Operator(StrEnum):
    EQUALS = "equals"
    NOT_EQUALS = "not_equals"
    CONTAINS = "contains"
    NOT_CONTAINS = "not_contains"
    LESS_THAN = "less_than"
    GREATER_THAN = "greater_than"
    BEFORE = "before"
    AFTER = "after"
    IN_LAST_DAYS = "in_last_days"
    IS_SET = "is_set"
    IS_NOT_SET = "is_not_set"


_PRESENCE = (Operator.IS_SET, Operator.IS_NOT_SET)
_EQUALITY = (Operator.EQUALS, Operator.NOT_EQUALS)
_TEXT = (*_EQUALITY, Operator.CONTAINS, Operator.NOT_CONTAINS, *_PRESENCE)
_NUMBER = (*_EQUALITY, Operator.LESS_THAN, Operator.GREATER_THAN, *_PRESENCE)
_MOMENT = (Operator.BEFORE, Operator.AFTER, Operator.IN_LAST_DAYS, *_PRESENCE)
PLAYABLE_FILTERS = (FilterKind.TRACK, FilterKind.MOVIE, FilterKind.EPISODE)
_WORKS = (*PLAYABLE_FILTERS, FilterKind.ALBUM, FilterKind.SHOW)
_RULES: dict[Field, tuple[tuple[Operator, ...], tuple[FilterKind, ...]]] = {
    Field.TITLE: (_TEXT, tuple(FilterKind)),
    Field.GENRE: (_TEXT, tuple(FilterKind)),
    Field.ARTIST_NAME: (_TEXT, (FilterKind.ALBUM, FilterKind.TRACK)),
    Field.ALBUM_NAME: (_TEXT, (FilterKind.TRACK,)),
    Field.RELEASE_YEAR: (_NUMBER, _WORKS),
    Field.BIRTH_YEAR: (_NUMBER, (FilterKind.ARTIST,)),
    Field.RATING: (_NUMBER, _WORKS),
    Field.PLAY_COUNT: (_NUMBER, PLAYABLE_FILTERS),
    Field.DURATION: (_NUMBER, PLAYABLE_FILTERS),
    Field.LAST_PLAYED_AT: (_MOMENT, PLAYABLE_FILTERS),
    Field.DATE_ADDED: (_MOMENT, tuple(FilterKind)),
    Field.WATCHED: (_EQUALITY, PLAYABLE_FILTERS),
}
_USER_STATE = (Field.RATING, Field.PLAY_COUNT, Field.LAST_PLAYED_AT, Field.WATCHED)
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


class Condition(msgspec.Struct, frozen=True):
    field: Field
    operator: Operator
    value: str | None = None


class Filter(msgspec.Struct, frozen=True):
    match: Match
    conditions: tuple[Condition, ...] = ()
    groups: tuple["Filter", ...] = ()
    limit: int | None = None

    def walk(self) -> Iterator["Filter"]:
        yield self
        for group in self.groups:
            yield from group.walk()

    @property
    def reads_user_state(self) -> bool:
        return any(c.field in _USER_STATE for group in self.walk() for c in group.conditions)


def parse_filter(given: Mapping[str, Any], kind: str) -> Filter:
    """Check a filter that a client sent, or that was stored, for items of this kind."""
    parsed = _group(given, 1)
    if sum(1 + len(group.conditions) for group in parsed.walk()) > MAX_PARTS:
        raise IsterError(f"A filter holds at most {MAX_PARTS} conditions and groups.")
    for group in parsed.walk():
        for condition in group.conditions:
            _check(condition, FilterKind(kind))
    return parsed


def operand(condition: Condition, now: datetime) -> Any:
    """Return the value as text, a number, a boolean, or the moment that a range starts or ends."""
    field, operator, text = condition.field, condition.operator, (condition.value or "").strip()
    if operator in _PRESENCE:
        return None
    operators, wanted = _RULES[field][0], f"text of 1 to {MAX_VALUE_LENGTH} characters"
    try:
        if operators is _EQUALITY:
            wanted = "true or false"
            return {"true": True, "false": False}[text.lower()]
        if operators is _NUMBER:
            wanted = "a whole number"
            return _whole_number(text, _MAX_NUMBER)
        if operator == Operator.IN_LAST_DAYS:
            wanted = "a number of days"
            return now - timedelta(days=_whole_number(text, MAX_DAYS))
        if operators is _MOMENT:
            wanted = "a date such as 2024-12-31"
            return _moment(text, is_after=operator == Operator.AFTER)
        if 0 < len(text) <= MAX_VALUE_LENGTH:
            return text
    except (KeyError, ValueError, OverflowError):
        pass
    raise IsterError(f"The value for {field.name} {operator.name} must be {wanted}.")


def _group(given: Mapping[str, Any], depth: int) -> Filter:
    if depth > MAX_DEPTH:
        raise IsterError(f"A filter's groups nest at most {MAX_DEPTH} deep.")
    limit = given.get("limit")
    if limit is not None and (depth > 1 or limit < 1):
        raise IsterError("A filter's limit must be 1 or more, and on the outermost group.")
    conditions = tuple(
        Condition(Field(one["field"]), Operator(one["operator"]), one.get("value"))
        for one in given.get("conditions") or ()
    )
    groups = tuple(_group(group, depth + 1) for group in given.get("groups") or ())
    return Filter(Match(given["match"]), conditions, groups, limit)


def _check(condition: Condition, kind: FilterKind) -> None:
    operators, kinds = _RULES[condition.field]
    if kind not in kinds:
        names = ", ".join(kind.name for kind in kinds)
        raise IsterError(f"{condition.field.name} filters {names}, not {kind.name}.")
    if condition.operator not in operators:
        names = ", ".join(operator.name for operator in operators)
        raise IsterError(f"{condition.field.name} takes {names}, not {condition.operator.name}.")
    if len(condition.value or "") > MAX_VALUE_LENGTH:
        raise IsterError(f"A filter's value has at most {MAX_VALUE_LENGTH} characters.")
    operand(condition, datetime.now(UTC))


def _whole_number(text: str, most: int) -> int:
    number = float(text)
    if not (isfinite(number) and number.is_integer() and 0 <= number <= most):
        raise ValueError(text)
    return int(number)


def _moment(text: str, *, is_after: bool) -> datetime:
    """Parse a moment. A date is a whole day in UTC, so "after" it starts on the next."""
    moment = datetime.fromisoformat(text)
    if is_after and len(text) <= len(date.max.isoformat()):
        moment += timedelta(days=1)
    return in_utc(moment)


@dataclass(frozen=True)
class Filtering:
    """Turns a filter into a query of one kind of item, for one user."""

    scope: Scope
    user_id: int
    kind: ItemKind
    now: datetime

    def query(self, group: Filter) -> Q:
        """Return the query for a group. One without conditions lets everything through."""
        is_all = group.match == Match.ALL
        # Conditions for any of several genres, or for none of them, share one subquery.
        operators = _LACKING_TEXT if is_all else _HAVING_TEXT
        genres = [c for c in group.conditions if c.operator in operators and _is_one_genre(c)]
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
        plays = WatchStatus.objects.filter(user=self.user_id, is_play=True).values("item_id")
        match field:
            case Field.TITLE:
                return self._titled(self.kind, operator, value)
            case Field.ALBUM_NAME:
                return Q(parent__in=self._named(ItemKind.ALBUM, operator, value))
            case Field.ARTIST_NAME:
                artists = self._named(ItemKind.PERSON, operator, value)
                credits = Credit.objects.filter(person__in=artists, type__in=PERFORMING)
                return Q(person__in=artists) | _named_by(credits, "item")
            case Field.GENRE:
                # "Hip-Hop/Rap" is stored as two genres, and matches an item that has both.
                names = [name for name, _, _ in genre_rows((value or "",))]
                tests = [self._of_genre([(operator, name)]) for name in names or [value] if name]
                return reduce(and_, tests) if tests else self._of_genre([])
            case Field.BIRTH_YEAR:
                return Q(birth_year__gt=0) & _compared("birth_year", operator, value)
            case Field.RELEASE_YEAR:
                test = Q(year__gt=0) & _compared("year", operator, value)
                if operator != Operator.EQUALS:
                    return test
                # Only the index by name holds the year. In another order, each row would be read.
                return _named_by(Item.objects.filter(test, kind=self.kind), "pk")
            case Field.DATE_ADDED:
                return _compared("added_at", operator, value)
            case Field.DURATION:
                timed = present_links(None).filter(Q(length_ms__gt=0))
                return _named_by(timed.filter(_compared("length_ms", operator, value)), "item")
            case Field.RATING:
                rated = Rating.objects.filter(user=self.user_id).values("item_id")
                return Q(pk__in=rated.filter(_compared("value", operator, value)))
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

        return Q(pk__among=paging.remembered((kind, operator, wanted), self._version, matching))

    def _of_genre(self, tests: list[tuple[Operator, str]]) -> Q:
        """Match a genre that passes one of the tests; without any, every genre."""
        described = Genre.objects.all()
        keys = described.values_list("key", flat=True).distinct()
        if tests:
            folded_tests = [(operator, fold(text)) for operator, text in tests]
            matching = [
                key
                for key in paging.remembered("genres", self._version, lambda: sorted(keys))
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
                # A person's own genres may come from a file in a library that the user lacks.
                shown = Metadata.objects.filter(
                    self.scope.from_no_hidden_file(), item=OuterRef("pk")
                )
                works = described.filter(self.scope.shows_item("item__"))
                test &= Q(Exists(shown.filter(genres__isnull=False)))
                test |= _named_by(works, "item__person")
        return test

    @cached_property
    def _version(self) -> Hashable:
        return Scope.of(Library.objects.all())


def _is_one_genre(condition: Condition) -> bool:
    value = (condition.value or "").strip()
    return condition.field == Field.GENRE and [row[0] for row in genre_rows((value,))] == [value]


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
