"""What NFO files and providers know about a work besides its texts."""

from typing import Any

from graphene import Float, Int, ObjectType, String

from ister.api.engine.batching import batched, in_scope
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, field, list_of, query, required, value
from ister.api.schema.objects import Book, Episode, MetadataSource, Movie, Series, Show
from ister.catalog.kinds import ItemKind, Origin
from ister.catalog.models import ExternalId, Item
from ister.catalog.queries.items import parse_id
from ister.catalog.queries.metadata import best, facts_of
from ister.db import bulk
from metadata import attributions as credit
from metadata.related import related_shows

DEFAULT_RELATED, MAX_RELATED = 15, 50
_DETAILS: dict[str, tuple[Any, tuple[Any, ...]]] = {
    "vote_average": (Float, (Movie, Show, Episode)),
    "vote_count": (Int, (Movie, Show, Episode)),
    "runtime": (Int, (Movie, Episode)),
    "collection": (String, (Movie,)),
    "networks": (String, (Show,)),
    "age_rating": (String, (Movie, Show, Episode, Book, Series)),
    "status": (String, (Movie, Show, Series)),
    "studios": (String, (Movie, Show, Episode)),
    "keywords": (String, (Movie, Show, Episode, Book)),
    "publisher": (String, (Book, Series)),
    "narrators": (String, (Book,)),
    **dict.fromkeys(
        ("homepage", "origin_country", "trailer_key", "trailer_site"), (String, (Movie, Show))
    ),
}
_PLAYER_NAMES = {"age_rating": "content_rating", "collection": "collection_name"}


class Attribution(ObjectType):
    """The credit that a provider asks for."""

    source = value(required(MetadataSource), "source")
    name = String(required=True)
    url = String()
    notice = String()
    license = String()


_facts_of = in_scope(facts_of).reader(())


def _declare_detail(name: str) -> None:
    type_, owners = _DETAILS[name]
    shown_as = _PLAYER_NAMES.get(name, name)
    add_field(owners, shown_as, type_, lambda item, context: best(_facts_of(item, context), name))


for _name in _DETAILS:
    _declare_detail(_name)


def _ids(items: list[Item], scheme: str) -> dict[int, str]:
    """A match's id stands, as the files' may have been wrong or overruled."""
    rows = ExternalId.objects.filter(scheme=scheme).order_by("-origin", "-pk")
    found = bulk.select(rows, "item", [item.pk for item in items], "item", "value", "origin")
    return {pk: text for pk, text, origin in sorted(found, key=lambda r: r[2] == Origin.PROVIDER)}


@field((Movie, Show), Int)
@batched
def tmdb_id(items: list[Item], context: Context) -> dict[int, int]:
    numbers = {pk: parse_id(text) for pk, text in _ids(items, "tmdb").items()}
    return {pk: number for pk, number in numbers.items() if 0 < number < 2**31}


@field((Movie, Show), String)
@batched
def imdb_id(items: list[Item], context: Context) -> dict[int, str]:
    return _ids(items, "imdb")


@field(Show, required(list_of(Show)), limit=Int())
@batched
def related(shows: list[Item], context: Context, limit: int | None = None) -> dict[int, list[Item]]:
    """Your other shows that TMDB recommends, or that share its keywords, cast or genres."""
    count = DEFAULT_RELATED if limit is None else min(max(limit, 1), MAX_RELATED)
    visible = context.items.filter(kind=ItemKind.SHOW)
    among = list(visible.values_list("pk", flat=True))
    found = related_shows([show.pk for show in shows], among, count)
    items = visible.in_bulk({pk for ids in found.values() for pk in ids})
    return {key: [items[pk] for pk in ids if pk in items] for key, ids in found.items()}


@query(required(list_of(Attribution)))
def attributions(context: Context) -> list[credit.Attribution]:
    return credit.attributions()
