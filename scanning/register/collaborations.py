"""Splits "A & B" into two credits when both are known people and the pair has no album of its own.

It looks at the whole library after each scan, so the order of the files cannot matter.
"""

from operator import contains
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from ister.catalog.changes import Change
from ister.catalog.identity import person_key, stored_claim
from ister.catalog.kinds import ACTING, PERFORMING, ItemKind
from ister.catalog.models import Credit, Item
from ister.catalog.people import Mention, find_people, person_ids
from ister.db import bulk
from scanning.register.artists import collaborators
from scanning.register.descriptions import write_artists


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
    performing = Credit.objects.filter(type__in=PERFORMING).order_by("position")
    current = bulk.grouped(performing, "item", tagged, "person_id")
    named = {one for own in current.values() for one in own}
    rows = bulk.select(Item.objects.all(), "pk", named, "pk", "key", "claim")
    known = {row[0]: stored_claim(*row) for row in rows}
    wrong = {}
    for pk, artists in wanted.items():
        keys = dict.fromkeys(map(person_key, artists))
        credited = [known[one].keys for one in current[pk]]
        if len(keys) != len(credited) or not all(map(contains, credited, keys)):
            wrong[pk] = [Mention(name, former=tuple(current[pk])) for name in artists]
    people = person_ids(change, (mention for mentions in wrong.values() for mention in mentions))
    credits = {pk: [people[mention] for mention in mentions] for pk, mentions in wrong.items()}
    change.relinked |= write_artists(credits, credits)
    bulk.update(Item, ("person_id",), [(ids[0], pk) for pk, ids in credits.items()])
    change.items.update(credits)


def _splits(library_id: int, names: set[str]) -> dict[str, tuple[str, ...]]:
    people = find_people({person_key(p) for name in names for p in (name, *collaborators(name))})
    albums = Item.objects.filter(library=library_id, kind=ItemKind.ALBUM, visible=True)
    # A credit on a shared track may itself come from a split, so it proves nothing.
    alone = Q(item__library=library_id, item__details__isnull=True) | Q(type__in=ACTING)
    credits = Credit.objects.filter(alone, item__visible=True)

    def keys_of(works: QuerySet[Any]) -> set[str]:
        having = Item.objects.filter(Exists(works.filter(person=OuterRef("pk"))))
        return {key for (pk,) in bulk.select(having, "pk", people, "pk") for key in people[pk].keys}

    bands = keys_of(albums)
    # Guests of shared tracks count too, when they are named on their own.
    known = bands | keys_of(credits) | {person_key(name) for name in names}
    return {
        name: parts
        for name in names
        if (parts := collaborators(name))
        and person_key(name) not in bands
        and known.issuperset(map(person_key, parts))
    }
