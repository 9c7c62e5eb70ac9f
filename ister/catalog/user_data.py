"""What someone made never goes with its item: it passes to a successor, or keeps the item alive."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import ForeignObjectRel, QuerySet

from ister.catalog.models import Item
from ister.db import bulk


def item_relations() -> list[ForeignObjectRel]:
    fields = Item._meta.get_fields(include_hidden=True)
    return [field for field in fields if isinstance(field, ForeignObjectRel)]


def has_user_data(item_ids: Iterable[int]) -> set[int]:
    """Return those of the items that hold user state, manual edits or marks."""
    wanted = list(item_ids)
    return {
        row[0]
        for rows, field in _precious_rows()
        for row in bulk.select(rows.distinct(), field, wanted, field)
    }


def transfer_user_data(item_id: int, successor_id: int) -> None:
    """Pass an item's state on. Where only one row may exist, the successor's own stands."""
    for rows, field in _precious_rows():
        for row_id in list(rows.filter(**{field: item_id}).values_list("pk", flat=True)):
            row = rows.model._base_manager.filter(pk=row_id)
            try:
                with transaction.atomic():
                    row.update(**{field: successor_id})
            except IntegrityError:
                row.delete()


def _precious_rows() -> Iterator[tuple[QuerySet[Any], str]]:
    for relation in item_relations():
        model: Any = relation.related_model
        rule = model.user_rows[relation.field.name]
        if rule is not None:
            yield model._base_manager.filter(rule).order_by(), relation.field.name
