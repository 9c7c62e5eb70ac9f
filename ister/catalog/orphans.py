"""Hiding items whose files are gone, and deleting those that nobody would miss."""

from collections.abc import Iterable, Iterator

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from ister.catalog.identity import normalize
from ister.catalog.kinds import FileState, ItemKind
from ister.catalog.models import Credit, Item, ItemFile, Library
from ister.catalog.titles import refresh_titles
from ister.catalog.user_data import has_user_data, transfer_user_data
from ister.db import bulk

ITEMS_A_STEP = 5000
_THIS = OuterRef("pk")
_IN_USE = (
    Exists(ItemFile.objects.filter(item=_THIS, is_extra=False, file__state=FileState.OK))
    | Exists(Item.objects.filter(parent=_THIS, visible=True))
    | Exists(Item.objects.filter(person=_THIS, visible=True))
    | Exists(Credit.objects.filter(person=_THIS, item__visible=True))
)
_REFERRED_TO = (
    Exists(ItemFile.objects.filter(item=_THIS, is_extra=False))
    | Exists(Item.objects.filter(parent=_THIS))
    | Exists(Item.objects.filter(person=_THIS))
    | Exists(Credit.objects.filter(person=_THIS))
)
# Podcasts exist by subscription, whether or not anything is downloaded.
_FROM_FILES = ~Q(kind__in=(ItemKind.PODCAST, ItemKind.PODCAST_EPISODE))


def settle_visibility(item_ids: Iterable[int]) -> None:
    """Show or hide these items, and then their parents and people, by what still uses them."""
    pending = set(item_ids)
    while pending:
        rows = bulk.select(
            Item.objects.filter(_FROM_FILES).annotate(in_use=_IN_USE),
            "pk",
            pending,
            *("pk", "visible", "in_use", "parent_id", "person_id"),
        )
        flipped = [row for row in rows if row[1] != row[2]]
        bulk.update(Item, ("visible",), [(row[2], row[0]) for row in flipped])
        credited = bulk.select(Credit.objects.all(), "item", [r[0] for r in flipped], "person_id")
        pending = {row[0] for row in credited} | {pk for row in flipped for pk in row[3:] if pk}


def delete_abandoned_items(library_id: int) -> int:
    """Pass on what hidden items hold, delete the ones left empty, and return how many changed."""
    return sum(deleting_abandoned_items(library_id))


def deleting_abandoned_items(library_id: int) -> Iterator[int]:
    """Do so in short transactions, and yield how many items each changed."""
    for item_id, successor_id in _successors(library_id).items():
        with transaction.atomic():
            Library.lock(library_id)
            transfer_user_data(item_id, successor_id)
            refresh_titles([successor_id])
        yield 1
    hidden = Item.objects.filter(_FROM_FILES, library=library_id, visible=False)
    unused = hidden.exclude(_REFERRED_TO).values_list("pk", flat=True)
    seen: set[int] = set()
    # Deleting an item may leave its parent and its people unused.
    while candidates := set(unused.all()) - seen:
        seen |= candidates
        for item_ids in bulk.chunked(sorted(candidates), ITEMS_A_STEP):
            with transaction.atomic():
                Library.lock(library_id)
                still_unused = set(unused.filter(pk__among=item_ids))
                abandoned = still_unused - has_user_data(still_unused)
                bulk.delete(Item, abandoned)
            yield len(abandoned)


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
