"""What someone made never goes with its item: it passes to a successor, or keeps the item alive."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from django.apps import apps
from django.db import IntegrityError, transaction
from django.db.models import ForeignObjectRel, Model, QuerySet

from ister.catalog.models import ExternalId, Image, Item, Metadata
from ister.db import bulk

# An item has one edit for each value of these columns, though no constraint says so.
_ONE_EDIT_FOR_EACH: dict[type[Model], tuple[str, ...]] = {
    Metadata: ("origin",),
    ExternalId: ("scheme",),
    Image: ("type", "selected", "dismissed"),
}


def item_relations() -> list[ForeignObjectRel]:
    fields = Item._meta.get_fields(include_hidden=True)
    return [field for field in fields if isinstance(field, ForeignObjectRel)]


def user_rows() -> Iterator[tuple[QuerySet[Any], str]]:
    """Yield each model's rows that a person made, with the field that refers to the item."""
    for relation in item_relations():
        model: Any = relation.related_model
        rule = model.user_rows[relation.field.name]
        if rule is not None:
            yield model._base_manager.filter(rule).order_by(), relation.field.name


def has_user_data(item_ids: Iterable[int]) -> set[int]:
    """Return those of the items that hold user state, manual edits or marks."""
    wanted = list(item_ids)
    return {
        row[0]
        for rows, field in user_rows()
        for row in bulk.select(rows.distinct(), field, wanted, field)
    }


def transfer_user_data(item_id: int, successor_id: int) -> None:
    """Move an item's user data to another. Nothing is deleted.

    Where only one row may exist, the successor's own stands, and the other stays with its item.
    """
    for rows, field in user_rows():
        columns = _ONE_EDIT_FOR_EACH.get(rows.model, ())
        own = set(rows.filter(**{field: successor_id}).values_list(*columns)) if columns else ()
        for row_id, *values in list(rows.filter(**{field: item_id}).values_list("pk", *columns)):
            if tuple(values) not in own:
                move_row(rows.model, row_id, field, successor_id)


def user_rows_by_file(file_ids: Collection[int]) -> dict[int, dict[str, list[int]]]:
    """Return the ids, by model, of the plays, marks and the like that name each file."""
    found: dict[int, dict[str, list[int]]] = defaultdict(dict)
    for rows, _ in user_rows():
        if hasattr(rows.model, "file"):
            for file_id, row_ids in bulk.grouped(rows, "file_id", file_ids, "pk").items():
                found[file_id][rows.model._meta.label] = row_ids
    return dict(found)


def give_file(row_ids: Mapping[str, Iterable[int]], file_id: int) -> None:
    """Have the rows that `user_rows_by_file` returned name another file."""
    for label, own in row_ids.items():
        for row_id in own:
            move_row(apps.get_model(label), row_id, "file", file_id)


def move_row(model: type[Model], row_id: int, field: str, owner_id: int) -> None:
    """Give a row to an item or a file, unless a constraint says that it has such a row already."""
    with suppress(IntegrityError), transaction.atomic():
        model._base_manager.filter(pk=row_id).update(**{field: owner_id})
