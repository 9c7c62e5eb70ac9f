"""Search."""

from typing import Any

from django.db import transaction
from graphene import ID, Boolean, Int, String, Union

from ister.api.engine.context import Context
from ister.api.engine.declare import list_of, mutation, query, required
from ister.api.schema.objects import TYPES, MediaFile
from ister.api.schema.pages import optional_id
from ister.catalog.kinds import ItemKind
from ister.catalog.models import File, Item
from ister.catalog.queries.paging import PageRequest
from ister.catalog.search import index
from ister.catalog.search.query import DEFAULT_SIZE, search, search_files
from ister.jobs import todo
from metadata.podcasts.feeds import unsubscribed_among

# These are found through their show, book, series or podcast.
_NO_RESULTS = (ItemKind.SEASON, ItemKind.CHAPTER, ItemKind.SERIES, ItemKind.PODCAST_EPISODE)
_KINDS = [kind for kind in TYPES if kind not in _NO_RESULTS]


class SearchResult(Union):
    class Meta:
        types = [TYPES[kind] for kind in _KINDS]

    @classmethod
    def resolve_type(cls, item: Item, info: Any) -> Any:
        return TYPES[item.kind]


@query(
    required(list_of(SearchResult)),
    named="search",
    term=String(required=True),
    size=Int(),
    library_id=ID(),
)
def results(
    context: Context, term: str, size: int | None = None, library_id: str | None = None
) -> list[Item]:
    """Exact titles first. It ignores case and accents, and forgives a typo in each word.

    Games are found only for a query with a fragment on `Game`: some players know none.
    """
    kinds = [kind for kind in _KINDS if kind != ItemKind.GAME or "Game" in context.fragment_types]
    scope = context.scope.only(optional_id(library_id))
    found = search(term, scope, PageRequest.clamped(0, size, DEFAULT_SIZE).size, kinds)
    ended = unsubscribed_among(found)
    return [item for item in found if item.pk not in ended]


@query(required(list_of(MediaFile)), named="searchFiles", term=String(required=True), size=Int())
def files(context: Context, term: str, size: int | None = None) -> list[File]:
    """The files of folder libraries, such as home videos, by their name or their folder's."""
    return search_files(term, context.scope, PageRequest.clamped(0, size, DEFAULT_SIZE).size)


@mutation(required(Boolean), admin=True)
@transaction.atomic
def rebuild_search_index(context: Context) -> bool:
    """It answers at once, and searches go on working meanwhile."""
    index.note_everything()
    todo.request("search")
    return True
