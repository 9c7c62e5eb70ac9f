"""Merges plays, positions, favourites and ratings into a user's own.

A `Receipt` notes what the other server said of an item. Only what it says beyond that is news, so
what the user has since changed or removed here stays so.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import connection
from django.utils import timezone

from ister.accounts.models import User
from ister.catalog.kinds import KINDS, ItemKind
from ister.catalog.models import WatchStatus
from ister.catalog.queries.stretches import next_part
from ister.db import bulk
from ister.playback import bulk_writes, history, positions
from ister.playback.favourites import favourite_dates
from ister.playback.media import as_played, stretch_in, stretches_to_play
from ister.playback.profiles import changing
from ister.playback.ratings import ratings_of
from ister.playback.saved_views import MAX_COMMENT_LENGTH
from metadata.imports.index import Index, Known
from metadata.imports.matching import Match
from metadata.imports.records import State, Work
from metadata.imports.report import Line, UserReport, tally
from metadata.models import Receipt

ROWS_PER_TRANSACTION = 10_000  # So that players and scans get their turn to write.
_ROWS_PER_SINGLE_WRITE = 100  # What a position or a book costs, which are written one by one.
_SECOND = timedelta(seconds=1)
_NOTED = State._fields[:6]


class Wanted(NamedTuple):
    """The state that the other server has for one of our items."""

    item: Known
    work: Work
    state: State  # Its position is from the item's start.
    file_id: int | None


class _Row(NamedTuple):
    updated_at: datetime
    watched: bool
    is_play: bool
    pk: int


@dataclass(slots=True)
class _Plan:
    plays: list[bulk_writes.Plays] = field(default_factory=list)
    positions: list[tuple[int, int, int | None, datetime, str]] = field(default_factory=list)
    outdated_row_ids: list[int] = field(default_factory=list)
    favourites: dict[int, datetime | None] = field(default_factory=dict)
    ratings: dict[int, int] = field(default_factory=dict)
    receipts: dict[int, State] = field(default_factory=dict)
    counts: dict[int, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))
    left_out: list[Line] = field(default_factory=list)

    def leave(self, wanted: Wanted, reason: str) -> None:
        self.left_out.append(Line(str(wanted.work), reason))


def spread(index: Index, work: Work, state: State, match: Match) -> Iterator[Wanted]:
    """Give each item that a work is its share of the state."""
    first, last = match.items[0], match.items[-1]
    if first.kind == ItemKind.CHAPTER or (first.kind == ItemKind.TRACK and first != last):
        if (whole := index.parent(first)) and (state.favourite or state.rating):
            yield Wanted(whole, work, state._replace(plays=0, position_ms=0), None)
        state = state._replace(favourite=False, rating=None)
    left_ms = state.position_ms
    for later, item in zip(range(len(match.items) - 1, -1, -1), match.items, strict=True):
        length_ms, own = index.lengths_ms.get(item.pk, 0), state
        is_past = bool(later) and 0 < length_ms <= left_ms
        if len(match.items) > 1:
            own = state._replace(position_ms=0 if is_past else left_ms)
            if is_past and not state.plays:
                own = own._replace(plays=1, played_at=state.position_at)
            if own.played_at:  # The last of them was played last.
                own = own._replace(played_at=own.played_at - later * _SECOND)
        left_ms = left_ms - length_ms if is_past else 0
        yield Wanted(item, work, own, match.file_id)


def combined(copies: Sequence[Wanted]) -> Wanted:
    """Join what are several works there and one item here."""
    if len(copies) == 1:
        return copies[0]
    states = [copy.state for copy in copies]
    # Jellyfin gives the copies of a film one state, which must not count twice.
    plays = {(state.plays, state.played_at) for state in states if state.plays}
    midway = [copy for copy in copies if copy.state.position_ms] or copies
    latest = max(midway, key=lambda copy: _seconds(copy.state.position_at))
    state = latest.state._replace(
        plays=sum(count for count, _ in plays),
        played_at=max((at for _, at in plays), key=_seconds, default=None),
        favourite=any(state.favourite for state in states),
        favourite_at=min(filter(None, (state.favourite_at for state in states)), default=None),
        rating=max(filter(None, (state.rating for state in states)), default=None),
    )
    return latest._replace(state=state)


def merge(
    user: User, source: str, wanted: Sequence[Wanted], report: UserReport, *, dry_run: bool
) -> Iterator[int]:
    """Merge the states chunk by chunk, and yield how many are done."""
    done = 0
    for chunk in _chunks(wanted):
        plan = _plan(user, source, chunk)
        if plan.receipts and not dry_run:
            with changing(user):
                plan = _plan(user, source, chunk)  # Again, now that nobody else can write.
                _write(user, source, plan)
        for each in chunk:
            if counts := plan.counts.get(each.item.pk):
                report.totals.update(counts)
                report.brought.append(Line(str(each.work), tally(counts)))
        report.left_out += plan.left_out
        yield (done := done + len(chunk))


def _chunks(wanted: Sequence[Wanted]) -> Iterator[Sequence[Wanted]]:
    start = rows = 0
    for end, (item, _, state, _) in enumerate(wanted, 1):
        is_single = bool(state.position_ms) or item.kind in history.WITH_ONE_ROW
        rows += 2 + state.plays + is_single * _ROWS_PER_SINGLE_WRITE
        if rows >= ROWS_PER_TRANSACTION or end == len(wanted):
            yield wanted[start:end]
            start, rows = end, 0


def _plan(user: User, source: str, chunk: Sequence[Wanted]) -> _Plan:
    plan, item_ids = _Plan(), [each.item.pk for each in chunk]
    receipts = Receipt.objects.filter(user=user, source=source).order_by("pk")
    known: dict[int, State] = defaultdict(State)
    for pk, plays, *rest in bulk.select(receipts, "item", item_ids, "item", *_NOTED):
        known[pk] = State(known[pk].plays + plays, *rest)
    news = [each for each in chunk if _is_news(each.state, known[each.item.pk])]
    item_ids = [each.item.pk for each in news]
    rows = bulk.grouped(WatchStatus.objects.filter(user=user), "item", item_ids, *_Row._fields)
    favourites, ratings = favourite_dates(user, item_ids), ratings_of(user, item_ids)
    for each in news:
        pk, state = each.item.pk, each.state
        before, own = known[pk], list(map(_Row._make, rows[pk]))
        plays = _plan_plays(plan, each, before, own)
        _plan_position(plan, each, before, own)
        if state.favourite and not before.favourite and pk not in favourites:
            plan.favourites[pk], plan.counts[pk]["favourite"] = state.favourite_at, 1
        if state.rating and state.rating not in (before.rating, ratings.get(pk)):
            if not KINDS[each.item.kind].rated:
                plan.leave(each, f"a {KINDS[each.item.kind].noun} takes no rating here")
            elif ratings.get(pk) != before.rating:
                plan.leave(each, "the rating that was chosen here stays")
            else:
                plan.ratings[pk], plan.counts[pk]["rating"] = state.rating, 1
        plan.receipts[pk] = state._replace(plays=plays)
    return plan


def _is_news(state: State, before: State) -> bool:
    return state.plays > before.plays or state[1 : len(_NOTED)] != before[1 : len(_NOTED)]


def _plan_plays(plan: _Plan, wanted: Wanted, before: State, rows: list[_Row]) -> int:
    """Return how many of their plays are new."""
    item, state = wanted.item, wanted.state
    count = max(state.plays - before.plays, 0)
    # Their count starts again when something is marked as unplayed.
    is_replay = _seconds(state.played_at) > _seconds(before.played_at) and not state.position_ms
    if not (count := count or int(bool(state.plays) and is_replay)):
        return 0
    at = _dated(state.played_at, state, rows)
    if state.position_ms and item.kind != ItemKind.TRACK:
        at = min(at, _dated(state.position_at, state, rows) - _SECOND)
    if any(row.watched and row.updated_at == at for row in rows):
        return count  # They came by another way, such as a script or another account.
    if item.kind in history.WITH_ONE_ROW and rows:
        newest = max(rows)
        if newest.updated_at > at and not newest.watched:
            plan.leave(wanted, "the newer place that was reached here stays")
        if newest.updated_at > at or newest.watched:
            return count
    elif before.position_ms and item.kind != ItemKind.TRACK:  # That play has ended since.
        begun = (row for row in rows if not row.watched and row.updated_at == before.position_at)
        plan.outdated_row_ids += [row.pk for row in begun]
    added = 1 if item.kind in history.WITH_ONE_ROW else count
    plan.plays.append(bulk_writes.Plays(item.pk, ItemKind(item.kind), added, at))
    plan.counts[item.pk]["play"] = added
    return count


def _plan_position(plan: _Plan, wanted: Wanted, before: State, rows: list[_Row]) -> None:
    item, state = wanted.item, wanted.state
    place = (state.position_ms, state.position_at)
    if not state.position_ms or place == (before.position_ms, before.position_at):
        return
    if not KINDS[item.kind].playable:
        plan.leave(wanted, "the place in a book means something only to that server's reader")
        return
    at = _dated(state.position_at, state, rows)
    if any(row.updated_at > at and row.is_play == (item.kind != ItemKind.TRACK) for row in rows):
        plan.leave(wanted, "the position is older than what was played here")
        return
    stretches = stretches_to_play(None, [item.pk])[item.pk]
    stretch, offset_ms = stretch_in(stretches, wanted.file_id), state.position_ms
    while offset_ms > stretch.length_ms and (part := next_part(stretches, stretch)):
        stretch, offset_ms = part, offset_ms - stretch.length_ms
    if offset_ms > (stretch.length_ms or 2**30):
        plan.leave(wanted, "the position lies past the end of the copy here")
        return
    position_ms = as_played(item.kind, stretch).start_ms + offset_ms
    comment = (state.comment or "").replace("\0", "")[:MAX_COMMENT_LENGTH]
    plan.positions.append((item.pk, position_ms, stretch.file_id, at, comment))
    plan.counts[item.pk]["position"] = 1


def _dated(at: datetime | None, state: State, rows: list[_Row]) -> datetime:
    """Return the date to store. One that is missing, or ahead, must lose to all that is here."""
    now = timezone.now()
    if at and at <= now:
        return at
    return min(at or state.added_at or now, now, *(row.updated_at - _SECOND for row in rows))


def _seconds(at: datetime | None) -> float:
    return at.timestamp() if at else 0


def _write(user: User, source: str, plan: _Plan) -> None:
    bulk.delete(WatchStatus, plan.outdated_row_ids)
    bulk_writes.add_plays(user, plan.plays)
    for pk, position_ms, file_id, at, comment in plan.positions:
        positions.save_position(user, pk, position_ms, file_id=file_id, at=at, comment=comment)
    bulk_writes.add_favourites(user, plan.favourites)
    bulk_writes.set_ratings(user, plan.ratings)
    date = connection.ops.adapt_datetimefield_value
    rows = [
        (pk, plays, date(played_at), min(position_ms, 2**62), date(position_at), favourite, rating)
        for pk, (plays, played_at, position_ms, position_at, favourite, rating, *_) in (
            plan.receipts.items()
        )
    ]
    bulk.insert(Receipt, ("item_id", *_NOTED), rows, user_id=user.pk, source=source)
