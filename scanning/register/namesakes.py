"""Gives an album that has no id for its artist to the namesake whose own albums lie nearest.

It looks at the whole library after each scan, so the order of the files cannot matter.
"""

from collections import defaultdict
from itertools import takewhile
from typing import NamedTuple

from django.db.models import Q

from ister.catalog.changes import Change
from ister.catalog.identity import stored_claim
from ister.catalog.kinds import FileState, ItemKind
from ister.catalog.models import Alias, Credit, Item, ItemFile, Pin
from ister.catalog.people import find_people
from ister.catalog.user_data import move_row
from ister.db import bulk
from ister.storage.names import join

_SCHEME = "musicbrainz_artist"


class _Album(NamedTuple):
    id: int
    person_id: int
    artist_id: str | None  # As its own files state it.
    place: list[str]  # The folders that lead to it.

    def nearness(self, other: "_Album") -> int:
        pairs = zip(self.place, other.place, strict=False)
        return len([*takewhile(lambda pair: pair[0] == pair[1], pairs)])


def settle_namesakes(change: Change, library_id: int) -> None:
    # Only the second person of a name has that name as an alias and not as their key.
    names = Alias.objects.filter(item__library=None, text__startswith="person|")
    shared = set(names.values_list("text", flat=True))
    people = find_people(shared)
    pinned = {row[0] for row in bulk.select(Pin.objects.all(), "item", people, "item_id")}
    albums_of = _albums_of(library_id, set(people))
    namesakes = defaultdict(list)
    for pk, claim in people.items():
        for key in claim.keys & shared:
            namesakes[key].append(pk)
    for person_ids in namesakes.values():
        albums = [album for pk in person_ids for album in albums_of[pk]]
        stating = sorted((a for a in albums if a.artist_id), key=lambda a: (a.artist_id, a.place))
        for album in albums if stating and pinned.isdisjoint(person_ids) else ():
            if not album.artist_id:
                nearest = max(stating, key=album.nearness)
                if nearest.person_id != album.person_id:
                    _give(change, album, nearest.person_id)


def _albums_of(library_id: int, person_ids: set[int]) -> dict[int, list[_Album]]:
    albums = Item.objects.filter(library=library_id, kind=ItemKind.ALBUM, visible=True)
    rows = bulk.select(albums, "person", person_ids, "pk", "key", "claim", "person_id")
    links = ItemFile.objects.filter(is_extra=False, file__state=FileState.OK)
    columns = ("file__directory__location", "file__path")
    places = bulk.grouped(links, "item__parent", [row[0] for row in rows], *columns)
    found = defaultdict(list)
    for pk, key, claim, person_id in rows:
        artist_id = dict(stored_claim(pk, key, claim).traits).get(_SCHEME)
        place = join(*min(places[pk], default=("", ""))).split("/")
        found[person_id].append(_Album(pk, person_id, artist_id, place))
    return found


def _give(change: Change, album: _Album, person_id: int) -> None:
    item_ids = list(
        Item.objects.filter(Q(pk=album.id) | Q(parent=album.id)).values_list("pk", flat=True)
    )
    Item.objects.filter(pk__among=item_ids, person=album.person_id).update(person=person_id)
    credits = Credit.objects.filter(item__among=item_ids, person=album.person_id)
    for pk in list(credits.values_list("pk", flat=True)):
        move_row(Credit, pk, "person", person_id)
    change.items.update(item_ids)
    change.relinked |= {album.person_id, person_id}
