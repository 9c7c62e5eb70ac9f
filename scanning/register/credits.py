"""Keeps the artists of tracks."""

from collections.abc import Collection, Mapping, Sequence

from ister.catalog.kinds import CreditType
from ister.catalog.models import Credit
from ister.db import bulk

_COLUMNS = ("item_id", "person_id", "type", "position")
_PRIMARY, _FEATURED = CreditType.PRIMARY.value, CreditType.FEATURED.value


def write_artists(
    artists: Mapping[int, Sequence[int]], credited_before: Collection[int]
) -> set[int]:
    """Credit each track with its people, the primary first. Return who was credited before."""
    wanted = [
        (track_id, person_id, _FEATURED if position else _PRIMARY, position)
        for track_id, person_ids in artists.items()
        for position, person_id in enumerate(dict.fromkeys(person_ids))
    ]
    stored = bulk.select(Credit.objects.all(), "item", credited_before, *_COLUMNS, "pk")
    bulk.reconcile(Credit, _COLUMNS, stored, wanted, key_length=2)
    return {row[1] for row in stored}
