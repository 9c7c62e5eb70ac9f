"""Splitting and merging by hand. Both pin files to items, which every later scan honours."""

from collections.abc import Collection
from uuid import uuid4

from django.db import transaction

from ister.catalog import people
from ister.catalog.changes import Change, changing, libraries_showing
from ister.catalog.identity import Claim, claim_as_json, item_key, joined, stored_claim
from ister.catalog.kinds import KINDS, FileState, ItemKind
from ister.catalog.models import File, Item, ItemFile, Library, Pin
from ister.catalog.user_data import transfer_user_data
from ister.db import bulk
from ister.errors import IsterError
from ister.jobs import todo
from scanning.register.groups import register_again

_LINKS = ItemFile.objects.filter(is_extra=False)
_BELOW = ("item", "item__parent", "item__parent__parent")
_BY_PERSON = ("item__person", "item__parent__person", "item__credits__person")
_NOT_FROM_FILES = (ItemKind.PODCAST, ItemKind.PODCAST_EPISODE)


def files_of(item: Item) -> list[File]:
    """Return the present files of an item and of its parts, or of a person's works."""
    files = File.objects.filter(pk__among=_file_ids(item), state=FileState.OK)
    return list(files.select_related("folder", "directory").order_by("directory", "path"))


def split_item(item: Item, file_ids: Collection[int]) -> Item:
    """Make a new item of some of an item's files, and return it. Their plays go with them."""
    _check_kind(item)
    with changing(*libraries_showing([item.pk])) as change:
        present, chosen = {file.pk for file in files_of(item)}, set(file_ids)
        if not chosen <= present:
            raise IsterError(f"Not all of these files belong to {item.title}. Reload the page.")
        if not chosen or chosen == present:
            raise IsterError("Choose the files of the other work: at least one, and not all.")
        new = Item.objects.create(
            library_id=item.library_id,
            kind=item.kind,
            key=item_key(item.kind, uuid4()),
            name=item.name,
            title=item.name,
            sort_name=item.sort_name,
        )
        _pin(item, _file_ids(item) - chosen, item)
        _pin(item, chosen, new)
        if item.kind == ItemKind.PERSON:
            # Without aliases, so that nothing but the pins leads to them.
            names = claim_as_json(Claim(_claim(item).keys), new.key)
            Item.objects.filter(pk=new.pk).update(claim=names)
        else:  # What each stands for is taken from its files again.
            people.write_claims({item.pk: Claim(frozenset([item.key]))})
        change.described.add(new.pk)
        change.relinked |= {item.pk, new.pk}
        _regroup(change, present)
        if {file.pk for file in files_of(new)} != chosen:
            raise IsterError(
                f"These files are one {KINDS[item.kind].noun} with others in their folder. "
                "Choose the whole folder, or move them to one of their own."
            )
    return Item.objects.get(pk=new.pk)


def merge_items(target: Item, other: Item) -> Item:
    """Give `target` the files, parts and user data of `other`, and return it."""
    _check_kind(target)
    if target.pk == other.pk:
        raise IsterError("Choose two different items.")
    if (target.kind, target.library_id) != (other.kind, other.library_id):
        raise IsterError("Only items of one kind and one library can be merged.")
    with changing(*libraries_showing([target.pk, other.pk])) as change:
        claim = joined([_claim(target), _claim(other)])
        if target.kind == ItemKind.PERSON:
            people.merge_people(change, target.pk, other.pk, claim)
        else:
            file_ids = _file_ids(target) | _file_ids(other)
            _pin(target, _file_ids(target), target)
            _pin(other, _file_ids(other), target)
            people.write_claims({target.pk: claim._replace(pin=target.pk)})
            _regroup(change, file_ids)
            if files_of(other):
                raise IsterError(f"{other.title} comes from a provider, so it cannot be merged.")
    return Item.objects.get(pk=target.pk)


def is_regrouped(item: Item) -> bool:
    """Say whether an admin's split or merge decides what the item holds."""
    return (
        item.pins.exists()
        or Item.objects.filter(successor=item, key__startswith=people.MERGED_KEY).exists()
    )


def regroup_by_files(item: Item) -> int:
    """Forget an item's splits and merges. Return the id of the item that stands for it now."""
    _check_kind(item)
    with transaction.atomic(), changing(*libraries_showing([item.pk])):
        item.pins.all().delete()
        if item.kind == ItemKind.PERSON:
            people.unmerge_person(item.pk)
        return regroup(item)


def regroup(item: Item) -> int:
    """Decide anew what an item's files are. Return the id of the item that stands for it now."""
    with changing(*libraries_showing([item.pk])) as change:
        _regroup(change, _file_ids(item))
    return Item.objects.values_list("successor", flat=True).get(pk=item.pk) or item.pk


def _regroup(change: Change, file_ids: Collection[int]) -> None:
    files = File.objects.filter(pk__among=file_ids)
    for library in Library.objects.filter(pk__in=files.values("directory__library")):
        register_again(change, library, file_ids)
    replaced = Item.objects.filter(pk__among=change.relinked).exclude(successor=None)
    for item_id, successor_id in replaced.values_list("pk", "successor"):
        transfer_user_data(item_id, successor_id)
        change.described |= {item_id, successor_id}
    for directory_id in files.values_list("directory", flat=True).distinct():
        todo.request("register", directory_id)  # For the stages that follow it.


def _pin(source: Item, file_ids: Collection[int], target: Item) -> None:
    """Pin the files that `source` has to `target`."""
    links = bulk.grouped(_LINKS.order_by("start_ms", "pk"), "file", file_ids, "item_id")
    paths = bulk.select(File.objects.all(), "pk", file_ids, "pk", "path")
    Pin.objects.filter(item__in=(source, target), file__among=file_ids).delete()
    rows = [
        (pk, path, links[pk].index(source.pk) if links[pk][1:] and source.pk in links[pk] else None)
        for pk, path in paths
    ]
    bulk.insert(Pin, ("file_id", "path", "position"), rows, item_id=target.pk)


def _file_ids(item: Item) -> set[int]:
    paths = _BY_PERSON if item.kind == ItemKind.PERSON else _BELOW
    return {pk for path in paths for (pk,) in bulk.select(_LINKS, path, [item.pk], "file_id")}


def _claim(item: Item) -> Claim:
    return stored_claim(*Item.objects.values_list("pk", "key", "claim").get(pk=item.pk))


def _check_kind(item: Item) -> None:
    if item.kind in _NOT_FROM_FILES:
        raise IsterError("A podcast follows its feed, so it cannot be split or merged.")
