"""The catalog's types, with the members that their own row holds. Other modules extend them."""

from typing import Any

from graphene import ID, Boolean, Float, Int, ObjectType, String

from ister.api.engine.declare import enum_of, required, value
from ister.catalog import kinds, models
from ister.catalog.kinds import ItemKind
from ister.instants import instant
from ister.net.urls import redact

SortingEnum = enum_of("SortingEnum", "What a list is sorted by.", kinds.Sorting)
SortingOrder = enum_of("SortingOrder", "The direction of a sorting.", kinds.SortingOrder)
MetadataSource = enum_of(
    "MetadataSource",
    "Where a description or a picture came from.",
    (
        *("TMDB", "MUSICBRAINZ", "COVER_ART_ARCHIVE", "WIKIMEDIA_COMMONS", "WIKIPEDIA"),
        *("WIKIDATA", "OPEN_LIBRARY", "PODCAST_FEED", kinds.LOCAL_SOURCE, kinds.USER_SOURCE),
        "STEAM",
    ),
)


def _whole_number(item: models.Item) -> int:
    return int(item.number or 0)


def _source_uri(row: models.Metadata | models.Image) -> str | None:
    return row.source_uri and redact(row.source_uri)


def _shown_id(row: models.Item | models.File) -> object:
    """Return the row's id, or the one that its copy got to stand for a part of it."""
    return getattr(row, "shown_id", row.id)


class Identified:
    id = value(required(ID), "id")


class _Named(Identified):
    name = String(required=True, description="As the files give it.")
    title = String(required=True, description="To show: an admin's or an NFO's, or else the name.")


class _Work(_Named):
    release_year = value(required(Int), "year", "0 if unknown.")
    date_added = value(String, lambda item: instant(item.added_at))


class _Part(_Named):
    number = value(required(Int), _whole_number)
    date_added = value(String, lambda item: instant(item.added_at))


class Movie(_Work, ObjectType):
    id = value(required(ID), _shown_id)


class Show(_Work, ObjectType):
    pass


class Season(_Part, ObjectType):
    pass


class Episode(_Part, ObjectType):
    pass


class Person(_Named, ObjectType):
    """An artist, an author or an actor."""

    birth_year = value(Int, "birth_year")


class Album(_Work, ObjectType):
    pass


class Track(_Part, ObjectType):
    disc_number = value(required(Int), lambda item: item.disc or 1)


class Series(_Named, ObjectType):
    """A series of books or comics."""

    start_year = value(required(Int), "year", "0 if unknown.")


class Book(_Work, ObjectType):
    """A book, with its text and its audio, or a comic's volume."""

    series_index = value(Float, "number")


class Chapter(_Part, ObjectType):
    """A chapter of an audiobook."""


class Game(_Work, ObjectType):
    pass


class Podcast(_Named, ObjectType):
    author = value(String, lambda item: (item.details or {}).get("author"))


class PodcastEpisode(_Named, ObjectType):
    episode_number = value(Int, lambda item: None if item.number is None else int(item.number))
    season_number = value(Int, lambda item: item.season or None)


TYPES: dict[str, Any] = {
    ItemKind.MOVIE: Movie,
    ItemKind.SHOW: Show,
    ItemKind.SEASON: Season,
    ItemKind.EPISODE: Episode,
    ItemKind.PERSON: Person,
    ItemKind.ALBUM: Album,
    ItemKind.TRACK: Track,
    ItemKind.SERIES: Series,
    ItemKind.BOOK: Book,
    ItemKind.CHAPTER: Chapter,
    ItemKind.GAME: Game,
    ItemKind.PODCAST: Podcast,
    ItemKind.PODCAST_EPISODE: PodcastEpisode,
}


class Metadata(Identified, ObjectType):
    """What one source says about an item."""

    source_uri = value(String, _source_uri)
    source = value(MetadataSource, "source")
    language = String(description="Three letters, from ISO 639-2/T.")
    title = String()
    description = String()
    released = String()
    genre = String()
    tagline = String()


class Image(Identified, ObjectType):
    """A picture, served at /images/{id}/download."""

    type = value(required(String), lambda image: image.type.upper(), "COVER or BACKGROUND.")
    language = String()
    source_uri = value(String, _source_uri)
    source = value(MetadataSource, "source")
    blur_hash = value(String, "blurhash")
    selected = Boolean(required=True, description="An admin chose it.")


class MediaFile(Identified, ObjectType):
    """A file, served at /mediaFile/{id}/download."""

    id = value(required(ID), _shown_id, "Such as 13-14 for a track or chapter of a longer file.")
    size = Float(required=True, description="In bytes; estimated for a part of a file.")


class Library(Identified, ObjectType):
    name = String(required=True)
    visible_to_all = Boolean(required=True)


class Directory(Identified, ObjectType):
    name = String(required=True)


class Node(Identified, ObjectType):
    """One server of a cluster."""

    name = String(required=True)
    version = String(required=True)
