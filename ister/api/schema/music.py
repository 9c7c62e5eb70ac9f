"""Albums and tracks."""

from functools import partial
from typing import Any

from graphene import ID, Int, ObjectType

from ister.api.engine.batching import in_scope
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, enum_of, list_of, query, required, value
from ister.api.schema.objects import Album, Identified, Person, Track
from ister.api.schema.pages import (
    FILTERED_LISTING,
    declare_by_id,
    item_page,
    page_type,
    parent,
    parts,
)
from ister.api.schema.people import person_or_unknown
from ister.catalog.kinds import PERFORMING, ItemKind
from ister.catalog.models import Item
from ister.catalog.queries.items import parse_id
from ister.catalog.queries.paging import Page
from ister.catalog.queries.people import credits_by_item, works_by_person, works_of

TrackCreditType = enum_of("TrackCreditType", "How an artist takes part in a track.", PERFORMING)


class TrackCredit(Identified, ObjectType):
    type = value(required(TrackCreditType), "type")
    position = Int(required=True)


declare_by_id(ItemKind.ALBUM, ItemKind.TRACK)
add_field((Album, Track), "artist", required(Person), person_or_unknown)
add_field(TrackCredit, "person", required(Person), person_or_unknown)
add_field(Track, "album", required(Album), parent)
add_field(Album, "tracks", list_of(Track), parts)


@query(page_type(Album), artist_id=ID(), appears_on_artist_id=ID(), **FILTERED_LISTING)
def albums(
    context: Context,
    artist_id: str | None = None,
    appears_on_artist_id: str | None = None,
    **listing: Any,
) -> Page[Item]:
    """`appearsOnArtistId` gives the albums of others on which that artist has a track."""
    items = context.items if artist_id is None else works_of(context.scope, parse_id(artist_id))
    if appears_on_artist_id is not None:
        guest_id = parse_id(appears_on_artist_id)
        performed = works_of(context.scope, guest_id, PERFORMING).values("parent_id")
        items = items.filter(pk__in=performed).exclude(person=guest_id)
    return item_page(context, ItemKind.ALBUM, items, **listing)


@query(page_type(Track), artist_id=ID(), **FILTERED_LISTING)
def tracks(context: Context, artist_id: str | None = None, **listing: Any) -> Page[Item]:
    """`artistId` includes the tracks on which that artist is a guest."""
    items = context.items
    if artist_id is not None:
        items = works_of(context.scope, parse_id(artist_id), PERFORMING)
    return item_page(context, ItemKind.TRACK, items, **listing)


_credits = in_scope(partial(credits_by_item, types=PERFORMING))
_albums = in_scope(partial(works_by_person, kind=ItemKind.ALBUM))
add_field(Track, "artists", required(list_of(TrackCredit)), _credits)
add_field(Person, "albums", list_of(Album), _albums, "The oldest first.")
