"""What stands in for an item that is gone: the same recording on another album, or a copy.

The stand-in borrows plays and places in playlists and queues, and gets a copy of each rating and
the like that it lacks. The loan ends when the item returns, or when the stand-in goes too.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from django.apps import apps
from django.db import IntegrityError, transaction
from django.db.models import JSONField, Model, Q
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from ister.catalog.changes import changing
from ister.catalog.identity import normalize
from ister.catalog.kinds import FileState, ItemKind
from ister.catalog.models import (
    FormerFile,
    Item,
    ItemFile,
    Loan,
    PlaylistEntry,
    QueueEntry,
)
from ister.catalog.user_data import has_user_data, user_rows
from ister.db import bulk

MAX_LENGTH_DIFFERENCE_MS = 2000
_LINKS = ItemFile.objects.filter(is_extra=False)


class _Track(NamedTuple):
    item_id: int
    item__person_id: int | None
    item__name: str
    duration_ms: int | None
    recording: str | None

    @property
    def song(self) -> tuple[int | None, str]:
        return self.item__person_id, normalize(self.item__name)

    def sounds_like(self, other: "_Track") -> bool:
        """Say whether two tracks of one song have one length, and no ids that tell them apart."""
        if not (self.duration_ms and other.duration_ms) or (self.recording and other.recording):
            return False
        return abs(self.duration_ms - other.duration_ms) <= MAX_LENGTH_DIFFERENCE_MS


def end_loans() -> None:
    """Give items back what they lent, if they have returned or their stand-in has gone."""
    over = Loan.objects.filter(Q(item__visible=True) | Q(stand_in__visible=False))
    for pk, *library_ids in list(over.values_list("pk", "item__library", "stand_in__library")):
        with changing(*library_ids) as change:
            if loan := Loan.objects.filter(pk=pk).first():
                _give_back(loan)
                change.items |= {loan.item_id, loan.stand_in_id}


def lend(stand_ins: Mapping[int, int]) -> None:
    """Have each of these items, if it is gone and has not done so yet, lend to its stand-in."""
    for item_id in has_user_data(_gone(set(stand_ins))):
        both = Item.objects.filter(pk__in=(item_id, stand_ins[item_id]))
        with changing(*both.values_list("library", flat=True)) as change:
            if _gone({item_id}) and both.filter(visible=True).exists():
                _lend(item_id, stand_ins[item_id])
                change.items |= {item_id, stand_ins[item_id]}


def same_recordings(library_id: int) -> dict[int, int]:
    """Return, for each gone track with user data, the same recording on another album."""
    tracks = Item.objects.filter(library=library_id, kind=ItemKind.TRACK)
    gone = has_user_data(_gone(set(tracks.filter(visible=False).values_list("pk", flat=True))))
    if not gone:
        return {}
    links = _LINKS.alias(facts=Cast("file__facts_json", JSONField()))
    links = links.annotate(recording=KT("facts__tags__recording_id")).order_by("item")
    present = links.filter(item__library=library_id, file__state=FileState.OK)
    wanted = list(map(_Track._make, bulk.select(links, "item", gone, *_Track._fields)))
    ids = {track.recording for track in wanted if track.recording}
    with_id = dict(bulk.select(present.reverse(), "recording", ids, "recording", "item_id"))
    songs = defaultdict(list)
    artists = {track.item__person_id for track in wanted}
    for track in map(_Track._make, bulk.select(present, "item__person", artists, *_Track._fields)):
        songs[track.song].append(track)
    found = {}
    for track in wanted:
        alike = (other.item_id for other in songs[track.song] if track.sounds_like(other))
        if stand_in_id := with_id.get(track.recording) or next(alike, None):
            found[track.item_id] = stand_in_id
    return found


def _gone(item_ids: set[int]) -> set[int]:
    """Return the items whose files are all missing: none is hidden, unreadable or removed."""
    elsewhere = (
        _LINKS.exclude(file__state=FileState.MISSING),
        FormerFile.objects.filter(removed=True),
        Loan.objects.all(),
    )
    return item_ids - {
        row[0] for rows in elsewhere for row in bulk.select(rows, "item", item_ids, "item_id")
    }


def _lend(item_id: int, stand_in_id: int) -> None:
    moved, copied = {}, defaultdict(list)
    for model in _personal_models():
        rows = model._base_manager.filter(item=item_id)
        if _has_one_row_an_item(model):
            for row in rows:
                row.pk, row.item_id = None, stand_in_id
                with suppress(IntegrityError), transaction.atomic():
                    row.save()
                    copied[model._meta.label].append((row.pk, _values(model, row.pk)))
        elif row_ids := list(rows.values_list("pk", flat=True)):
            moved[model._meta.label] = row_ids
            rows.update(item=stand_in_id)
    Loan.objects.create(item_id=item_id, stand_in_id=stand_in_id, moved=moved, copied=copied)


def _give_back(loan: Loan) -> None:
    for label, row_ids in loan.moved.items():
        apps.get_model(label)._base_manager.filter(pk__among=row_ids).update(item=loan.item_id)
    for label, copies in loan.copied.items() if loan.item_id != loan.stand_in_id else ():
        model = apps.get_model(label)
        # A copy that its user has changed is the stand-in's own.
        bulk.delete(model, [pk for pk, values in copies if _values(model, pk) == values])
    loan.delete()


def _personal_models() -> Iterator[Any]:
    """Yield the models of what users do with items. An admin's edits are not lent."""
    for rows, field in user_rows():
        has_user = hasattr(rows.model, "user") or rows.model in (PlaylistEntry, QueueEntry)
        if has_user and field == "item":
            yield rows.model


def _has_one_row_an_item(model: type[Model]) -> bool:
    return any("item" in getattr(rule, "fields", ()) for rule in model._meta.constraints)


def _values(model: type[Model], row_id: int) -> dict[str, str]:
    row = model._base_manager.filter(pk=row_id).values().first() or {}
    return {name: str(value) for name, value in row.items() if name != "item_id"}
