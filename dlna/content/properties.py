"""Searching and sorting entries by their UPnP properties."""

import operator
from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from dlna.upnp.criteria import AllOf, AnyOf, Comparison, Criteria, Exists, SortKey
from dlna.upnp.didl import format_duration
from dlna.upnp.objects import DidlEntry
from ister.catalog.identity import fold, sort_key

_Value = str | int | tuple[str, ...] | None


def _duration(entry: DidlEntry) -> str | None:
    duration_ms = entry.resource.duration_ms if entry.resource else None
    return format_duration(duration_ms) if duration_ms else None


def _artists(entry: DidlEntry) -> tuple[str, ...]:
    details = entry.details
    return (*details.artists, details.album_artist) if details.album_artist else details.artists


_get = operator.attrgetter
SORTABLE: dict[str, Callable[[DidlEntry], _Value]] = {
    "dc:title": _get("title"),
    "dc:creator": _get("details.artists"),
    "dc:date": _get("details.date"),
    "upnp:class": _get("upnp_class"),
    "upnp:artist": _artists,
    "upnp:album": _get("details.album"),
    "upnp:genre": _get("details.genres"),
    "upnp:originalDiscNumber": _get("details.disc_number"),
    "upnp:originalTrackNumber": _get("details.track_number"),
    "upnp:seriesTitle": _get("details.series"),
    "upnp:episodeSeason": _get("details.season_number"),
    "upnp:episodeNumber": _get("details.episode_number"),
    "res@size": lambda entry: entry.resource.size if entry.resource else None,
    "res@duration": _duration,
}
SEARCHABLE: dict[str, Callable[[DidlEntry], _Value]] = {
    **SORTABLE,
    "dc:description": _get("details.description"),
    "upnp:albumArtURI": _get("details.art_path"),
    "res": lambda entry: entry.resource.format.extension if entry.resource else None,
    "@id": _get("id"),
    "@parentID": _get("parent_id"),
    "@refID": lambda entry: entry.ref_id if entry.resource else None,
}

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# Stands around each value of a property, so that most operators are one substring test.
# XML cannot carry it, so no search holds it.
_EDGE = "\0"


class Column(NamedTuple):
    """One property of up to 65,536 entries."""

    texts: list[str]  # Each once, ready to be compared.
    codes: bytes  # For each entry, two bytes: the index of its text.


def make_column(name: str, entries: Iterable[DidlEntry]) -> Column:
    values = list(map(SEARCHABLE[name], entries))
    codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
    return Column(list(map(_frame, codes)), array("H", map(codes.__getitem__, values)).tobytes())


def sort_positions(
    positions: Sequence[int],
    keys: Sequence[SortKey],
    entries_at: Callable[[Sequence[int]], Iterable[DidlEntry]],
) -> Sequence[int]:
    """Sort by the keys. Entries that lack a property come last, and ties keep their order."""
    # Read in stored order, so that each block is unpacked once for a key.
    packed = positions if isinstance(positions, range) or not keys else sorted(positions)
    for key in reversed(keys):
        values = map(SORTABLE[key.property], entries_at(packed))
        texts = dict(zip(packed, map(lru_cache(1024)(_natural), values), strict=True))
        having = list(filter(texts.__getitem__, positions))
        having.sort(key=texts.__getitem__, reverse=key.descending)
        positions = [*having, *filterfalse(texts.__getitem__, positions)]
    return positions


def select(criteria: Criteria, column_of: Callable[[str], Column], candidates: int) -> int:
    """Return the candidates that match. Both are masks, in which each entry has a byte: 0 or 1."""
    if not candidates:
        return 0
    match criteria:
        case AllOf(terms):
            # The class is tested last, as it rules out the fewest entries.
            for term in sorted(terms, key=_is_about_class):
                candidates = select(term, column_of, candidates)
            return candidates
        case AnyOf(terms):
            found = 0
            for term in terms:
                found |= select(term, column_of, candidates & ~found)
            return found
        case Exists(name, expected) if name in SEARCHABLE:
            texts, codes = column_of(name)
            return candidates & _mask([bool(text) == expected for text in texts], codes)
        case Comparison(name, relation, value) if name in SEARCHABLE:
            texts, codes = column_of(name)
            return candidates & _mask(_compare(texts, relation, fold(value)), codes)
        case Exists(expected=False):
            return candidates
    return 0


def tells_mirrors_apart(criteria: Criteria) -> bool:
    """Return whether a mirror could match where its original does not."""
    if isinstance(criteria, AllOf | AnyOf):
        return any(map(tells_mirrors_apart, criteria.terms))
    return criteria.property.startswith("@") and criteria != Exists("@refID", False)


def _mask(accepted: list[bool], codes: bytes) -> int:
    if not any(accepted):
        return 0
    return int.from_bytes(bytes(map(accepted.__getitem__, array("H", codes))), "little")


def _is_about_class(criteria: Criteria) -> bool:
    return isinstance(criteria, Comparison) and criteria.property == "upnp:class"


def _natural(value: _Value) -> str:
    if value is None or value == ():
        return ""
    return sort_key(value[0] if isinstance(value, tuple) else str(value))


def _frame(value: _Value) -> str:
    """Return a value as it is searched: folded, with an edge around each of its texts."""
    if isinstance(value, tuple):
        value = _EDGE.join(value) if value else None
    return "" if value is None else f"{_EDGE}{fold(str(value))}{_EDGE}"


def _compare(texts: list[str], relation: str, value: str) -> list[bool]:
    """Return which texts match. A property that an entry lacks never does."""
    whole, part = f"{_EDGE}{value}{_EDGE}", value or _EDGE
    if needle := {"=": whole, "contains": part, "startswith": _EDGE + value}.get(relation):
        return [needle in text for text in texts] if needle in "".join(texts) else []
    if needle := {"!=": whole, "doesnotcontain": part}.get(relation):
        return [bool(text) and needle not in text for text in texts]
    if relation == "derivedfrom":
        return [f"{_EDGE}{value}." in text or whole in text for text in texts]
    return [
        any(_in_order(each, relation, value) for each in text.split(_EDGE)[1:-1]) for text in texts
    ]


def _in_order(left: str, relation: str, right: str) -> bool:
    if left.isdecimal() and right.isdecimal():
        width = max(len(left), len(right))
        left, right = left.zfill(width), right.zfill(width)
    return _ORDERS[relation](left, right)
