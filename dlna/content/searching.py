"""Search criteria as SQL over an index's entries, which the query calls `e`."""

import operator
import sqlite3
from collections.abc import Callable, Mapping
from functools import lru_cache

from dlna.content.properties import SEARCHABLE, Value
from dlna.upnp.criteria import AllOf, AnyOf, Comparison, Criteria, Exists
from dlna.upnp.objects import DidlEntry
from ister.catalog.identity import fold

# The properties that players search by. Any other is read from the encoded entry, which is slower.
COLUMNS = {
    "upnp:class": "class",
    "dc:title": "title",
    "dc:creator": "creator",
    "upnp:artist": "artist",
    "upnp:album": "album",
    "upnp:genre": "genre",
    "dc:date": "date",
}
# Stands around each value of a property, so that most operators are one substring test.
# XML cannot carry it, so no search holds it.
_EDGE = "\x01"
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_GETTERS = [SEARCHABLE[name] for name in COLUMNS]


def _expressions(own_id: str, parent_id: str, ref_id: str) -> dict[str, str]:
    ids = {"@id": own_id, "@parentID": parent_id, "@refID": ref_id}
    return {
        **{name: f"property('{name}', e.encoded)" for name in SEARCHABLE},
        **{name: f"e.{column}" for name, column in COLUMNS.items()},
        **{name: f"coalesce(char(1) || lower({sql}) || char(1), '')" for name, sql in ids.items()},
    }


OF_ROW = _expressions("e.id", "e.parent", "iif(e.is_item, e.ref, NULL)")
OF_MIRROR = _expressions("album.parent || '.' || e.id", "album.id", "e.id")


def column_values(entry: DidlEntry) -> list[str]:
    return [_frame(get(entry)) for get in _GETTERS]


def add_functions(database: sqlite3.Connection, decode: Callable[[bytes], DidlEntry]) -> None:
    entry_of = lru_cache(1)(decode)
    database.create_function("property", 2, lambda name, x: _frame(SEARCHABLE[name](entry_of(x))))
    database.create_function("in_order", 3, lru_cache(4096)(_any_in_order))


def condition(criteria: Criteria, expressions: Mapping[str, str], values: dict[str, object]) -> str:
    """Return the criteria as SQL, and add its parameters to `values`."""

    def bound(value: str) -> str:
        values[name := f"v{len(values)}"] = value
        return f":{name}"

    match criteria:
        case AllOf(terms) | AnyOf(terms):
            # The deepest first, or SQLite's parser runs out of stack. The class rules out least.
            ordered = sorted(terms, key=lambda term: (-_depth(term), _is_about_class(term)))
            parts = [condition(term, expressions, values) for term in ordered]
            if isinstance(criteria, AllOf):
                return " AND ".join(parts) or "1"
            return f"({' OR '.join(parts)})"
        case Exists(name, expected) if name in expressions:
            return f"{expressions[name]} {'!=' if expected else '='} ''"
        case Comparison(name, relation, value) if name in expressions:
            return _comparison(expressions[name], relation, fold(value), bound)
        case Exists(expected=False):
            return "1"
    return "0"


def tells_mirrors_apart(criteria: Criteria) -> bool:
    """Return whether a mirror could match where its original does not."""
    if isinstance(criteria, AllOf | AnyOf):
        return any(map(tells_mirrors_apart, criteria.terms))
    return criteria.property.startswith("@") and criteria != Exists("@refID", False)


def _comparison(text: str, relation: str, value: str, bound: Callable[[str], str]) -> str:
    """A property that an entry lacks never matches."""
    whole, part = f"{_EDGE}{value}{_EDGE}", value or _EDGE
    if needle := {"=": whole, "contains": part, "startswith": _EDGE + value}.get(relation):
        return f"instr({text}, {bound(needle)})"
    if needle := {"!=": whole, "doesnotcontain": part}.get(relation):
        return f"{text} != '' AND NOT instr({text}, {bound(needle)})"
    if relation == "derivedfrom":
        return f"(instr({text}, {bound(f'{_EDGE}{value}.')}) OR instr({text}, {bound(whole)}))"
    return f"in_order({text}, {bound(relation)}, {bound(value)})"


def _depth(criteria: Criteria) -> int:
    if isinstance(criteria, AllOf | AnyOf):
        return 1 + max(map(_depth, criteria.terms), default=0)
    return 0


def _is_about_class(criteria: Criteria) -> bool:
    return isinstance(criteria, Comparison) and criteria.property == "upnp:class"


@lru_cache(256)
def _frame(value: Value) -> str:
    """Return a value as it is searched: folded, with an edge around each of its texts."""
    if isinstance(value, tuple):
        value = _EDGE.join(value) if value else None
    return "" if value is None else f"{_EDGE}{fold(str(value))}{_EDGE}"


def _any_in_order(text: str, relation: str, right: str) -> bool:
    return any(_in_order(left, relation, right) for left in text.split(_EDGE)[1:-1])


def _in_order(left: str, relation: str, right: str) -> bool:
    if left.isdecimal() and right.isdecimal():
        width = max(len(left), len(right))
        left, right = left.zfill(width), right.zfill(width)
    return _ORDERS[relation](left, right)
