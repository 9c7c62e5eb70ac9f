"""The words that players use for what they play."""

from enum import StrEnum

from ister.catalog.kinds import ItemKind, LibraryType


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


STREAMED_KINDS = (
    ItemKind.MOVIE,
    ItemKind.EPISODE,
    ItemKind.TRACK,
    ItemKind.CHAPTER,
    ItemKind.PODCAST_EPISODE,
)
# What a playlist holds, in a library of each type that can have one.
LISTED_KINDS: dict[str, ItemKind] = {
    LibraryType.MOVIE: ItemKind.MOVIE,
    LibraryType.SHOW: ItemKind.EPISODE,
    LibraryType.MUSIC: ItemKind.TRACK,
    LibraryType.BOOK: ItemKind.BOOK,
    LibraryType.PODCAST: ItemKind.PODCAST_EPISODE,
}


def kind_of(media_type: str) -> ItemKind:
    return ItemKind.BOOK if media_type == MediaType.COMIC else ItemKind(media_type)
