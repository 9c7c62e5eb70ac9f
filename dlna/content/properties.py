"""The UPnP properties of entries, and sorting by them."""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import filterfalse

from dlna.upnp.criteria import SortKey
from dlna.upnp.didl import format_duration
from dlna.upnp.objects import DidlEntry
from ister.catalog.identity import sort_key

Value = str | int | tuple[str, ...] | None


def _duration(entry: DidlEntry) -> str | None:
    duration_ms = entry.resource.duration_ms if entry.resource else None
    return format_duration(duration_ms) if duration_ms else None


def _artists(entry: DidlEntry) -> tuple[str, ...]:
    details = entry.details
    return (*details.artists, details.album_artist) if details.album_artist else details.artists


_get = operator.attrgetter
SORTABLE: dict[str, Callable[[DidlEntry], Value]] = {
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
SEARCHABLE: dict[str, Callable[[DidlEntry], Value]] = {
    **SORTABLE,
    "dc:description": _get("details.description"),
    "upnp:albumArtURI": _get("details.art_path"),
    "res": lambda entry: entry.resource.format.extension if entry.resource else None,
    "@id": _get("id"),
    "@parentID": _get("parent_id"),
    "@refID": lambda entry: entry.ref_id if entry.resource else None,
}


def sort_positions(
    located: Iterable[tuple[int, DidlEntry]], keys: Sequence[SortKey]
) -> Sequence[int]:
    """Sort by the keys. Entries that lack a property come last, and ties keep their order."""
    getters, natural = [SORTABLE[key.property] for key in keys], lru_cache(1024)(_natural)
    rows = [(*[natural(get(entry)) for get in getters], at) for at, entry in located]
    for column, key in reversed([*enumerate(keys)]):
        text_of = operator.itemgetter(column)
        having = sorted(filter(text_of, rows), key=text_of, reverse=key.descending)
        rows = [*having, *filterfalse(text_of, rows)]
    return [row[-1] for row in rows]  # type: ignore[misc]


def _natural(value: Value) -> str:
    if value is None or value == ():
        return ""
    return sort_key(value[0] if isinstance(value, tuple) else str(value))
