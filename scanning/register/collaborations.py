"""Splits "A & B" into two credits when both are known people and the pair has no album of its own.

It looks at the whole library after each scan, so the order of the files cannot matter.
"""

from django.db.models import Exists, OuterRef, Q

from ister.catalog.changes import Change
from ister.catalog.identity import person_key, sort_key
from ister.catalog.kinds import ACTING, ItemKind
from ister.catalog.models import Credit, Item
from ister.db import bulk
from scanning.register.artists import collaborators
from scanning.register.descriptions import write_artists

_OWNS_ALBUM = Exists(Item.objects.filter(person=OuterRef("pk"), kind=ItemKind.ALBUM, visible=True))
# A credit on a shared track may itself come from a split, so it proves nothing.
_CREDITED_ALONE = Exists(
    Credit.objects.filter(person=OuterRef("pk"), item__visible=True).filter(
        Q(item__details__isnull=True) | Q(type__in=ACTING)
    )
)


def settle_collaborations(change: Change, library_id: int) -> None:
    """Credit each shared track with the people that its artists' names stand for."""
    shared = Item.objects.filter(
        library=library_id, kind=ItemKind.TRACK, visible=True, details__isnull=False
    )
    tagged = {
        pk: details["artists"] for pk, details in shared.values_list("pk", "details") if details
    }
    names = {name for artists in tagged.values() for name in artists}
    splits = _splits(library_id, names)
    wanted = {
        pk: [part for name in artists for part in splits.get(name, (name,))]
        for pk, artists in tagged.items()
    }
    current = bulk.grouped(Credit.objects.order_by("position"), "item", tagged, "person__key")
    wrong = {
        pk: artists
        for pk, artists in wanted.items()
        if current[pk] != list(dict.fromkeys(map(person_key, artists)))
    }
    people = {name: _person_id(library_id, name) for name in {n for a in wrong.values() for n in a}}
    artists = {pk: [people[name] for name in credited] for pk, credited in wrong.items()}
    credited_before = write_artists(artists, artists)
    bulk.update(Item, ("person_id",), [(ids[0], pk) for pk, ids in artists.items()])
    change.items.update(artists)
    change.relinked.update(credited_before, people.values())


def _splits(library_id: int, names: set[str]) -> dict[str, tuple[str, ...]]:
    keys = {person_key(part) for name in names for part in (name, *collaborators(name))}
    known = {person_key(name) for name in names}  # Guests of shared tracks, named on their own.
    bands = set()
    for people in (Item.objects.filter(library=library_id), Item.objects.filter(library=None)):
        standing = people.annotate(owns_album=_OWNS_ALBUM, credited=_CREDITED_ALONE)
        columns = ("key", "library_id", "owns_album", "credited")
        for key, library, owns_album, credited in bulk.select(standing, "key", keys, *columns):
            if owns_album:
                bands.add(key)
            if owns_album or credited or library is None:
                known.add(key)
    return {
        name: parts
        for name in names
        if (parts := collaborators(name))
        and person_key(name) not in bands
        and known.issuperset(map(person_key, parts))
    }


def _person_id(library_id: int, name: str) -> int:
    key = person_key(name)
    found = Item.objects.filter(library=library_id, key=key).first()
    if found is None:
        shown = {"name": name, "title": name, "sort_name": sort_key(name)}
        found, _ = Item.objects.filter(library=None).update_or_create(
            key=key,
            defaults={"library_id": library_id},
            create_defaults={"library_id": library_id, "kind": ItemKind.PERSON, **shown},
        )
    return found.pk
