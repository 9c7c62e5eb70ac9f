"""Loads what is known about items before any provider is asked."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from ister.catalog.identity import year_of
from ister.catalog.kinds import ItemKind, LibraryType, Origin
from ister.catalog.models import ExternalId, Item, Metadata
from ister.catalog.queries.people import libraries_by_maker
from ister.db import bulk
from metadata.findings import EpisodeSlot, Subject
from metadata.matching import likeness_key
from metadata.models import Match
from scanning.naming.meanings import VARIOUS_ARTISTS
from scanning.register.artists import UNKNOWN_ARTIST
from scanning.register.books import UNKNOWN_AUTHOR

NOBODY = (UNKNOWN_ARTIST, UNKNOWN_AUTHOR)
PLACEHOLDERS = (*NOBODY, VARIOUS_ARTISTS)
Ids = dict[int, dict[str, str]]


class _Row(NamedTuple):
    """Every hourly pass reads every item, and model instances would double its cost."""

    pk: int
    kind: str
    name: str
    number: float | None
    stated_year: int | None
    details: dict[str, Any] | None
    parent_id: int | None
    person_id: int | None
    person__name: str | None
    library_id: int | None
    library__type: str | None


def load_subjects(item_ids: Collection[int], library_types: Collection[str] = ()) -> list[Subject]:
    """Load what to ask providers. An admin's title is left out, so that renaming keeps a match.

    A person stands for a library that has works of theirs, if possible one of `library_types`.
    """
    chosen = Item.objects.filter(pk__among=list(item_ids)).order_by("pk")
    items = list(map(_Row._make, chosen.values_list(*_Row._fields)))
    homes = libraries_by_maker([item.pk for item in items if item.library_id is None])
    for n, item in enumerate(items):
        if item.pk in homes:
            library_id, library_type = min(
                homes[item.pk], key=lambda h: (h[1] not in library_types, h)
            )
            items[n] = item._replace(library_id=library_id, library__type=library_type)
    titles: dict[int, list[str]] = defaultdict(list)
    years = {}
    local = Metadata.objects.filter(origin__in=(Origin.SIDECAR, Origin.CONTENT))
    for pk, origin, title, released in bulk.select(
        local.order_by("origin", "pk"), "item", item_ids, "item", "origin", "title", "released"
    ):
        titles[pk] += [title] if title else []
        if pk not in years and (year := year_of(released)):
            years[pk] = (origin, year)
    ids, picks, leads = _ids(items)
    _add_leads(items, leads)
    episodes, series = _episodes(items), _series_by_author(items)
    subjects = []
    for item in items:
        origin, year = years.get(item.pk, (Origin.GUESS, None))
        is_placed = item.parent_id and not leads[item.pk].pop("series", None)
        subjects.append(
            Subject(
                item.pk,
                item.library_id,
                item.library__type,
                item.kind,
                tuple(dict.fromkeys([*titles[item.pk][:2], item.name])),
                year if origin == Origin.SIDECAR else item.stated_year or year,
                None if item.person__name in NOBODY else item.person__name,
                int(item.number or 0) if item.kind == ItemKind.SEASON else 0,
                ids[item.pk],
                picks[item.pk],
                leads[item.pk],
                _slots(episodes[item.pk]),
                () if is_placed or item.kind != ItemKind.BOOK else tuple(series[item.person_id]),
                (item.details or {}).get("title_with_year"),
            )
        )
    return subjects


def _ids(items: list[_Row]) -> tuple[Ids, Ids, Ids]:
    ids: Ids = defaultdict(dict)
    picks: Ids = defaultdict(dict)
    leads: Ids = defaultdict(dict)
    by_id = {item.pk: item for item in items}
    stored = ExternalId.objects.order_by("origin", "pk")
    for pk, origin, scheme, value in bulk.select(
        stored, "item", by_id, "item", "origin", "scheme", "value"
    ):
        if origin != Origin.PROVIDER:
            (picks if origin == Origin.MANUAL else ids)[pk].setdefault(scheme, value)
        elif by_id[pk].library_id is None and scheme == "tmdb":  # From the cast that named them.
            leads[pk][scheme] = value
    for item in items:
        if app_id := (item.details or {}).get("steam_app_id"):
            ids[item.pk]["steam"] = str(app_id)
        if item.kind == ItemKind.SEASON:  # Its id would be the season's own; the show's is needed.
            ids[item.pk].clear()
    return ids, picks, leads


def _add_leads(items: list[_Row], leads: Ids) -> None:
    matched = Match.objects.exclude(external_id=None).order_by("pk")
    seasons = [item for item in items if item.kind == ItemKind.SEASON]
    shows = dict(
        bulk.select(matched, "item", {item.parent_id for item in seasons}, "item", "external_id")
    )
    for season in seasons:
        if season.parent_id in shows:
            leads[season.pk]["tmdb"] = shows[season.parent_id]
    people = {item.pk: likeness_key(item.name) for item in items if item.kind == ItemKind.PERSON}
    placed = [item.pk for item in items if item.kind == ItemKind.BOOK and item.parent_id]
    for pk, details in bulk.select(matched, "item", [*people, *placed], "item", "details"):
        scheme = "wikidata" if pk in people else "series"
        if details.get(scheme):
            leads[pk].setdefault(scheme, details[scheme])
    for pk, details in bulk.select(matched, "item__person", people, "item__person", "details"):
        for scheme, creators in details.get("creators", {}).items():
            for name, value in creators.items():
                if value and likeness_key(name) == people[pk]:
                    leads[pk].setdefault(scheme, value)


def _episodes(items: list[_Row]) -> dict[int, list[tuple[Any, ...]]]:
    seasons = [item.pk for item in items if item.kind == ItemKind.SEASON]
    episodes = Item.objects.filter(visible=True).order_by("pk")
    return bulk.grouped(episodes, "parent", seasons, "pk", "number", "details", "name")


def _slots(episodes: list[tuple[Any, ...]]) -> tuple[EpisodeSlot, ...]:
    places = [(int(number or 0), (details or {}).get("date")) for _, number, details, _ in episodes]
    counts = Counter(places)
    return tuple(
        EpisodeSlot(pk, *place, name if counts[place] > 1 or "on_disc" in (details or ()) else None)
        for (pk, _, details, name), place in zip(episodes, places, strict=True)
    )


def _series_by_author(items: list[_Row]) -> dict[Any, list[str]]:
    authors = {item.person_id for item in items if item.kind == ItemKind.BOOK} - {None}
    series = Item.objects.filter(library__type=LibraryType.BOOK, kind=ItemKind.SERIES, visible=True)
    return bulk.grouped(series.order_by("pk"), "person", authors, "name")
