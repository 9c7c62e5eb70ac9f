"""Plays, favourites and ratings for many items at once.

Call these inside `changing`, with items that the user sees.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import connection

from ister.accounts.models import User
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Favourite, Rating, WatchStatus
from ister.db import bulk
from ister.playback.history import WITH_ONE_ROW, ends_ms, mark_played, not_after_now

_APART = timedelta(milliseconds=1)


class Plays(NamedTuple):
    """Finished plays of one item, of which only the last has a known date."""

    item_id: int
    kind: ItemKind
    times: int
    last_at: datetime


def add_plays(user: User, plays: Sequence[Plays]) -> None:
    """Add the plays. Those before an item's last one are dated just before it."""
    by_kind = defaultdict(list)
    for each in plays:
        if each.kind in WITH_ONE_ROW:
            mark_played(user, each.kind, each.item_id, each.last_at)
        else:
            by_kind[each.kind].append(each)
    prepared = connection.ops.adapt_datetimefield_value
    for kind, own in by_kind.items():
        ends = ends_ms(kind, [each.item_id for each in own])
        rows = [
            (item_id, ends[item_id], at, at)
            for item_id, _, times, last_at in own
            for at in (prepared(last_at - later * _APART) for later in reversed(range(times)))
        ]
        columns = ("item_id", "progress_ms", "created_at", "updated_at")
        bulk.insert(WatchStatus, columns, rows, user_id=user.pk, watched=True)


def add_favourites(user: User, dates: Mapping[int, datetime | None]) -> None:
    """Make favourites of items that are none yet."""
    prepared = connection.ops.adapt_datetimefield_value
    rows = [(pk, prepared(not_after_now(at))) for pk, at in dates.items()]
    bulk.insert(Favourite, ("item_id", "created_at"), rows, user_id=user.pk)


def set_ratings(user: User, ratings: Mapping[int, int]) -> None:
    columns = ("item_id", "value")
    stored = bulk.select(Rating.objects.filter(user=user), "item", ratings, *columns, "pk")
    bulk.reconcile(Rating, columns, stored, ratings.items(), key_length=1, user_id=user.pk)
