"""Searching and sorting entries by their UPnP properties."""

import operator
from collections.abc import Callable, Iterable, Sequence

from dlna.upnp.criteria import AllOf, AnyOf, Comparison, Criteria, Exists, SortKey
from dlna.upnp.didl import format_duration
from dlna.upnp.objects import Entry
from ister.catalog.identity import fold, sort_key

_Value = str | int | tuple[str, ...] | None


def _duration(entry: Entry) -> str | None:
    duration_ms = entry.resource.duration_ms if entry.resource else None
    return format_duration(duration_ms) if duration_ms else None


def _artists(entry: Entry) -> tuple[str, ...]:
    details = entry.details
    return (*details.artists, details.album_artist) if details.album_artist else details.artists


_get = operator.attrgetter
SORTABLE: dict[str, Callable[[Entry], _Value]] = {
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
SEARCHABLE: dict[str, Callable[[Entry], _Value]] = {
    **SORTABLE,
    "dc:description": _get("details.description"),
    "upnp:albumArtURI": _get("details.art_path"),
    "res": lambda entry: entry.resource.extension if entry.resource else None,
    "@id": _get("id"),
    "@parentID": _get("parent_id"),
    "@refID": lambda entry: entry.ref_id if entry.resource else None,
}

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# Stands around each value of a property, so that most operators are one substring test.
# XML cannot carry it, so no search holds it.
_EDGE = "\0"


def sort_entries(entries: Iterable[Entry], keys: Sequence[SortKey]) -> list[Entry]:
    """Entries that lack a property come last, and ties keep their order."""
    ordered = list(entries)
    for key in reversed(keys):
        read = SORTABLE[key.property]
        groups: dict[_Value, list[Entry]] = {}
        for entry in ordered:
            groups.setdefault(read(entry), []).append(entry)
        lacking = groups.pop(None, []) + groups.pop((), [])
        values = sorted(groups, key=_natural, reverse=key.descending)
        ordered = [entry for value in values for entry in groups[value]] + lacking
    return ordered


class Scope:
    """Everything below a container, searched one property at a time."""

    def __init__(self, container: Entry) -> None:
        below: list[Entry] = []
        pending = [container]
        while pending:
            children = pending.pop().children or []
            below += children
            pending += [child for child in reversed(children) if child.children]
        self._entries = sorted(below, key=lambda entry: entry.ref_id is not None)
        self._columns: dict[str, list[str]] = {}

    def search(self, criteria: Criteria) -> list[Entry]:
        """Return each match once, as its original where that matches too."""
        found: dict[str, Entry] = {}
        for index in self._select(criteria, range(len(self._entries))):
            entry = self._entries[index]
            found.setdefault(entry.ref_id or entry.id, entry)
        return list(found.values())

    def column(self, name: str) -> list[str]:
        if name not in self._columns:
            values = list(map(SEARCHABLE[name], self._entries))
            framed = {value: _frame(value) for value in set(values)}
            self._columns[name] = [framed[value] for value in values]
        return self._columns[name]

    def _select(self, criteria: Criteria, candidates: Sequence[int]) -> Sequence[int]:
        match criteria:
            case AllOf(terms):
                # Nearly everything is of the wanted class, so that test saves least.
                for term in sorted(terms, key=_is_about_class):
                    candidates = self._select(term, candidates)
                return candidates
            case AnyOf(terms):
                return sorted({index for term in terms for index in self._select(term, candidates)})
            case Exists(name, expected) if name in SEARCHABLE:
                column = self.column(name)
                return [index for index in candidates if bool(column[index]) == expected]
            case Comparison(name, relation, value) if name in SEARCHABLE:
                return _compare(self.column(name), candidates, relation, fold(value))
            case Exists(expected=False):
                return candidates
        return ()


def _is_about_class(criteria: Criteria) -> bool:
    return isinstance(criteria, Comparison) and criteria.property == "upnp:class"


def _natural(value: _Value) -> str:
    return sort_key(value[0] if isinstance(value, tuple) else str(value))


def _frame(value: _Value) -> str:
    if value is None or value == ():
        return ""
    return _EDGE + fold(_EDGE.join(value) if isinstance(value, tuple) else str(value)) + _EDGE


def _compare(column: list[str], candidates: Sequence[int], relation: str, value: str) -> list[int]:
    """No comparison is true of a property that an entry lacks."""
    whole, part = f"{_EDGE}{value}{_EDGE}", value or _EDGE
    if needle := {"=": whole, "contains": part, "startswith": _EDGE + value}.get(relation):
        return [index for index in candidates if needle in column[index]]
    if needle := {"!=": whole, "doesnotcontain": part}.get(relation):
        return [index for index in candidates if column[index] and needle not in column[index]]
    if relation == "derivedfrom":
        subclass = f"{_EDGE}{value}."
        accepted = {text for text in set(column) if subclass in text or whole in text}
    else:
        accepted = {
            text
            for text in set(column)
            if any(_in_order(each, relation, value) for each in text.split(_EDGE)[1:-1])
        }
    return [index for index in candidates if column[index] in accepted]


def _in_order(left: str, relation: str, right: str) -> bool:
    if left.isdecimal() and right.isdecimal():
        width = max(len(left), len(right))
        left, right = left.zfill(width), right.zfill(width)
    return _ORDERS[relation](left, right)
