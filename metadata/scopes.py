"""Which items a metadata job is for. Its subject is "", "all", a library's id or "item:ID"."""

from dataclasses import dataclass

from django.db.models import QuerySet

from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item, Library
from ister.db import bulk
from ister.jobs.models import Job

FOLLOW_UP = "metadata"  # After a directory's scan.
BACKFILL = "metadata_backfill"  # Every hour, and on request.
EVERYTHING = "all"
ITEM_PREFIX = "item:"


@dataclass(frozen=True, slots=True)
class ItemScope:
    library_id: int | None = None
    item_ids: list[int] | None = None
    is_requested: bool = False  # By an admin.

    def libraries(self) -> QuerySet[Library]:
        return (
            Library.objects.filter(pk=self.library_id) if self.library_id else Library.objects.all()
        )

    def overlaps(self, other: "ItemScope") -> bool:
        """Say whether two scopes share items. A job for one item is small, so it never waits."""
        if self.item_ids is not None or other.item_ids is not None:
            return False
        return None in (self.library_id, other.library_id) or self.library_id == other.library_id


def scope_of(job: Job) -> ItemScope:
    if job.directory is not None:
        return ItemScope(job.directory.library_id)
    if job.subject.startswith(ITEM_PREFIX):
        item_id = int(job.subject.removeprefix(ITEM_PREFIX))
        return ItemScope(item_ids=[*cascade(item_id), *holders(item_id)], is_requested=True)
    library_id = int(job.subject) if job.subject.isdecimal() else None
    return ItemScope(library_id, is_requested=bool(job.subject))


def cascade(item_id: int) -> list[int]:
    """Return the item, its works and parts, and theirs."""
    found, newest = {item_id}, {item_id}
    while newest:
        below = (bulk.select(Item.objects.all(), by, newest, "pk") for by in ("parent", "person"))
        newest = {pk for rows in below for (pk,) in rows} - found
        found |= newest
    return sorted(found)


def holders(item_id: int) -> list[int]:
    """Return an episode's season and then its show, through which it is looked up."""
    parts = Item.objects.filter(pk=item_id, kind__in=(ItemKind.EPISODE, ItemKind.SEASON))
    return [pk for row in parts.values_list("parent", "parent__parent") for pk in row if pk]
