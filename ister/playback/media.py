"""What a player opens for an item: a file, one track or chapter of it, or a part of a film."""

from collections.abc import Iterable, Sequence

from ister.catalog.kinds import ItemKind
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import Stretch, next_part, stretches_of

# Episodes that share a file are not among them: players seek to those in the whole file.
CUT_OUT_KINDS = (ItemKind.TRACK, ItemKind.CHAPTER)
_NO_STRETCH = Stretch(0, 0, 0, 0, 0, 0, 0, None, False)


def is_cut_out(kind: str, stretch: Stretch) -> bool:
    """Say whether the stretch plays as a file of its own, though it is only a part of one."""
    return kind in CUT_OUT_KINDS and not stretch.is_whole_file


def media_id(kind: str, stretch: Stretch) -> str:
    """Return the id by which the routes serve what is played."""
    if is_cut_out(kind, stretch):
        return f"{stretch.file_id}-{stretch.item_id}"
    return str(stretch.file_id)


def as_played(kind: str, stretch: Stretch) -> Stretch:
    """Return the stretch in the player's time, in which all positions are stored."""
    if is_cut_out(kind, stretch):
        return stretch._replace(start_ms=0, file_ms=stretch.length_ms)
    return stretch


def stretches_to_play(scope: Scope | None, item_ids: Iterable[int]) -> dict[int, list[Stretch]]:
    """Return each item's stretches, with the one that plays by default first."""
    return stretches_of(scope, item_ids)


def stretch_in(stretches: Sequence[Stretch], file_id: int | None = None) -> Stretch:
    """Return the stretch that is playing. A player that names no file plays the first."""
    first = stretches[0] if stretches else _NO_STRETCH
    return next((stretch for stretch in stretches if stretch.file_id == file_id), first)


def parts_of(stretches: Sequence[Stretch]) -> dict[int, Stretch]:
    """Return, by their numbers, the parts in which a film plays. One file has no parts."""
    parts, stretch = {}, stretches[0] if stretches else None
    while stretch:
        parts[stretch.part], stretch = stretch, next_part(stretches, stretch)
    return parts if len(parts) > 1 else {}
