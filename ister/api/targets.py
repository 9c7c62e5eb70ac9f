"""The item that an admin's request is about."""

from collections.abc import Mapping

from ister.accounts.models import User
from ister.accounts.related_visibility import visible_people
from ister.accounts.visibility import parse_id, visible_items
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item
from ister.errors import IsterError, NotFoundError

PICTURED_KINDS = (
    *(ItemKind.MOVIE, ItemKind.SHOW, ItemKind.EPISODE, ItemKind.ALBUM, ItemKind.PERSON),
    *(ItemKind.BOOK, ItemKind.PODCAST, ItemKind.GAME, ItemKind.SERIES),
)


def visible_item(user: User, kind: str, item_id: object) -> Item:
    items = visible_people(user) if kind == ItemKind.PERSON else visible_items(user)
    if item := items.filter(kind=kind, pk=parse_id(item_id)).first():
        return item
    raise NotFoundError(f"No such {kind}.")


def image_target(user: User, ids: Mapping[str, object], suffix: str = "_id") -> Item:
    """Return the one item that `ids` names, under a key such as `movie_id`."""
    given = [kind for kind in PICTURED_KINDS if ids.get(kind + suffix) is not None]
    if len(given) != 1:
        raise IsterError(f"Give exactly one of {', '.join(f'{k}Id' for k in PICTURED_KINDS)}.")
    return visible_item(user, given[0], ids[given[0] + suffix])
