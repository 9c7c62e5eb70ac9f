"""Stores people: once, outside libraries, whether a file, an NFO or a provider names them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import Exists, OuterRef

from ister.catalog import identity
from ister.catalog.changes import Change, changing_item
from ister.catalog.identity import Claim, claim_as_json, item_key, person_key, sort_key
from ister.catalog.kinds import ACTING, CreditType, ItemKind
from ister.catalog.models import Alias, Credit, ExternalId, Image, Item, Metadata
from ister.catalog.user_data import has_user_data, transfer_user_data
from ister.db import bulk

MERGED_KEY = "merged|"  # Starts the key of a row that stays only to lead an old id to its person.
_PEOPLE_LOCK = 0x69737470
_PEOPLE = Item.objects.filter(library=None)
_CAST_COLUMNS = ("item_id", "person_id", "type", "position", "character", "file_id")


class Mention(NamedTuple):
    name: str
    ids: tuple[tuple[str, str], ...] = ()  # As `identity.stated` gives them.
    birth_year: int | None = None
    former: tuple[int, ...] = ()  # Who stood in this place before.
    pin: int = 0  # Who an admin said that it is.


class CastMember(NamedTuple):
    person_id: int
    type: CreditType
    character: str | None


def lock_people() -> None:
    """Become the one writer of people until the transaction ends. On SQLite, each writer is."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_PEOPLE_LOCK])


def find_people(aliases: Collection[str]) -> dict[int, Claim]:
    """Return the people who have one of these keys or ids."""
    others = Alias.objects.filter(item__library=None)
    rows = bulk.select(_PEOPLE, "key", aliases, "pk", "key", "claim")
    rows += bulk.select(others, "text", aliases, "item_id", "item__key", "item__claim")
    return {row[0]: identity.stored_claim(*row) for row in rows}


def person_ids(
    change: Change, mentions: Iterable[Mention], renamable: Collection[int] = ()
) -> dict[Mention, int]:
    """Return who each mention is, adding those who are new.

    A new name takes the row of a former person who is `renamable` and not mentioned any more.
    """
    claims = {m: identity.claim_of(person_key(m.name), "person", m.ids, ()) for m in mentions}
    if not claims:
        return {}
    lock_people()
    stored = find_people({alias for claim in claims.values() for alias in claim.aliases})
    known = dict(stored)  # New people stand in it under negative numbers.
    by_alias = defaultdict(set)
    for pk, claim in known.items():
        for alias in claim.aliases:
            by_alias[alias].add(pk)
    found: dict[Mention, int] = {}
    for mention in sorted(claims, key=lambda one: (-len(one.ids), one.ids, person_key(one.name))):
        if mention.pin:
            found[mention] = mention.pin
            continue
        claim = claims[mention]
        near = {pk for alias in claim.aliases for pk in by_alias[alias]}
        fitting = [pk for pk in near if identity.share_id(claim, known[pk])]
        fitting = fitting or [pk for pk in near if identity.share_key(claim, known[pk])]
        ranked = ((pk not in mention.former, pk < 0, abs(pk), pk) for pk in fitting)
        pk = found[mention] = min(ranked)[-1] if fitting else -1 - len(known)
        known[pk] = identity.joined([claim, known[pk]]) if fitting else claim
        for alias in claim.aliases:
            by_alias[alias].add(pk)
    first = {pk: mention for mention, pk in reversed(found.items())}
    added = _add(
        change, {pk: m for pk, m in first.items() if pk < 0}, known, set(renamable) - {*first}
    )
    grown = {pk: known[pk] for pk in stored if known[pk] != stored[pk]}
    write_claims(grown)
    _note_births(change, {pk: m.birth_year for m, pk in found.items() if pk > 0 and m.birth_year})
    change.relinked.update(pk for pk in first if pk > 0)
    return {mention: added.get(pk, pk) for mention, pk in found.items()}


def _add(
    change: Change, new: Mapping[int, Mention], claims: Mapping[int, Claim], free: set[int]
) -> dict[int, int]:
    ids: dict[int, int] = {}
    for number, mention in new.items():
        if pk := next((pk for pk in mention.former if pk in free), 0):
            free.remove(ids.setdefault(number, pk))
    renamed = set(ids.values())
    bulk.update(Item, ("key",), [(f"#{pk}", pk) for pk in renamed])
    bulk.delete(Alias, [pk for (pk,) in bulk.select(Alias.objects.all(), "item", renamed, "pk")])
    unnumbered = sorted(new.keys() - ids.keys(), reverse=True)
    ids |= zip(unnumbered, bulk.reserve_ids(Item, len(unnumbered)), strict=True)
    keys = [person_key(mention.name) for mention in new.values()]
    taken = {row[0] for row in bulk.select(_PEOPLE, "key", keys, "key")}
    rows, aliases = [], []
    for number, pk in ids.items():
        name, year = new[number].name, new[number].birth_year
        key = (
            person_key(name)
            if person_key(name) not in taken
            else item_key(f"{person_key(name)}#{pk}")
        )
        taken.add(key)
        rows.append(
            (
                key,
                claim_as_json(claims[number], key),
                name,
                name,
                sort_key(name),
                year or 0,
                year,
                pk,
            )
        )
        aliases += [(pk, text) for text in claims[number].aliases - {key}]
    columns = ("key", "claim", "name", "title", "sort_name", "stated_year", "birth_year")
    bulk.update(Item, columns, [row for row in rows if row[-1] in renamed])
    made = [row for row in rows if row[-1] not in renamed]
    bulk.insert(Item, (*columns, "id"), made, kind=ItemKind.PERSON.value)
    bulk.insert(Alias, ("item_id", "text"), aliases)
    change.described |= renamed
    change.relinked |= renamed
    return ids


def write_claims(claims: Mapping[int, Claim]) -> None:
    """Store all that these items are known by."""
    keys = dict(bulk.select(Item.objects.all(), "pk", claims, "pk", "key"))
    bulk.update(Item, ("claim",), [(claim_as_json(claims[pk], k), pk) for pk, k in keys.items()])
    stored = bulk.select(Alias.objects.all(), "item", claims, "item_id", "text", "pk")
    wanted = [(pk, text) for pk, key in keys.items() for text in claims[pk].aliases - {key}]
    bulk.reconcile(Alias, ("item_id", "text"), stored, wanted, key_length=2)


def _note_births(change: Change, years: Mapping[int, int]) -> None:
    stored = bulk.select(_PEOPLE, "pk", years, "pk", "stated_year")
    changed = [(years[pk], pk) for pk, year in stored if year != years[pk]]
    bulk.update(Item, ("stated_year",), changed)
    change.described.update(pk for _, pk in changed)


def write_cast(
    change: Change, casts: Mapping[int, Sequence[CastMember]], nfo_ids: Mapping[int, int]
) -> None:
    """Replace the cast of items. That of an NFO, given by item in `nfo_ids`, beats a provider's."""
    acting = Credit.objects.filter(type__in=ACTING)
    stored = bulk.select(acting, "item", casts, *_CAST_COLUMNS, "pk")
    kept = {row[0] for row in stored if row[5]} - nfo_ids.keys()
    wanted = [
        (item_id, person_id, role.value, position, character, nfo_ids.get(item_id))
        for item_id, cast in casts.items()
        if item_id not in kept
        # Of two parts, the first stands.
        for position, (person_id, role, character) in reversed(list(enumerate(cast)))
    ]
    stored = [row for row in stored if row[0] not in kept]
    bulk.reconcile(Credit, _CAST_COLUMNS, stored, wanted, key_length=2)
    change.relinked.update(member.person_id for cast in casts.values() for member in cast)
    change.relinked.update(row[1] for row in stored)
    change.items.update(casts)


def merge_people(change: Change, person_id: int, other_id: int, claim: Claim) -> None:
    """Give a person all that another has. From now on, `claim` names them."""
    lock_people()
    own = Credit.objects.filter(person=person_id, item=OuterRef("item"), type=OuterRef("type"))
    credits, works = Credit.objects.filter(person=other_id), Item.objects.filter(person=other_id)
    change.items.update(works.values_list("pk", flat=True), credits.values_list("item", flat=True))
    credits.filter(Exists(own)).delete()
    credits.update(person=person_id)
    works.update(person=person_id)
    transfer_user_data(other_id, person_id)
    for model in (Metadata, Image, ExternalId):
        model.objects.filter(item=other_id).exclude(file=None).update(item=person_id)
    Item.objects.filter(successor=other_id).update(successor=person_id)
    key = f"{MERGED_KEY}{other_id}"
    _PEOPLE.filter(pk=other_id).update(key=key, successor=person_id)
    write_claims({person_id: claim, other_id: Claim(frozenset([key]))})
    change.described.add(person_id)
    change.relinked |= {person_id, other_id}


def unmerge_person(person_id: int) -> None:
    """Have a person known by nothing but their row's key, until files name them again."""
    key = _PEOPLE.values_list("key", flat=True).get(pk=person_id)
    write_claims({person_id: Claim(frozenset([key]))})
    _PEOPLE.filter(successor=person_id, key__startswith=MERGED_KEY).update(successor=None)


def delete_unused_people() -> None:
    """Pass on what renamed people hold, and delete those whom nothing names or would miss."""
    hidden = _PEOPLE.filter(visible=False).exclude(key__startswith=MERGED_KEY)
    successors = dict(hidden.filter(successor__visible=True).values_list("pk", "successor"))
    for pk in has_user_data(successors) if successors else ():
        with changing_item(successors[pk]) as change:
            transfer_user_data(pk, successors[pk])
            hidden.filter(pk=pk).update(successor=None)
            change.described |= {pk, successors[pk]}
    this = OuterRef("pk")
    named = Exists(Credit.objects.filter(person=this)) | Exists(Item.objects.filter(person=this))
    unused = hidden.exclude(named).values_list("pk", flat=True)
    for some in bulk.chunked(list(unused)):
        with transaction.atomic():
            lock_people()
            ids = set(unused.filter(pk__among=some))
            bulk.delete(Item, ids - has_user_data(ids))
