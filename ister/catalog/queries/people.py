"""People, their credits and their works."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from ister.catalog.kinds import ACTING, CreditType, ItemKind
from ister.catalog.models import Credit, Item
from ister.catalog.queries.items import grouped_by
from ister.catalog.queries.scope import Scope
from ister.db import bulk
from ister.db.prepared import prepared

Types = Collection[CreditType]


def people_by_id(scope: Scope, person_ids: Iterable[int | None]) -> dict[int, Item]:
    """Return the visible ones of the people that visible works or credits name."""
    wanted = {pk for pk in person_ids if pk is not None}
    return {person.pk: person for person in _people(wanted, scope)}


@prepared
def _people(person_ids: Iterable[int], scope: Scope) -> QuerySet[Item]:
    return Item.objects.filter(scope.shows_person(of_visible_work=True), pk__among=person_ids)


def items_and_makers(library_ids: Collection[int], path: str = "") -> Q:
    """Match the items of these libraries, and the people of their works apart from the cast."""
    person, ids = OuterRef(f"{path}pk"), list(library_ids)
    works = Item.objects.filter(person=person, visible=True, library__among=ids)
    credits = Credit.objects.filter(person=person, item__visible=True, item__library__among=ids)
    is_maker = Exists(works) | Exists(credits.exclude(type__in=ACTING))
    return Q((f"{path}library__among", ids)) | (Q((f"{path}library", None)) & Q(is_maker))


def libraries_by_maker(person_ids: Collection[int]) -> dict[int, list[tuple[int, str]]]:
    """Return the id and type of each library with works by these people, apart from as cast."""
    works = Item.objects.filter(visible=True).distinct()
    found = bulk.grouped(works, "person", person_ids, "library", "library__type")
    credits = Credit.objects.filter(item__visible=True).exclude(type__in=ACTING).distinct()
    columns = ("person", "item__library", "item__library__type")
    for pk, library_id, library_type in bulk.select(credits, "person", person_ids, *columns):
        found[pk].append((library_id, library_type))
    return found


def credits_by_item(scope: Scope, item_ids: Iterable[int], types: Types) -> dict[int, list[Credit]]:
    """Return each item's credits, in their billing order."""
    return grouped_by(_credits(scope, types), "item_id", item_ids)


def credited_ids(scope: Scope, item_ids: Iterable[int], types: Types) -> dict[int, list[int]]:
    """Like `credits_by_item`, but only the people's ids, for whole libraries at a time."""
    found = defaultdict(list)
    for pk, person_id, _ in credit_rows(item_ids, scope, tuple(types)):
        found[pk].append(person_id)
    return found


@prepared
def credit_rows(
    item_ids: Iterable[int], scope: Scope, types: tuple[CreditType, ...]
) -> QuerySet[Any, Any]:
    """Return the item, the person and the type of each credit, in their billing order."""
    return _credits(scope, types).filter(item__among=item_ids).values_list("item", "person", "type")


def makers_of(scope: Scope, items: Collection[Item], types: Types) -> dict[int, list[Item]]:
    """Return those whom each item credits in these ways, in order; or else its own person."""
    credited = credited_ids(scope, [item.pk for item in items], types)
    return people_of(scope, {i.pk: credited.get(i.pk) or [i.person_id or 0] for i in items})


def people_of(scope: Scope, ids: Mapping[int, Sequence[int]]) -> dict[int, list[Item]]:
    """Turn each item's list of ids into the visible people."""
    people = people_by_id(scope, (pk for own in ids.values() for pk in own))
    return {item_id: [people[pk] for pk in own if pk in people] for item_id, own in ids.items()}


def authors_of(scope: Scope, books: Collection[Item]) -> dict[int, list[Item]]:
    """Return each book's authors, the main one first. Only a shared book has credits."""
    return makers_of(scope, books, [CreditType.AUTHOR])


def cast_of(scope: Scope, item_id: int, kind: str) -> QuerySet[Credit]:
    """Return one item's cast in its billing order, to be paged."""
    return _credits(scope, ACTING).filter(item=item_id, item__kind=kind)


def roles_by_person(scope: Scope, person_ids: Iterable[int]) -> dict[int, list[Credit]]:
    """Return each actor's credits, the newest work first."""
    roles = _credits(scope, ACTING).order_by("-item__year", "item", "pk")
    return grouped_by(roles, "person_id", person_ids)


def works_of(scope: Scope, person_id: int, types: Types = ()) -> QuerySet[Item]:
    """Return the visible items that are a person's own, or that credit them in these ways."""
    person = scope.people().filter(pk=person_id).values("pk")
    own = Item.objects.filter(person__in=person).values("pk")
    credited = Credit.objects.filter(person__in=person, type__in=types).values("item_id")
    return scope.items().filter(pk__in=own.union(credited) if types else own)


def works_by_person(
    scope: Scope, person_ids: Collection[int], kind: ItemKind, types: Types = ()
) -> dict[int, list[Item]]:
    """Like `works_of`, for many people and one kind. The oldest come first."""
    works = scope.items().filter(kind=kind).order_by("year", "sort_name", "pk")
    found = grouped_by(works, "person_id", person_ids)
    if types:
        shared = works.filter(credits__type__in=types)
        for pk, more in grouped_by(shared, "credits__person_id", person_ids).items():
            found[pk] = sorted({*found[pk], *more}, key=lambda w: (w.year, w.sort_name, w.pk))
    return found


def whole_works_of(scope: Scope, person_id: int) -> QuerySet[Item]:
    """Return all that a person made or is in, the newest first. A track stands for its album."""
    credits, of_track = Credit.objects.filter(person=person_id), Q(item__kind=ItemKind.TRACK)
    own = Item.objects.filter(person=person_id).exclude(kind__in=(ItemKind.TRACK, ItemKind.CHAPTER))
    work_ids = own.values("pk").union(
        credits.exclude(of_track).values("item"), credits.filter(of_track).values("item__parent")
    )
    return scope.items().filter(pk__in=work_ids).order_by("-year", "sort_name", "pk")


def _credits(scope: Scope, types: Types) -> QuerySet[Credit]:
    seen = scope.shows_item("item__") & scope.shows_person("person__", of_visible_work=True)
    return Credit.objects.filter(seen, type__in=types).order_by("position", "pk")
