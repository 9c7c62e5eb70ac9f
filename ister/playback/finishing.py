"""When a play counts, and when it is finished. Positions are in the player's time."""

from collections.abc import Sequence

from ister.catalog.kinds import ItemKind
from ister.catalog.queries.stretches import Stretch, next_part

WATCHED_FROM = 0.9
CHAPTER_END_MS = 10_000
PART_END_MS = 5_000
OUTRO_SLACK_MS = 5_000  # Detection ends an outro at its last sound, a little before the picture.
_MOST_LEFT_MS: dict[str, int] = {ItemKind.MOVIE: 300_000, ItemKind.EPISODE: 300_000}
_USUALLY_MOST_LEFT_MS = 60_000
_STORED_AFTER_MS: dict[str, int] = {ItemKind.CHAPTER: 5_000, ItemKind.TRACK: 30_000}
_USUALLY_STORED_AFTER_MS = 60_000


def is_worth_storing(kind: str, stretch: Stretch, position_ms: int) -> bool:
    """Say whether enough was played, so that skipping through a queue leaves no history."""
    if kind == ItemKind.MOVIE and stretch.part > 1:
        return True
    needed_ms = _STORED_AFTER_MS.get(kind, _USUALLY_STORED_AFTER_MS)
    # An item shorter than its threshold would otherwise never count as played.
    if stretch.length_ms and (kind == ItemKind.TRACK or stretch.length_ms <= needed_ms):
        needed_ms = min(needed_ms, stretch.length_ms // 2)
    return position_ms - stretch.start_ms >= needed_ms


def is_finished(
    kind: str,
    stretches: Sequence[Stretch],
    current: Stretch,
    position_ms: int,
    outro: tuple[int, int] | None = None,
) -> bool:
    """Say whether a play is watched at this position. An `outro` is its start and its end."""
    if not current.length_ms or next_part(stretches, current):
        return False
    left_ms = current.end_ms - position_ms
    if kind == ItemKind.CHAPTER:
        return left_ms <= CHAPTER_END_MS
    if kind == ItemKind.TRACK:
        return left_ms < _USUALLY_MOST_LEFT_MS
    if outro and position_ms >= outro[0] and outro[1] >= current.end_ms - OUTRO_SLACK_MS:
        return True
    played_ms, total_ms = played_and_total_ms(stretches, current, position_ms)
    is_near_end = left_ms <= _MOST_LEFT_MS.get(kind, _USUALLY_MOST_LEFT_MS)
    return is_near_end and played_ms >= total_ms * WATCHED_FROM


def part_taking_over(
    stretches: Sequence[Stretch], current: Stretch, position_ms: int
) -> Stretch | None:
    """Return the next part, if this position is at the end of the current one."""
    is_at_end = current.length_ms and current.end_ms - position_ms <= PART_END_MS
    return next_part(stretches, current) if is_at_end else None


def played_and_total_ms(
    stretches: Sequence[Stretch], current: Stretch, position_ms: int
) -> tuple[int, int]:
    """Return how far a position is in its item, and the item's length, over all its parts."""
    lengths = {
        each.part: each.length_ms
        for each in stretches
        if each.part and current.part and each.edition == current.edition
    } | {current.part: current.length_ms}
    before_ms = sum(length_ms for part, length_ms in lengths.items() if part < current.part)
    return before_ms + max(position_ms - current.start_ms, 0), sum(lengths.values())
