"""Albums and tracks."""

from functools import partial
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet
from graphene import ID, Boolean, Float, Int, ObjectType, String

from ister.api.engine.batching import batched, in_scope
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, enum_of, field, list_of, query, required, value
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
from ister.catalog.queries import music
from ister.catalog.queries.items import parse_id
from ister.catalog.queries.paging import Page
from ister.catalog.queries.people import Types, credits_by_item, works_by_person, works_of
from ister.media.lyrics import Lyrics as TrackLyrics
from ister.streaming.lyrics import lyrics_of

TrackCreditType = enum_of("TrackCreditType", "How an artist takes part in a track.", PERFORMING)


class TrackCredit(Identified, ObjectType):
    type = value(required(TrackCreditType), "type")
    position = Int(required=True)


class ReplayGain(ObjectType):
    """Gains are in dB towards -18 LUFS, also those of R128 tags. A peak of 1 is full scale."""

    track_gain = Float()
    track_peak = Float()
    album_gain = Float()
    album_peak = Float()


class LyricLine(ObjectType):
    start_in_milliseconds = value(Float, "start_ms", "Null in plain lyrics.")
    text = String(required=True)


class Lyrics(ObjectType):
    synced = value(required(Boolean), "is_synced")
    text = String(required=True, description="All lines, without times.")
    lines = value(required(list_of(LyricLine)), "lines")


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
    items = context.items if artist_id is None else _by(context, artist_id, PERFORMING)
    if appears_on_artist_id is not None:
        works = _by(context, appears_on_artist_id, PERFORMING)
        performed = works.filter(kind=ItemKind.TRACK).values("parent_id")
        items = items.filter(pk__in=performed).exclude(pk__in=works.values("pk"))
    return item_page(context, ItemKind.ALBUM, items, **listing)


@query(page_type(Track), artist_id=ID(), composer_id=ID(), **FILTERED_LISTING)
def tracks(
    context: Context, artist_id: str | None = None, composer_id: str | None = None, **listing: Any
) -> Page[Item]:
    """`artistId` includes the tracks on which that artist is a guest."""
    items = context.items if artist_id is None else _by(context, artist_id, PERFORMING)
    if composer_id is not None:
        items = items.filter(pk__in=music.composed_by(parse_id(composer_id)))
    return item_page(context, ItemKind.TRACK, items, **listing)


def _by(context: Context, person_id: str, types: Types) -> QuerySet[Item]:
    return works_of(context.scope, parse_id(person_id), types)


@field(Track, Lyrics)
@batched
def lyrics(items: list[Item], context: Context) -> dict[int, TrackLyrics]:
    """From an .lrc file beside it, or else from its tags. They are read when you ask."""
    return lyrics_of(context.scope, [track.pk for track in items])


@batched
def _tagged(items: list[Item], context: Context) -> dict[int, music.Tagged]:
    return music.tagged(context.scope, items)


for _owners, _name, _type, _description in (
    ((Album, Track), "artist_credit", String, "Its artists as printed, such as A feat. B."),
    ((Album, Track), "original_release_date", String, "Of a reissue. `releaseYear` follows it."),
    ((Album, Track, Person), "sort_name", String, "As tagged, such as Beatles, The."),
    (Track, "disc_subtitle", String, None),
    (Track, "side_position", String, "On a record, such as B2. `number` counts through the sides."),
    (Track, "replay_gain", ReplayGain, None),
):
    add_field(_owners, _name, _type, _tagged.each(attrgetter(_name)), _description)

_album_artists = batched(lambda albums, context: music.artists_of(context.scope, albums))
add_field(Album, "artists", required(list_of(Person)), _album_artists, "The first is `artist`.")
add_field(Track, "composers", required(list_of(Person)), in_scope(music.composers_of))
_credits = in_scope(partial(credits_by_item, types=PERFORMING))
_albums = in_scope(partial(works_by_person, kind=ItemKind.ALBUM, types=PERFORMING))
add_field(Track, "artists", required(list_of(TrackCredit)), _credits)
add_field(Person, "albums", list_of(Album), _albums, "The oldest first.")
