"""The words that players use for what they play."""

from enum import StrEnum

from ister.catalog.kinds import ItemKind


class MediaType(StrEnum):
    MOVIE = "movie"
    EPISODE = "episode"
    TRACK = "track"
    CHAPTER = "chapter"
    BOOK = "book"
    PODCAST_EPISODE = "podcast_episode"
    COMIC = "comic"
    GAME = "game"


class RankKind(StrEnum):
    RECENTLY_PLAYED = "recently_played"
    MOST_PLAYED = "most_played"
    HIGHEST_RATED = "highest_rated"
    RECENTLY_ADDED = "recently_added"


def kind_of(media_type: str) -> ItemKind:
    return ItemKind.BOOK if media_type == MediaType.COMIC else ItemKind(media_type)
