"""The catalog's vocabulary. Free of Django, so that pure code can use it."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum


class LibraryType(StrEnum):
    MOVIE = "movie"
    SHOW = "show"
    MUSIC = "music"
    BOOK = "book"
    COMIC = "comic"
    GAME = "game"
    PODCAST = "podcast"
    FOLDER = "folder"


class ItemKind(StrEnum):
    MOVIE = "movie"
    SHOW = "show"
    SEASON = "season"
    EPISODE = "episode"
    PERSON = "person"
    ALBUM = "album"
    TRACK = "track"
    SERIES = "series"
    BOOK = "book"  # Also a comic's volume.
    CHAPTER = "chapter"
    GAME = "game"
    PODCAST = "podcast"
    PODCAST_EPISODE = "podcast_episode"


class FileRole(StrEnum):
    """What a path says that its file is for."""

    MOVIE = "movie"
    EPISODE = "episode"
    EXTRA = "extra"
    TRACK = "track"
    BOOK = "book"
    CHAPTER = "chapter"
    VOLUME = "volume"
    GAME = "game"
    MEDIA = "media"  # In a folder library: playable, but no item.
    PLAYLIST = "playlist"
    CUE = "cue"
    LYRICS = "lyrics"
    SUBTITLE = "subtitle"
    AUDIO = "audio"  # A sound track beside its video.
    ARTWORK = "artwork"
    NFO = "nfo"
    IGNORED = "ignored"


class FileState(StrEnum):
    OK = "ok"
    SKIPPED = "skipped"
    FAILED = "failed"
    MISSING = "missing"


HIDDEN_CAUSE = "ignore-file"  # Of a file that is skipped because an ignore file hides it.


class StreamType(StrEnum):
    VIDEO = "video"
    AUDIO = "audio"
    SUBTITLE = "subtitle"


class ImageType(StrEnum):
    COVER = "cover"
    BACKGROUND = "background"


class Origin(IntEnum):
    """Where a title, picture or id came from. The lowest wins."""

    MANUAL = 0
    SIDECAR = 1  # An NFO or a picture beside the media.
    CONTENT = 2  # Tags, a book's package, an id in the name.
    PROVIDER = 3
    GUESS = 4  # A title taken from a file name; a still.


class DirectoryPurpose(StrEnum):
    LIBRARY = "library"
    CACHE = "cache"  # Derived files, which can be made again.
    KEPT = "kept"  # Ister's files that cannot be made again, such as uploaded artwork.


class CreditType(StrEnum):
    PRIMARY = "primary"
    FEATURED = "featured"
    COMPOSER = "composer"
    AUTHOR = "author"
    CAST = "cast"
    GUEST_STAR = "guest_star"


PERFORMING = (CreditType.PRIMARY, CreditType.FEATURED)
ACTING = (CreditType.CAST, CreditType.GUEST_STAR)


class SegmentType(StrEnum):
    INTRO = "intro"
    OUTRO = "outro"


# Values of `source` are the API's MetadataSource names. These two are not providers.
LOCAL_SOURCE = "LOCAL_FILE"
USER_SOURCE = "USER"


class Sorting(StrEnum):
    DATE_CREATED = "date_created"
    NAME = "name"
    RELEASE_YEAR = "release_year"


class SortingOrder(StrEnum):
    DESCENDING = "descending"
    ASCENDING = "ascending"


@dataclass(frozen=True, slots=True)
class KindSpec:
    """What holds for every item of one kind."""

    noun: str
    parent: ItemKind | None = None
    playable: bool = False  # As audio or video, in a queue.
    shape: str = "poster"  # Of its card: poster, square, wide or round.
    parts_label: str = ""
    newest_part_first: bool = False  # Otherwise its parts go by their numbers.
    sorting: Sorting = Sorting.NAME  # Of a list, unless asked otherwise.
    rated: bool = True
    pictured: bool = True  # An admin can choose its pictures.
    titled_by_content: bool = False  # Its files may hold a better title than their names.


KINDS: dict[str, KindSpec] = {
    ItemKind.MOVIE: KindSpec("film", playable=True, sorting=Sorting.DATE_CREATED),
    ItemKind.SHOW: KindSpec("show", parts_label="Seasons"),
    ItemKind.SEASON: KindSpec(
        "season", ItemKind.SHOW, parts_label="Episodes", rated=False, pictured=False
    ),
    ItemKind.EPISODE: KindSpec(
        "episode",
        ItemKind.SEASON,
        playable=True,
        shape="wide",
        sorting=Sorting.DATE_CREATED,
        titled_by_content=True,
    ),
    ItemKind.ALBUM: KindSpec("album", shape="square", parts_label="Tracks"),
    ItemKind.TRACK: KindSpec(
        "track", ItemKind.ALBUM, playable=True, shape="square", pictured=False
    ),
    ItemKind.PERSON: KindSpec("person", shape="round", parts_label="Works"),
    ItemKind.BOOK: KindSpec(
        "book", ItemKind.SERIES, parts_label="Chapters", titled_by_content=True
    ),
    ItemKind.CHAPTER: KindSpec(
        "chapter", ItemKind.BOOK, playable=True, rated=False, pictured=False
    ),
    ItemKind.PODCAST: KindSpec(
        "podcast", shape="square", parts_label="Episodes", newest_part_first=True
    ),
    ItemKind.PODCAST_EPISODE: KindSpec(
        "episode", ItemKind.PODCAST, playable=True, shape="square", rated=False, pictured=False
    ),
    ItemKind.GAME: KindSpec("game", titled_by_content=True),
    ItemKind.SERIES: KindSpec("series", parts_label="Volumes", rated=False),
}
PLAYABLE_KINDS = tuple(ItemKind(kind) for kind, spec in KINDS.items() if spec.playable)
RATED_KINDS = tuple(ItemKind(kind) for kind, spec in KINDS.items() if spec.rated)
PICTURED_KINDS = tuple(ItemKind(kind) for kind, spec in KINDS.items() if spec.pictured)


def ancestors_of(kind: str) -> list[ItemKind]:
    """Return the kinds that can hold an item of this kind, the nearest first."""
    parent = KINDS[kind].parent
    return [parent, *ancestors_of(parent)] if parent else []


@dataclass(frozen=True, slots=True)
class LibrarySpec:
    """What holds for every library of one type."""

    label: str
    lists: dict[ItemKind, str]  # With their labels. The library opens with the first.
    playlist_kind: ItemKind | None = None  # What its playlists hold, if it can have any.

    @property
    def main_kind(self) -> ItemKind:
        return next(iter(self.lists))


LIBRARIES: dict[str, LibrarySpec] = {
    LibraryType.MOVIE: LibrarySpec("Films", {ItemKind.MOVIE: "Films"}, ItemKind.MOVIE),
    LibraryType.SHOW: LibrarySpec(
        "Shows", {ItemKind.SHOW: "Shows", ItemKind.EPISODE: "Episodes"}, ItemKind.EPISODE
    ),
    LibraryType.MUSIC: LibrarySpec(
        "Music",
        {ItemKind.ALBUM: "Albums", ItemKind.PERSON: "Artists", ItemKind.TRACK: "Tracks"},
        ItemKind.TRACK,
    ),
    LibraryType.BOOK: LibrarySpec(
        "Books and audiobooks",
        {ItemKind.BOOK: "Books", ItemKind.PERSON: "Authors", ItemKind.SERIES: "Series"},
        ItemKind.BOOK,
    ),
    LibraryType.COMIC: LibrarySpec("Comics", {ItemKind.SERIES: "Series", ItemKind.BOOK: "Volumes"}),
    LibraryType.GAME: LibrarySpec("Games", {ItemKind.GAME: "Games"}),
    LibraryType.PODCAST: LibrarySpec(
        "Podcasts",
        {ItemKind.PODCAST: "Podcasts", ItemKind.PODCAST_EPISODE: "Episodes"},
        ItemKind.PODCAST_EPISODE,
    ),
    LibraryType.FOLDER: LibrarySpec("Plain folders", {}),
}
