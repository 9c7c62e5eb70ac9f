"""The item that an admin's request is about."""

from collections.abc import Mapping

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.kinds import PICTURED_KINDS
from ister.catalog.models import Item
from ister.catalog.queries.items import get_item
from ister.errors import IsterError


def image_target(user: User, ids: Mapping[str, object], suffix: str = "_id") -> Item:
    """Return the one item that `ids` names, under a key such as `movie_id`."""
    given = [kind for kind in PICTURED_KINDS if ids.get(kind + suffix) is not None]
    if len(given) != 1:
        raise IsterError(f"Give exactly one of {', '.join(f'{k}Id' for k in PICTURED_KINDS)}.")
    return get_item(scope_of(user), ids[given[0] + suffix], given[0])
