"""Keeps the metadata and ids that files gave their items."""

from collections.abc import Collection, Iterable

from django.db.models import Q

from ister.catalog.kinds import Origin
from ister.catalog.models import ExternalId, Metadata
from ister.db import bulk
from ister.media.facts import Description

_METADATA = ("item_id", "file_id", "origin", "title", "description", "tagline", "released")
_METADATA_COLUMNS = (*_METADATA, "language", "genres")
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
        if any(texts) or said.genres or said.language:
            genres = list(said.genres) or None
            metadata.append((item_id, file_id, int(origin), *texts, said.language, genres))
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
