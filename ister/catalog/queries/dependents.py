"""What else looks different when a file or a person changes, for those who follow `changes`."""

from collections.abc import Collection, Iterable

from ister.catalog.models import Credit, Image, Item, ItemFile, Metadata, Stream
from ister.db import bulk


def items_using(file_ids: Collection[int]) -> set[int]:
    """Return the items that these files hold, picture or describe, whether present or not."""
    tables = (ItemFile.objects.all(), Image.objects.all(), Metadata.objects.all())
    return {pk for rows in tables for (pk,) in bulk.select(rows, "file", file_ids, "item")}


def files_using(sidecar_ids: Iterable[int]) -> set[int]:
    """Return the files that have a stream in one of these sidecars."""
    return {pk for (pk,) in bulk.select(Stream.objects.all(), "sidecar", sidecar_ids, "file")}


def items_naming(person_ids: Collection[int]) -> set[int]:
    """Return the items that are by these people, or that credit them."""
    own = bulk.select(Item.objects.all(), "person", person_ids, "pk")
    credited = bulk.select(Credit.objects.all(), "person", person_ids, "item")
    return {pk for (pk,) in (*own, *credited)}
