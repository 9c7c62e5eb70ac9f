"""Gives the people of a plan, and the casts of NFOs, their rows."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from ister.catalog import people
from ister.catalog.changes import Change
from ister.catalog.identity import person_key, stated, stored_claim
from ister.catalog.kinds import ACTING, CreditType, ItemKind
from ister.catalog.models import Credit, Item, Pin
from ister.catalog.people import CastMember, Mention
from ister.db import bulk
from ister.media.facts import Actor, Description
from ister.storage.names import parent_of
from scanning.register import lineage
from scanning.register.plan import MAX_NAME_LENGTH, Plan, PlannedItem


def write_people(
    change: Change, plan: Plan, past: lineage.Lineage, file_ids: Collection[int]
) -> None:
    """Set the id of each planned person. One whose files all got a new name keeps their row."""
    _follow_wholes(plan)
    _follow_pins(plan)
    mentions = {
        item: Mention(item.name, item.ids, item.year, tuple(past.former.get(item, ())), item.pin)
        for item in plan.items.values()
        if item.kind is ItemKind.PERSON
    }
    former = {pk for mention in mentions.values() for pk in mention.former}
    # Looking through all of someone's files is slow, so first rule out those who are still named.
    rows = bulk.select(Item.objects.all(), "pk", former, "pk", "name")
    names = {mention.name for mention in mentions.values() if not mention.ids}
    former -= {pk for pk, name in rows if name in names}
    actors = bulk.select(Credit.objects.filter(type__in=ACTING), "person", former, "person_id")
    free = former - lineage.still_needed(former, file_ids) - {row[0] for row in actors}
    ids = people.person_ids(change, mentions.values(), free)
    for item, mention in mentions.items():
        item.id = ids[mention]
    left = free - set(ids.values())
    successors = [(i.id, pk) for i, m in mentions.items() for pk in m.former if pk in left]
    bulk.update(Item, ("successor_id",), successors)
    change.relinked |= former


def _follow_wholes(plan: Plan) -> None:
    """Let a name without ids on a track or a chapter mean the maker of the whole, if it fits."""
    for item in plan.items.values():
        if item.parent and (maker := item.parent.person) and maker.ids:

            def meant(person: PlannedItem, maker: PlannedItem = maker) -> PlannedItem:
                return maker if person.key == maker.key and not person.ids else person

            _replace_people(plan, item, meant)


def _follow_pins(plan: Plan) -> None:
    """Where an admin has split a person, let the name mean the one of each folder."""
    pins = Pin.objects.filter(item__library=None).order_by("pk")
    columns = ("item", "file__path", "path", "item__key", "item__claim")
    pinned = {
        (parent_of(path or old_path), key): pk
        for pk, path, old_path, own_key, claim in pins.values_list(*columns)
        for key in stored_claim(pk, own_key, claim).keys
    }
    for item in [*plan.items.values()] if pinned else ():

        def meant(person: PlannedItem, item: PlannedItem = item) -> PlannedItem:
            pin = item.file and pinned.get((parent_of(item.file.path), person_key(person.name)))
            if not pin:
                return person
            return plan.items.setdefault((person, pin), replace(person, ids=(), pin=pin))

        _replace_people(plan, item, meant)


def _replace_people(
    plan: Plan, item: PlannedItem, meant: Callable[[PlannedItem], PlannedItem]
) -> None:
    item.person = item.person and meant(item.person)
    if item in plan.artists:
        plan.artists[item] = [*map(meant, plan.artists[item])]
    if item in plan.credits:
        plan.credits[item] = [(meant(person), role) for person, role in plan.credits[item]]


def write_nfo_casts(
    change: Change, nfo_ids: Collection[int], described: Iterable[tuple[int, int, Description]]
) -> None:
    """Replace the casts that these NFOs gave by those of their (item, NFO, description)."""
    casts = {item_id: (nfo_id, said.cast) for item_id, nfo_id, said in described if said.cast}
    given = dict(bulk.select(Credit.objects.distinct(), "file", nfo_ids, "item_id", "file_id"))

    def mention(actor: Actor) -> Mention:
        return Mention(actor.name[:MAX_NAME_LENGTH], stated(actor.ids))

    ids = people.person_ids(change, (mention(a) for _, cast in casts.values() for a in cast))
    members: dict[int, list[CastMember]] = {item_id: [] for item_id in given}
    for item_id, (nfo_id, cast) in casts.items():
        given[item_id] = nfo_id
        members[item_id] = [
            CastMember(
                ids[mention(a)],
                CreditType.GUEST_STAR if a.is_guest else CreditType.CAST,
                a.character,
            )
            for a in cast
        ]
    people.write_cast(change, members, given)
