"""What a player opens for an item: a file, one track or chapter of it, or a part of a film."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ister.accounts.models import User
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item, WatchStatus
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import Stretch, played_in_turn, stretches_of
from ister.db import bulk
from ister.playback.user_settings import settings_of
from ister.streaming.clients import USUAL_CLIENT, default_stretches
from ister.streaming.decision import Client

# Episodes that share a file are not among them: players seek to those in the whole file.
CUT_OUT_KINDS = (ItemKind.TRACK, ItemKind.CHAPTER)
VIDEO_KINDS = (ItemKind.MOVIE, ItemKind.EPISODE)
SONG_KINDS = (ItemKind.TRACK, ItemKind.PODCAST_EPISODE)  # What music apps play.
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


def resumed_files(user: User, item_ids: Iterable[int]) -> dict[int, int]:
    """Return the id of the file in which the user stopped, for each item that they left midway."""
    rows = WatchStatus.objects.filter(user=user).order_by("updated_at", "pk")
    plays = bulk.select(rows, "item", item_ids, "item", "file", "watched")
    stopped_in = {item_id: None if watched else file_id for item_id, file_id, watched in plays}
    return {item_id: file_id for item_id, file_id in stopped_in.items() if file_id}


def stretches_to_play(
    scope: Scope | None,
    item_ids: Iterable[int],
    user: User | None = None,
    client: Client = USUAL_CLIENT,
) -> dict[int, list[Stretch]]:
    """Return each item's stretches, those of the version to play first.

    Of a film or an episode that is the one in which the `user` stopped, or else the best that
    the `client` plays within the user's limit on height.
    """
    found = stretches_of(scope, item_ids)
    several = [pk for pk, own in found.items() if len(own) > 1]
    videos = Item.objects.filter(kind__in=VIDEO_KINDS)
    choices = {pk: found[pk] for (pk,) in bulk.select(videos, "pk", several, "pk")}
    resumed = resumed_files(user, choices) if user else {}
    if user and choices and (height := settings_of(user).max_video_height):
        client = replace(client, max_height=min(height, client.max_height or height))
    for pk, best in default_stretches(choices, client).items():
        chosen = next((each for each in found[pk] if each.file_id == resumed.get(pk)), best)
        found[pk] = _version_first(found[pk], chosen)
    return found


def _version_first(stretches: list[Stretch], chosen: Stretch) -> list[Stretch]:
    own = [each for each in stretches if each.part and each.edition == chosen.edition]
    return list(dict.fromkeys([*(own if chosen.part else [chosen]), *stretches]))


def stretch_in(stretches: Sequence[Stretch], file_id: int | None = None) -> Stretch:
    """Return the stretch that is playing. A player that names no file plays the first."""
    first = stretches[0] if stretches else _NO_STRETCH
    return next((stretch for stretch in stretches if stretch.file_id == file_id), first)


def film_parts(stretches: Sequence[Stretch]) -> dict[int, Stretch]:
    """Return, by their numbers, the parts in which a film plays. One file has no parts."""
    parts = {stretch.part: stretch for stretch in played_in_turn(stretches)}
    return parts if len(parts) > 1 else {}
