"""People, and the credits of films and shows."""

from functools import partial
from typing import Any

from graphene import ID, Int, ObjectType, String

from ister.api.engine.batching import batched, in_scope
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, enum_of, list_of, query, required, value
from ister.api.schema.objects import Episode, Identified, Movie, Person, Show
from ister.api.schema.pages import (
    FILTERED_LISTING,
    PAGING,
    declare_by_id,
    declare_media,
    item_page,
    optional_id,
    page_type,
)
from ister.catalog import models
from ister.catalog.kinds import ACTING, ItemKind
from ister.catalog.models import Item
from ister.catalog.queries.items import parse_id
from ister.catalog.queries.paging import Page, PageRequest, page_of
from ister.catalog.queries.people import cast_of, credits_by_item, people_by_id, roles_by_person
from ister.errors import IsterError

_WITH_CAST = (ItemKind.MOVIE, ItemKind.SHOW, ItemKind.EPISODE)
CreditType = enum_of("CreditType", "How someone appears in a film or a show.", ACTING)


class Credit(Identified, ObjectType):
    character_name = value(String, "character")
    credit_type = value(required(CreditType), "type")
    cast_order = value(Int, "position")


@query(page_type(Person), **FILTERED_LISTING)
def persons(context: Context, library_id: str | None = None, **listing: Any) -> Page[Item]:
    people = context.scope.only(optional_id(library_id)).listable(ItemKind.PERSON)
    return item_page(context, ItemKind.PERSON, people, **listing)


declare_by_id(ItemKind.PERSON)


@batched
def person_or_null(rows: list[Any], context: Context) -> dict[int, Item]:
    people = people_by_id(context.scope, [row.person_id for row in rows])
    return {row.id: people[row.person_id] for row in rows if row.person_id in people}


@batched
def person_or_unknown(rows: list[Any], context: Context) -> dict[int, Item]:
    people = person_or_null.load(rows, context)
    # One null in a required field would take the whole page with it.
    unknown = Item(id=0, kind=ItemKind.PERSON, name="Unknown", title="Unknown")
    return {row.id: people.get(row.id, unknown) for row in rows}


add_field(Credit, "person", required(Person), person_or_unknown)


@query(page_type(Credit), show_id=ID(), movie_id=ID(), episode_id=ID(), **PAGING)
def cast(
    context: Context, page: int | None = None, size: int | None = None, **ids: str | None
) -> Page[models.Credit]:
    """The cast of one show, film or episode."""
    given = [(name.removesuffix("_id"), id) for name, id in ids.items() if id is not None]
    if len(given) != 1:
        raise IsterError("Give exactly one of showId, movieId and episodeId.")
    [(kind, item_id)] = given
    return page_of(cast_of(context.scope, parse_id(item_id), kind), PageRequest.clamped(page, size))


_cast = in_scope(partial(credits_by_item, types=ACTING))
add_field((Movie, Show, Episode), "cast", list_of(Credit), _cast)
add_field(Person, "credits", list_of(Credit), in_scope(roles_by_person), "The newest work first.")


for _kind in _WITH_CAST:
    declare_media(_kind, Credit)
