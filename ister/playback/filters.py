"""What a filter is, and which ones make sense."""

from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime, timedelta
from enum import StrEnum
from math import isfinite
from typing import Any

import msgspec

from ister.catalog.kinds import ItemKind
from ister.errors import IsterError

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
PLAYABLE_KINDS = (FilterKind.TRACK, FilterKind.MOVIE, FilterKind.EPISODE)
_WORKS = (*PLAYABLE_KINDS, FilterKind.ALBUM, FilterKind.SHOW)
_RULES: dict[Field, tuple[tuple[Operator, ...], tuple[FilterKind, ...]]] = {
    Field.TITLE: (_TEXT, tuple(FilterKind)),
    Field.GENRE: (_TEXT, tuple(FilterKind)),
    Field.ARTIST_NAME: (_TEXT, (FilterKind.ALBUM, FilterKind.TRACK)),
    Field.ALBUM_NAME: (_TEXT, (FilterKind.TRACK,)),
    Field.RELEASE_YEAR: (_NUMBER, _WORKS),
    Field.BIRTH_YEAR: (_NUMBER, (FilterKind.ARTIST,)),
    Field.RATING: (_NUMBER, _WORKS),
    Field.PLAY_COUNT: (_NUMBER, PLAYABLE_KINDS),
    Field.DURATION: (_NUMBER, PLAYABLE_KINDS),
    Field.LAST_PLAYED_AT: (_MOMENT, PLAYABLE_KINDS),
    Field.DATE_ADDED: (_MOMENT, tuple(FilterKind)),
    Field.WATCHED: (_EQUALITY, PLAYABLE_KINDS),
}
_USER_STATE = (Field.RATING, Field.PLAY_COUNT, Field.LAST_PLAYED_AT, Field.WATCHED)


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
    """A date is a whole day in UTC, so what is after it starts on the next."""
    moment = datetime.fromisoformat(text)
    if is_after and len(text) <= len(date.max.isoformat()):
        moment += timedelta(days=1)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
