"""Albums and tracks."""

from typing import Any

from graphene import ID, Int, ObjectType

from ister.accounts.visibility import parse_id
from ister.api.engine.batching import batched, grouped, referenced, sliced
from ister.api.engine.context import Context
from ister.api.engine.declare import enum_of, field, list_of, query, required, value
from ister.api.schema.objects import Album, Identified, Person, Track
from ister.api.schema.pages import LISTING, children, declare_by_id, item_page, page_type, parent
from ister.api.schema.people import person_or_unknown, visible_credits, works_of
from ister.catalog.kinds import CreditType, ItemKind
from ister.catalog.listing import Page
from ister.catalog.models import Credit, Item

DEFAULT_TRACK_LIST_SIZE = 10
MAX_TRACK_LIST_SIZE = 50
PERFORMING = (CreditType.PRIMARY, CreditType.FEATURED)
TrackCreditType = enum_of("TrackCreditType", "How an artist takes part in a track.", PERFORMING)


class TrackCredit(Identified, ObjectType):
    type = value(required(TrackCreditType), "type")
    position = Int(required=True)


declare_by_id(ItemKind.ALBUM, ItemKind.TRACK)
field((Album, Track), required(Person), named="artist")(person_or_unknown)
field(TrackCredit, required(Person), named="person")(person_or_unknown)
field(Track, required(Album), named="album")(parent)


@query(page_type(Album), artist_id=ID(), appears_on_artist_id=ID(), **LISTING)
def albums(
    context: Context,
    artist_id: str | None = None,
    appears_on_artist_id: str | None = None,
    **listing: Any,
) -> Page[Item]:
    """`appearsOnArtistId` gives the albums of others on which that artist has a track."""
    items = context.items if artist_id is None else works_of(context, artist_id)
    if appears_on_artist_id is not None:
        performed = works_of(context, appears_on_artist_id, *PERFORMING).values("parent_id")
        items = items.filter(pk__in=performed).exclude(person=parse_id(appears_on_artist_id))
    return item_page(context, ItemKind.ALBUM, items, **listing)


@query(page_type(Track), artist_id=ID(), **LISTING)
def tracks(context: Context, artist_id: str | None = None, **listing: Any) -> Page[Item]:
    """`artistId` includes the tracks on which that artist is a guest."""
    items = context.items if artist_id is None else works_of(context, artist_id, *PERFORMING)
    return item_page(context, ItemKind.TRACK, items, **listing)


@field(Album, list_of(Track), named="tracks")
@batched
def tracks_of_album(albums: list[Item], context: Context) -> dict[int, list[Item]]:
    return grouped(children(context), "parent_id", albums)


@field(Track, required(list_of(TrackCredit)))
@batched
def artists(tracks: list[Item], context: Context) -> dict[int, list[Credit]]:
    return grouped(visible_credits(context, *PERFORMING), "item_id", tracks)


@field(Person, list_of(Album), named="albums")
@batched
def albums_of_artist(people: list[Item], context: Context) -> dict[int, list[Item]]:
    """The oldest first."""
    own = context.items.filter(kind=ItemKind.ALBUM).order_by("year", "sort_name", "pk")
    return grouped(own, "person_id", people)


@field(Person, required(list_of(Track)), limit=Int())
@batched
def recently_added_tracks(
    people: list[Item], context: Context, limit: int | None = None
) -> dict[int, list[Item]]:
    count = DEFAULT_TRACK_LIST_SIZE if limit is None else min(max(limit, 1), MAX_TRACK_LIST_SIZE)
    newest = visible_credits(context, *PERFORMING).order_by("-item__added_at", "item_id")
    credits = sliced(newest, "person_id", people, 0, count)
    found = referenced(context.items, "item_id", (c for group in credits.values() for c in group))
    return {key: [found[c.pk] for c in group if c.pk in found] for key, group in credits.items()}
