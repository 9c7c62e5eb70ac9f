"""Deleting the hidden items that nobody would miss."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef

from ister.catalog.changes import FROM_FILES, changing
from ister.catalog.identity import normalize
from ister.catalog.kinds import FileState, ItemKind
from ister.catalog.models import Credit, Item, ItemFile
from ister.catalog.user_data import has_user_data, transfer_user_data
from ister.db import bulk

ITEMS_A_STEP = 5000
_THIS = OuterRef("pk")
_REFERRED_TO = (
    Exists(ItemFile.objects.filter(item=_THIS, is_extra=False))
    | Exists(Item.objects.filter(parent=_THIS))
    | Exists(Item.objects.filter(person=_THIS))
    | Exists(Credit.objects.filter(person=_THIS))
)


def delete_abandoned_items(library_id: int) -> Iterator[None]:
    """Pass on what hidden items hold, and delete the empty ones. Yield after each transaction."""
    for item_id, successor_id in _successors(library_id).items():
        with changing(library_id) as change:
            transfer_user_data(item_id, successor_id)
            change.described |= {item_id, successor_id}
        yield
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


def _successors(library_id: int) -> dict[int, int]:
    """An item's successor took over its files; a track's is also the same song on another album."""
    hidden = Item.objects.filter(library=library_id, visible=False)
    holding = has_user_data(hidden.values_list("pk", flat=True))
    columns = ("pk", "kind", "person_id", "name", "successor_id", "successor__visible")
    rows = bulk.select(hidden, "pk", holding, *columns)
    tracks = Item.objects.filter(library=library_id, kind=ItemKind.TRACK, visible=True)
    artists = {row[2] for row in rows if row[1] == ItemKind.TRACK}
    songs = {
        (person_id, normalize(name)): pk
        for pk, person_id, name in bulk.select(
            tracks.order_by("-pk"), "person", artists, "pk", "person_id", "name"
        )
    }
    # Its file is there, and may be read tomorrow.
    failed = ItemFile.objects.filter(file__state=FileState.FAILED)
    unreadable = {row[0] for row in bulk.select(failed, "item", holding, "item_id")}
    successors = {}
    for pk, kind, person_id, name, successor_id, successor_visible in rows:
        song = (person_id, normalize(name))
        if successor_visible:
            successors[pk] = successor_id
        elif kind == ItemKind.TRACK and pk not in unreadable and song in songs:
            successors[pk] = songs[song]
    return successors
