"""Collections of films."""

from graphene import ID, Int, ObjectType, String

from ister.api.engine.batching import batched
from ister.api.engine.context import Context
from ister.api.engine.declare import field, list_of, query, required, value
from ister.api.schema.objects import Movie
from ister.api.schema.pages import PAGING, optional_id, page_type
from ister.catalog.models import Item
from ister.catalog.queries import collections as queries
from ister.catalog.queries.items import items_by_id
from ister.catalog.queries.paging import Page, PageRequest


class Collection(ObjectType):
    """Films that belong together, as an admin, their NFO files or TMDB say."""

    name = String(required=True)
    movie_count = value(required(Int), lambda collection: len(collection.item_ids))


@query(page_type(Collection), library_id=ID(), **PAGING)
def collections(
    context: Context,
    library_id: str | None = None,
    page: int | None = None,
    size: int | None = None,
) -> Page[queries.Collection]:
    """By name."""
    found = queries.collections_in(context.scope.only(optional_id(library_id)))
    return Page.of(found, PageRequest.clamped(page, size))


@query(Collection, name=String(required=True))
def collection_by_name(context: Context, name: str) -> queries.Collection | None:
    return queries.find_collection(context.scope, name)


@field(Collection, required(list_of(Movie)))
@batched
def movies(wholes: list[queries.Collection], context: Context) -> dict[str, list[Item]]:
    """The oldest first."""
    films = items_by_id(context.scope, (pk for whole in wholes for pk in whole.item_ids))
    return {whole.id: [films[pk] for pk in whole.item_ids if pk in films] for whole in wholes}


@field(Movie, Collection)
@batched
def collection(films: list[Item], context: Context) -> dict[int, queries.Collection]:
    wanted = {film.pk for film in films}
    found = queries.collections_in(context.scope)
    return {pk: whole for whole in found for pk in whole.item_ids if pk in wanted}
