"""Actors: people without a library, unless one already has someone of that name."""

from collections.abc import Mapping, Sequence

from django.db.models import Exists, OuterRef

from ister.catalog.changes import Change
from ister.catalog.identity import person_key, sort_key
from ister.catalog.kinds import ACTING, ItemKind, Origin
from ister.catalog.models import Credit, ExternalId, Item, Library
from ister.catalog.user_data import has_user_data
from ister.db import bulk
from metadata import downloads
from metadata.findings import Role

_COLUMNS = ("item_id", "person_id", "type", "position", "character")


def write_cast(change: Change, casts: Mapping[int, Sequence[Role]]) -> None:
    roles = {person_key(role.name): role for cast in casts.values() for role in cast}
    people = _people(roles)
    wanted = [
        (item_id, people[person_key(role.name)], role.type.value, position, role.character)
        for item_id, cast in casts.items()
        for position, role in reversed(list(enumerate(cast)))  # Of two parts, the first stands.
    ]
    stored = bulk.select(Credit.objects.filter(type__in=ACTING), "item", casts, *_COLUMNS, "pk")
    bulk.reconcile(Credit, _COLUMNS, stored, wanted, key_length=2)
    change.relinked.update(people.values(), (person_id for _, person_id, *_ in stored))
    ids = ExternalId.objects.filter(scheme="tmdb")
    known = dict(bulk.select(ids, "item", people.values(), "item", "value"))
    new = {people[key]: role.external_id for key, role in roles.items() if people[key] not in known}
    rows = [row for row in new.items() if row[1]]
    bulk.insert(ExternalId, ("item_id", "value"), rows, scheme="tmdb", origin=Origin.PROVIDER.value)
    downloads.want(
        [
            (people[key], role.portrait)
            for key, role in roles.items()
            # A namesake does not get to change the picture.
            if role.portrait and known.get(people[key], role.external_id) == role.external_id
        ]
    )


def delete_unused_actors() -> None:
    actors = Item.objects.filter(library=None, visible=False)
    unused = actors.exclude(Exists(Credit.objects.filter(person=OuterRef("pk"))))
    ids = set(unused.values_list("pk", flat=True))
    bulk.delete(Item, ids - has_user_data(ids) if ids else ())


def _people(roles: Mapping[str, Role]) -> dict[str, int]:
    # Someone whom not everyone sees would go missing from the cast for the others.
    open_to_all = list(Library.objects.filter(visible_to_all=True).values_list("pk", flat=True))
    free = Item.objects.filter(library=None)
    owned = Item.objects.filter(library__in=open_to_all).order_by("-pk")
    found = dict(bulk.select(owned, "key", roles, "key", "pk"))
    found |= bulk.select(free, "key", roles, "key", "pk")
    names = {key: roles[key].name for key in sorted(roles.keys() - found.keys())}
    Item.objects.bulk_create(
        [
            Item(kind=ItemKind.PERSON, key=key, name=name, title=name, sort_name=sort_key(name))
            for key, name in names.items()
        ],
        ignore_conflicts=True,  # Another library's job may be adding them too.
    )
    return found | dict(bulk.select(free, "key", names, "key", "pk"))
