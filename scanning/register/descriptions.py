"""Keeps the metadata, ids and credits that files gave their items."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from django.db.models import Q

from ister.catalog.kinds import ACTING, PERFORMING, CreditType, Origin
from ister.catalog.models import Credit, ExternalId, Metadata
from ister.db import bulk
from ister.media.facts import Description

_METADATA = ("item_id", "file_id", "origin", "title", "description", "tagline", "released")
_METADATA_COLUMNS = (*_METADATA, "language", "genres", "age_rating", "collection", "details")
_ID_COLUMNS = ("item_id", "file_id", "scheme", "origin", "value")


def write_descriptions(
    described_before: Collection[int],
    descriptions: Iterable[tuple[int, int, Origin, Description]],
) -> set[int]:
    """Replace what these files said by (item, file, origin, description).

    Return the items that they described before.
    """
    metadata, ids = [], []
    for item_id, file_id, origin, said in descriptions:
        texts = (said.title, said.text, said.tagline, said.released)
        facts = (said.age_rating, said.collection, said.details or None)
        if any(texts) or said.genres or said.language or any(facts):
            genres = list(said.genres) or None
            metadata.append((item_id, file_id, int(origin), *texts, said.language, genres, *facts))
        if said.ids:
            ids += [(item_id, file_id, scheme, origin.value, v) for scheme, v in said.ids.items()]
    from_files = ~Q(origin__in=(Origin.MANUAL.value, Origin.PROVIDER.value))
    stored = bulk.select(
        Metadata.objects.filter(from_files), "file", described_before, *_METADATA_COLUMNS, "pk"
    )
    bulk.reconcile(Metadata, _METADATA_COLUMNS, stored, metadata, key_length=3)
    stored_ids = bulk.select(
        ExternalId.objects.filter(from_files), "file", described_before, *_ID_COLUMNS, "pk"
    )
    bulk.reconcile(ExternalId, _ID_COLUMNS, stored_ids, ids, key_length=3)
    return {row[0] for row in stored}


_CREDIT_COLUMNS = ("item_id", "person_id", "type", "position")
_PRIMARY, _FEATURED = CreditType.PRIMARY.value, CreditType.FEATURED.value


def as_artists(person_ids: Sequence[int]) -> list[tuple[int, str]]:
    """Return a track's credits: the first is its primary artist, and the others are featured."""
    return [(pk, _FEATURED if n else _PRIMARY) for n, pk in enumerate(dict.fromkeys(person_ids))]


def write_credits(
    credits: Mapping[int, Sequence[tuple[int, str]]],
    credited_before: Collection[int],
    shared: Collection[int] = (),
) -> set[int]:
    """Give items their (person, type) credits, in order. Return who was credited before.

    Files elsewhere describe the `shared` items too, so those keep the types that are not named.
    """
    wanted = [
        (item_id, *credit, position)
        for item_id, own in credits.items()
        for position, credit in enumerate(dict.fromkeys(own))
    ]
    from_files = Credit.objects.exclude(type__in=ACTING)
    stored = [
        row
        for row in bulk.select(from_files, "item", credited_before, *_CREDIT_COLUMNS, "pk")
        if row[0] not in shared or any(row[2] == role for _, role in credits.get(row[0], ()))
    ]
    bulk.reconcile(Credit, _CREDIT_COLUMNS, stored, wanted, key_length=3)
    return {row[1] for row in stored}


def write_artists(
    artists: Mapping[int, Sequence[int]], credited_before: Collection[int]
) -> set[int]:
    """Replace the artists of tracks, and leave their other credits. Return who was credited."""
    stored = Credit.objects.filter(type__in=PERFORMING)
    old = bulk.select(stored, "item", credited_before, *_CREDIT_COLUMNS, "pk")
    wanted = [
        (track_id, *credit, position)
        for track_id, person_ids in artists.items()
        for position, credit in enumerate(as_artists(person_ids))
    ]
    bulk.reconcile(Credit, _CREDIT_COLUMNS, old, wanted, key_length=2)
    return {row[1] for row in old}
