"""People, and the credits of films and shows."""

from typing import Any

from django.db.models import Q, QuerySet
from graphene import ID, Int, ObjectType, String

from ister.accounts.related_visibility import visible_people
from ister.accounts.visibility import parse_id
from ister.api.engine.batching import batched, grouped, referenced
from ister.api.engine.context import Context
from ister.api.engine.declare import enum_of, field, list_of, query, required, value
from ister.api.schema.objects import TYPES, Episode, Identified, Movie, Person, Show
from ister.api.schema.pages import FILTERED_LISTING, PAGING, item_page, optional_id, page_type
from ister.catalog import kinds, models
from ister.catalog.kinds import ACTING, ItemKind
from ister.catalog.listing import Page, PageRequest, page_of
from ister.catalog.models import Item
from ister.errors import IsterError

_WITH_CAST = (ItemKind.MOVIE, ItemKind.SHOW, ItemKind.EPISODE)
CreditType = enum_of("CreditType", "How someone appears in a film or a show.", ACTING)


class Credit(Identified, ObjectType):
    character_name = value(String, "character")
    credit_type = value(required(CreditType), "type")
    cast_order = value(Int, "position")


@query(page_type(Person), **FILTERED_LISTING)
def persons(context: Context, library_id: str | None = None, **listing: Any) -> Page[Item]:
    people = visible_people(context.user, optional_id(library_id))
    return item_page(context, ItemKind.PERSON, people, **listing)


@query(Person, id=ID())
def person_by_id(context: Context, id: str | None = None) -> Item | None:
    return visible_people(context.user).filter(pk=parse_id(id)).first()


@batched
def person_or_null(rows: list[Any], context: Context) -> dict[int, Item]:
    # The rows are of visible works, which is all that someone without a library needs.
    seen = Q(library=None) | Q(visible=True, library__in=context.libraries)
    return referenced(Item.objects.filter(seen), "person_id", rows)


@batched
def person_or_unknown(rows: list[Any], context: Context) -> dict[int, Item]:
    people = person_or_null.load(rows, context)
    # One null in a required field would take the whole page with it.
    unknown = Item(id=0, kind=ItemKind.PERSON, name="Unknown", title="Unknown")
    return {row.id: people.get(row.id, unknown) for row in rows}


field(Credit, required(Person), named="person")(person_or_unknown)


def visible_credits(context: Context, *types: kinds.CreditType) -> QuerySet[models.Credit]:
    """Return the credits whose work and person the user sees, in their billing order."""
    libraries = list(context.libraries)
    return models.Credit.objects.filter(
        Q(person__library=None) | Q(person__visible=True, person__library__in=libraries),
        type__in=types,
        item__visible=True,
        item__library__in=libraries,
    ).order_by("position", "pk")


@query(page_type(Credit), show_id=ID(), movie_id=ID(), episode_id=ID(), **PAGING)
def cast(
    context: Context, page: int | None = None, size: int | None = None, **ids: str | None
) -> Page[models.Credit]:
    """The cast of one show, film or episode."""
    given = [(name.removesuffix("_id"), id) for name, id in ids.items() if id is not None]
    if len(given) != 1:
        raise IsterError("Give exactly one of showId, movieId and episodeId.")
    [(kind, item_id)] = given
    credits = visible_credits(context, *ACTING).filter(item=parse_id(item_id), item__kind=kind)
    return page_of(credits, PageRequest.clamped(page, size))


@field((Movie, Show, Episode), list_of(Credit), named="cast")
@batched
def cast_of_work(works: list[Item], context: Context) -> dict[int, list[models.Credit]]:
    return grouped(visible_credits(context, *ACTING), "item_id", works)


@field(Person, list_of(Credit))
@batched
def credits(people: list[Item], context: Context) -> dict[int, list[models.Credit]]:
    """The newest work first."""
    roles = visible_credits(context, *ACTING).order_by("-item__year", "item", "pk")
    return grouped(roles, "person_id", people)


def _declare_work(kind: ItemKind) -> None:
    @field(Credit, TYPES[kind], named=kind.value)
    @batched
    def work(roles: list[models.Credit], context: Context) -> dict[int, Item]:
        return referenced(context.items.filter(kind=kind), "item_id", roles)


for _kind in _WITH_CAST:
    _declare_work(_kind)


def works_of(context: Context, person_id: str, *types: kinds.CreditType) -> QuerySet[Item]:
    """Return the visible items that are a person's own, or that credit them in these ways."""
    person = visible_people(context.user).filter(pk=parse_id(person_id)).values("pk")
    own = Item.objects.filter(person__in=person).values("pk")
    credited = models.Credit.objects.filter(person__in=person, type__in=types).values("item_id")
    return context.items.filter(pk__in=own.union(credited) if types else own)
