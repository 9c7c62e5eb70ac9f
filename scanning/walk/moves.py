"""Which new file is which vanished one."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple


class Trace(NamedTuple):
    """What a move leaves as it was."""

    size: int
    time_or_etag: int
    inode: int
    name: str
    directory_id: int


def match_moves(arrived: Sequence[Trace], vanished: Sequence[Trace]) -> dict[int, int]:
    """Pair positions in `arrived` with positions in `vanished`, one to one or not at all."""
    pairs: dict[int, int] = {}
    clues: list[Callable[[Trace], Hashable]] = [
        lambda trace: (trace.inode, trace.name),
        lambda trace: trace.inode,
        lambda trace: trace.name,
        lambda trace: None,
    ]
    for clue in clues:
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        sides = ((arrived, pairs.keys()), (vanished, set(pairs.values())))
        for side, (traces, taken) in enumerate(sides):
            for position, trace in enumerate(traces):
                if position not in taken:
                    groups[trace.size, trace.time_or_etag, clue(trace)][side].append(position)
        for new, old in groups.values():
            if len(new) == len(old) == 1 and _could_be_one(arrived[new[0]], vanished[old[0]]):
                pairs[new[0]] = old[0]
    return pairs


def _could_be_one(new: Trace, old: Trace) -> bool:
    """Within one directory a rename keeps the inode, so another name and inode is a look-alike."""
    return new.inode == old.inode or new.name == old.name or new.directory_id != old.directory_id
