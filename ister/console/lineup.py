"""What plays before and after an item in the pages, and how the bar lists it."""

import random
from collections.abc import Sequence
from typing import Any

from django.db.models import Q, QuerySet
from django.http import QueryDict
from django.urls import reverse

from ister.accounts.models import User
from ister.catalog.kinds import KINDS, PLAYABLE_KINDS, FileRole, FileState, ItemKind
from ister.catalog.models import File, Item, Line
from ister.catalog.models.queues import SourceType
from ister.catalog.queries.items import items_by_id, items_in_order, parse_id
from ister.catalog.queries.parts import playable_ids
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import stretches_of, with_a_file
from ister.console.cards import Card, cards_of
from ister.console.pages import address
from ister.media.formats import Medium
from ister.playback.queue_sources import QueueRequest, queue_request, source_of
from ister.storage.names import legible

MAX_ENTRIES = 1000
_MAX_BEFORE = 100


def list_query(query: QueryDict) -> dict[str, str]:
    """Return the parameters that name a list, which the addresses of its items pass on."""
    return {name: str(query[name]) for name in ("playlist", "items") if query.get(name)}


def listed_ids(user: User, scope: Scope, query: QueryDict) -> list[int]:
    """Return what `?playlist=` or `?items=` plays. An album or a book stands for its parts."""
    if playlist_id := parse_id(query.get("playlist")):
        return list(source_of(user, scope, QueueRequest(SourceType.PLAYLIST, playlist_id)).item_ids)
    asked = [parse_id(text) for text in query.get("items", "").split(",")[:MAX_ENTRIES]]
    kinds = {pk: item.kind for pk, item in items_by_id(scope, asked).items()}
    parts = {pk: [pk] for pk, kind in kinds.items() if kind in PLAYABLE_KINDS}
    for kind in set(kinds.values()) - set(PLAYABLE_KINDS):
        parts |= playable_ids(scope, [pk for pk in kinds if kinds[pk] == kind], kind)
    return [part for pk in asked for part in parts.get(pk, ())]


def ids_around(user: User, scope: Scope, item: Item, query: QueryDict) -> list[int]:
    """Return the ids of what plays with an item: the list that `query` names, or its own whole."""
    if not KINDS[item.kind].playable:
        return playable_ids(scope, [item.pk], item.kind)[item.pk]
    if item.pk in (listed := listed_ids(user, scope, query)):
        return listed
    own = list(source_of(user, scope, queue_request(item)).item_ids)
    return own if item.pk in own else [item.pk]


def present(scope: Scope, item_ids: Sequence[int]) -> list[Item]:
    return items_in_order(scope, with_a_file(scope, item_ids))


def queue_of(
    scope: Scope, item_ids: Sequence[int], first_id: int, *, shuffles: bool
) -> dict[str, Any]:
    """Return the bar's entries, and the `index` of the one that starts."""
    before, rest = _split_at(item_ids, first_id)
    if shuffles:
        item_ids = with_a_file(scope, item_ids)
        drawn = random.sample(range(len(item_ids)), min(len(item_ids), MAX_ENTRIES))
        before, rest = [], [item_ids[number] for number in sorted(drawn)]
    entries = _entries(scope, [*before, *rest])
    earlier = {entry["id"] for entry in entries}.intersection(before)
    index = random.randrange(len(entries)) if shuffles else sum(pk in earlier for pk in before)
    return {"entries": entries, "index": index}


def folder_queue(scope: Scope, first: File) -> dict[str, Any]:
    """Return the bar's entries for the sound files of a folder, in the order of its page."""
    is_sound = Q(role=FileRole.MEDIA, state=FileState.OK, medium=Medium.AUDIO)
    sounds = scope.files().filter(Q(pk=first.pk) | is_sound)
    return _plain_queue(sounds.order_by("sort_name", "pk"), first, "play-file")


def playlist_queue(scope: Scope, first: Line) -> dict[str, Any]:
    """Return the bar's entries for the lines of a playlist file that name sound."""
    sounds = scope.lines().filter(Q(pk=first.pk) | Q(medium=Medium.AUDIO))
    return _plain_queue(sounds.order_by("position"), first, "play-line")


def _plain_queue(rows: QuerySet[Any], first: File | Line, route: str) -> dict[str, Any]:
    row_ids = list(rows.filter(folder=first.folder_id).values_list("pk", flat=True))
    before, rest = _split_at(row_ids, first.pk)
    folder, page = legible(first.folder.name), reverse("folder", args=[first.folder_id])
    entries = [
        {
            "url": reverse(route, args=[row.pk]),
            "page": page,
            "title": legible(row.name if isinstance(row, File) else row.title),
            "whole": folder,
            "length_ms": row.duration_ms,
            "is_song": True,
        }
        for row in rows.filter(pk__among=[*before, *rest])
    ]
    return {"entries": entries, "index": len(before), "is_single": True}


def _split_at(ids: Sequence[int], first_id: int) -> tuple[Sequence[int], Sequence[int]]:
    """Return what a queue keeps of the ids before `first_id`, and of those from it on."""
    place = ids.index(first_id)
    return ids[max(place - _MAX_BEFORE, 0) : place], ids[place:][:MAX_ENTRIES]


def picture_of(card: Card) -> str | None:
    picture = card.artwork.picture
    return address(f"images/{picture.id}/download") if picture else None


def _entries(scope: Scope, item_ids: Sequence[int]) -> list[dict[str, Any]]:
    items, stretches = items_by_id(scope, item_ids), stretches_of(scope, item_ids)
    cards = cards_of(scope, [items[pk] for pk in item_ids if pk in items and stretches[pk]])
    named = {pk for item in items.values() for pk in (item.parent_id, item.person_id)}
    titles = dict(Item.objects.filter(pk__among=named - {None}).values_list("pk", "title"))
    before_id, after_id = reverse("play", args=["-"]).rsplit("-", 1)
    return [
        {
            "id": card.item.pk,
            "url": f"{before_id}{card.item.pk}{after_id}",
            "page": card.url,
            "title": card.item.title,
            "caption": titles.get(card.item.person_id or 0, ""),
            "whole": titles.get(card.item.parent_id or 0, ""),
            "picture": picture_of(card),
            "length_ms": stretches[card.item.pk][0].length_ms,
            "is_song": card.item.kind == ItemKind.TRACK,
            "is_chapter": card.item.kind == ItemKind.CHAPTER,
        }
        for card in cards
    ]
