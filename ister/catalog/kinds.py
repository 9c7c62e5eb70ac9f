"""The catalog's vocabulary. Free of Django, so that pure code can use it."""

from enum import StrEnum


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
