"""The catalog's vocabulary. Free of Django, so that pure code can use it."""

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
    SUBTITLE = "subtitle"
    ARTWORK = "artwork"
    NFO = "nfo"
    IGNORED = "ignored"


class FileState(StrEnum):
    OK = "ok"
    SKIPPED = "skipped"
    FAILED = "failed"
    MISSING = "missing"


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
