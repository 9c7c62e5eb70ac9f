"""What NFOs and the other side files say about their items."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from ister.catalog.changes import Change
from ister.catalog.kinds import Origin
from ister.media.facts import Description
from scanning.register.descriptions import write_descriptions
from scanning.register.people import write_nfo_casts

_NOTHING = Description()
_SINGLE_FIELDS = ("title", "text", "tagline", "released", "genres", "age_rating", "collection")


class Said(NamedTuple):
    item_id: int
    rank: int  # Of its kind of side file. The lowest wins.
    file_id: int
    description: Description


def write_said(change: Change, file_ids: Collection[int], found: list[Said]) -> None:
    """Replace what these side files said before."""
    by_item: dict[int, list[Said]] = defaultdict(list)
    for said in sorted(found, key=lambda said: said.rank):
        earlier = by_item[said.item_id]
        better = [other.description for other in earlier if other.rank < said.rank]
        earlier.append(said._replace(description=_without(said.description, better)))
    rows = [
        (said.item_id, said.file_id, Origin.SIDECAR, said.description)
        for own in by_item.values()
        for said in own
    ]
    change.described.update(write_descriptions(file_ids, rows), by_item)
    write_nfo_casts(change, file_ids, ((row[0], row[1], row[3]) for row in reversed(rows)))


def _without(described: Description, better: list[Description]) -> Description:
    """Leave out what better side files say, as the rows of one origin rank only by their age."""
    for other in better:
        blanks = {name: getattr(_NOTHING, name) for name in _SINGLE_FIELDS if getattr(other, name)}
        details = {key: v for key, v in described.details.items() if key not in other.details}
        described = replace(described, details=details, **blanks)
    return described
