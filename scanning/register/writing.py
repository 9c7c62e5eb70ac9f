"""Makes the catalog agree with a plan, writing only the differences."""

from collections.abc import Collection, Mapping
from typing import Any

from ister.catalog.changes import Change, write_genres
from ister.catalog.kinds import KINDS, ImageType, Origin
from ister.catalog.models import File, Image, ItemFile, Segment
from ister.db import bulk
from scanning.register import lineage
from scanning.register.descriptions import as_artists, write_credits, write_descriptions
from scanning.register.items import ItemWriter
from scanning.register.matching import Matcher
from scanning.register.people import write_people
from scanning.register.plan import Plan

_LINK_COLUMNS = ("item_id", "file_id", "start_ms", "duration_ms", "part", "edition")
_COVER_COLUMNS = ("item_id", "file_id", "embedded", "directory_id", "path")
_RETITLED_KINDS = {kind for kind, spec in KINDS.items() if spec.titled_by_content}


def write_plan(
    change: Change,
    library_id: int,
    plan: Plan,
    present: Mapping[int, int],
    absent_ids: set[int],
    considered: set[int],
) -> None:
    """Write the plan of the `present` files, which are given with their directories.

    Absent files keep their links for their return. Raise MoreFilesNeededError if the outcome
    depends on files that were not `considered`.
    """
    present_ids = set(present)
    links = ItemFile.objects.filter(is_extra=False).order_by("start_ms", "pk")
    all_old = bulk.select(links, "file", present_ids | absent_ids, *_LINK_COLUMNS, "pk")
    old_links = [link for link in all_old if link[1] in present_ids]
    linked_before = {link[1] for link in all_old}

    past = lineage.trace(plan, [link[:2] for link in all_old])
    write_people(change, plan, past, present_ids)
    items = ItemWriter(Matcher(library_id, plan, past, present_ids, considered))
    items.write(plan)

    new_links = [(link.item.id, *link[1:]) for link in plan.links]
    bulk.reconcile(ItemFile, _LINK_COLUMNS, old_links, new_links, key_length=2)
    reopen_analysis(_resliced(old_links, new_links))
    _write_covers(present, plan, linked_before & present_ids)
    described = write_descriptions(
        linked_before,
        [(item.id, file_id, origin, said) for item, file_id, origin, said in plan.descriptions],
    )
    credits = {
        track.id: as_artists([person.id for person in people])
        for track, people in plan.artists.items()
    }
    for item, people in plan.credits.items():
        credits.setdefault(item.id, []).extend((person.id, role.value) for person, role in people)
    credited = write_credits(credits, items.existed, shared=items.shared)

    retitled = {
        item.id
        for item, _, _, said in plan.descriptions
        if "sort_title" in said.details
        or (item.kind in _RETITLED_KINDS and (said.released or said.title not in (None, item.name)))
    }
    change.described |= items.existed | described | retitled
    write_genres(
        {
            item.id: said.genres
            for item, _, _, said in reversed(plan.descriptions)
            if said.genres and item.id not in change.described
        }
    )
    planned = {item.id for item in plan.items.values()}
    change.items |= planned
    change.files |= present_ids | absent_ids
    change.relinked |= ({link[0] for link in all_old} | items.displaced) - planned | credited


def _write_covers(
    directory_of: Mapping[int, int], plan: Plan, linked_before: Collection[int]
) -> None:
    wanted = [
        (item.id, file_id, path is None, directory_of[file_id] if path else None, path)
        for item, file_id, path in plan.covers
    ]
    covers = Image.objects.filter(origin=Origin.CONTENT)
    stored = bulk.select(covers, "file", linked_before, *_COVER_COLUMNS, "pk")
    constants = {"type": ImageType.COVER.value, "origin": Origin.CONTENT.value}
    bulk.reconcile(Image, _COVER_COLUMNS, stored, wanted, key_length=2, **constants)


def _resliced(old_links: list[tuple[Any, ...]], new_links: list[tuple[Any, ...]]) -> set[int]:
    changed = (
        {link[:4] for link in old_links} ^ {link[:4] for link in new_links} if old_links else ()
    )
    return {link[1] for link in changed} & {link[1] for link in old_links}


def reopen_analysis(file_ids: Collection[int]) -> None:
    """Drop the stills and detected marks of files whose slices have changed."""
    if file_ids:
        File.objects.filter(pk__among=file_ids).update(stills_version=0, segments_version=0)
        Segment.objects.filter(file__among=file_ids, manual=False).delete()
        Image.objects.filter(file__among=file_ids, origin=Origin.GUESS, selected=False).delete()
