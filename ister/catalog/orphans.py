"""Hidden items: passing on what they hold, and deleting those that nobody would miss."""

from collections.abc import Iterable, Iterator

from django.db.models import Exists, OuterRef

from ister.catalog.changes import FROM_FILES, Change, changing
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Credit, Item, ItemFile, Playlist, PlaylistEntry
from ister.catalog.people import delete_unused_people
from ister.catalog.user_data import has_user_data, transfer_user_data
from ister.db import bulk

ITEMS_A_STEP = 2000
_THIS = OuterRef("pk")
_REFERRED_TO = (
    Exists(ItemFile.objects.filter(item=_THIS, is_extra=False))
    | Exists(Item.objects.filter(parent=_THIS))
    | Exists(Item.objects.filter(person=_THIS))
    | Exists(Credit.objects.filter(person=_THIS))
)


def pass_to_successors() -> Iterator[None]:
    """Pass on, once, the user data of items whose files went to another. Yield after each."""
    succeeded = Item.objects.filter(successor__isnull=False, successor__visible=True, visible=False)
    succeeded = succeeded.exclude(kind=ItemKind.PERSON)  # Those are left to `people`.
    for item_id in sorted(has_user_data(succeeded.values_list("pk", flat=True))):
        item = succeeded.filter(pk=item_id)
        with changing(*item.values_list("library", "successor__library").first() or ()) as change:
            if successor_id := item.values_list("successor", flat=True).first():
                transfer_user_data(item_id, successor_id)
                # Or a rating that lost a clash would come back when its user clears the other.
                item.update(successor=None)
                change.described |= {item_id, successor_id}
        yield


def make_way(change: Change, pairs: Iterable[tuple[int, int]]) -> None:
    """Delete the items that were made for files which have got their hidden former items back.

    Each pair is a former item and the newer one. The former gets the other's user data, and takes
    its place at the next `register`. If that data clashes, the newer item stays and succeeds it.
    """
    former_of = {newer: former for former, newer in pairs if newer != former}
    while former_of:
        change.relinked.update(former_of)
        hidden = Item.objects.filter(visible=False)
        parent_of_former = dict(bulk.select(hidden, "pk", former_of.values(), "pk", "parent_id"))
        unused = bulk.select(Item.objects.exclude(_REFERRED_TO), "pk", former_of, "pk", "parent_id")
        parent_of = {pk: parent for pk, parent in unused if former_of[pk] in parent_of_former}
        holding = has_user_data(parent_of)
        for newer in holding:
            transfer_user_data(newer, former_of[newer])
        bulk.delete(Item, parent_of.keys() - has_user_data(holding))
        above = ((parent, parent_of_former[former_of[pk]]) for pk, parent in parent_of.items())
        change.relinked.update(parent for parent in parent_of.values() if parent)
        former_of = {
            newer: former for newer, former in above if newer and former and newer != former
        }


def rehome_playlists() -> None:
    """Move each playlist of a removed library to the library in which its entries have returned."""
    back = PlaylistEntry.objects.filter(playlist__library__removed=True, item__visible=True)
    homes = dict(back.order_by("-position").values_list("playlist", "item__library"))
    bulk.update(Playlist, ("library_id",), [(library, pk) for pk, library in homes.items()])


def delete_abandoned_items(library_id: int) -> Iterator[None]:
    """Delete the hidden items that hold nothing. Yield after each transaction."""
    hidden = Item.objects.filter(FROM_FILES, library=library_id, visible=False)
    unused = hidden.exclude(_REFERRED_TO).values_list("pk", flat=True)
    seen: set[int] = set()
    # Deleting an item may leave its parent and its people unused.
    while candidates := set(unused.all()) - seen:
        seen |= candidates
        for item_ids in bulk.chunked(sorted(candidates), ITEMS_A_STEP):
            with changing(library_id) as change:
                still_unused = set(unused.filter(pk__among=item_ids))
                abandoned = still_unused - has_user_data(still_unused)
                bulk.delete(Item, abandoned)
                change.items |= abandoned
            yield
    delete_unused_people()
    yield
