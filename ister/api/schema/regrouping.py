"""Splitting and merging items by hand."""

from graphene import ID

from ister.api.engine.context import Context
from ister.api.engine.declare import list_of, mutation, query, required
from ister.catalog.queries.items import get_item, parse_id
from scanning.register import by_hand


@query(required(list_of(ID)), admin=True, id=ID(required=True))
def item_file_ids(context: Context, id: str) -> list[int]:
    """The files of an item of any kind, with those of its parts or works."""
    return [file.pk for file in by_hand.files_of(get_item(context.scope, id))]


@mutation(required(ID), admin=True, id=ID(required=True), file_ids=required(list_of(ID)))
def split_item(context: Context, id: str, file_ids: list[str]) -> int:
    """Make a new item of some of an item's files. Returns its id. No scan undoes it."""
    return by_hand.split_item(get_item(context.scope, id), [*map(parse_id, file_ids)]).pk


@mutation(required(ID), admin=True, id=ID(required=True), other_id=ID(required=True))
def merge_items(context: Context, id: str, other_id: str) -> int:
    """Give an item the files and history of another of its kind. No scan undoes it."""
    return by_hand.merge_items(*(get_item(context.scope, pk) for pk in (id, other_id))).pk


@mutation(required(ID), admin=True, id=ID(required=True))
def regroup_item(context: Context, id: str) -> int:
    """Forget an item's splits and merges. Returns the id of the item that stands for it now."""
    return by_hand.regroup_by_files(get_item(context.scope, id))
