"""What a path can mean. Texts are NFC; None says that the path is silent.

These are structs and not dataclasses because a scan makes one for every file.
"""

from typing import Any, ClassVar

from msgspec import Struct

from ister.catalog.kinds import FileRole, ImageType, ItemKind

VARIOUS_ARTISTS = "Various Artists"


class Movie(Struct, frozen=True):
    role: ClassVar[FileRole] = FileRole.MOVIE
    title: str
    year: int | None = None
    edition: str | None = None
    part: int | None = None
    tmdb_id: int | None = None
    imdb_id: str | None = None
    title_with_year: str | None = None  # If `year` may be part of the title instead.


class Episode(Struct, frozen=True):
    """A dated episode has `date` (ISO) and no `episodes`; a video on a disc may have neither.

    The year and ids are the show's. `traits` tell it from another file with the same numbers.
    """

    role: ClassVar[FileRole] = FileRole.EPISODE
    show: str
    season: int
    episodes: tuple[int, ...] = ()
    date: str | None = None
    year: int | None = None
    title: str | None = None
    part: int | None = None
    tmdb_id: int | None = None
    imdb_id: str | None = None
    tvdb_id: int | None = None
    title_with_year: str | None = None  # If `year` may be part of the show's title instead.
    edition: str | None = None
    segment: str | None = None  # What follows its number: "b", ".5", or "-13" of a long range.
    disc: int | None = None  # If its number may count from 1 on each disc.
    traits: tuple[tuple[str, str], ...] = ()


class Extra(Struct, frozen=True):
    """A trailer, featurette or the like, of the film or show in whose folder it lies."""

    role: ClassVar[FileRole] = FileRole.EXTRA
    title: str
    category: str


class Track(Struct, frozen=True):
    role: ClassVar[FileRole] = FileRole.TRACK
    title: str
    artist: str | None = None
    album: str | None = None
    year: int | None = None
    disc: int | None = None
    number: int | None = None
    artist_year: int | None = None
    # On a compilation, who plays this track; `artist` is then the album's.
    performer: str | None = None


class Book(Struct, frozen=True):
    role: ClassVar[FileRole] = FileRole.BOOK
    title: str
    author: str | None = None
    year: int | None = None
    series: str | None = None
    series_index: float | None = None


class Chapter(Struct, frozen=True):
    """An audio file of the book `title`: one chapter, or a part that holds several."""

    role: ClassVar[FileRole] = FileRole.CHAPTER
    title: str
    author: str | None = None
    year: int | None = None
    series: str | None = None
    disc: int | None = None
    number: int | None = None
    chapter_title: str | None = None
    series_index: float | None = None
    narrator: str | None = None


class Volume(Struct, frozen=True):
    """A comic. `year` is its series'; `volume` is set if `number` is that of a part of one."""

    role: ClassVar[FileRole] = FileRole.VOLUME
    series: str
    title: str
    year: int | None = None
    number: float | None = None
    volume: float | None = None
    issue_year: int | None = None
    special: bool = False  # An annual or the like.


class Game(Struct, frozen=True):
    """A game's file, or the marker of a tree.

    `root` is a tree's game folder, spelled as on disk. Steam manifests that share a folder
    have that folder as their root and "Steam app <id>" as their title.
    """

    role: ClassVar[FileRole] = FileRole.GAME
    platform: str
    title: str
    form: str
    year: int | None = None
    disc: int | None = None
    companion: bool = False
    root: str | None = None


class Media(Struct, frozen=True):
    """Video, audio or a picture in a folder library."""

    role: ClassVar[FileRole] = FileRole.MEDIA
    title: str


class PlaylistFile(Struct, frozen=True):
    role: ClassVar[FileRole] = FileRole.PLAYLIST
    title: str


class Cue(Struct, frozen=True):
    """A cue sheet beside an album, or a Blu-ray's playlist."""

    role: ClassVar[FileRole] = FileRole.CUE


class TrackFile(Struct, frozen=True):
    """`stem` names the video without extension; None means the folder's only title."""

    role: ClassVar[FileRole]
    stem: str | None = None
    language: str | None = None
    script: str | None = None
    region: str | None = None
    title: str | None = None
    default: bool = False
    forced: bool = False
    sdh: bool = False


class Lyrics(Struct, frozen=True):
    """The words of the track `stem`."""

    role: ClassVar[FileRole] = FileRole.LYRICS
    stem: str


class Subtitle(TrackFile, frozen=True):
    role: ClassVar[FileRole] = FileRole.SUBTITLE


class ExternalAudio(TrackFile, frozen=True):
    role: ClassVar[FileRole] = FileRole.AUDIO


class Artwork(Struct, frozen=True):
    """A picture of the file `stem`, or else of what its folder holds.

    `subject` is set when the name says what it shows (artist.jpg, season02-poster.jpg).
    A lower `rank` is the better choice among several.
    """

    role: ClassVar[FileRole] = FileRole.ARTWORK
    image_type: ImageType
    stem: str | None = None
    subject: ItemKind | None = None
    season: int | None = None
    rank: int = 0


class Nfo(Struct, frozen=True):
    """`stem` is None for the fixed names (movie.nfo, tvshow.nfo...), which set `subject`."""

    role: ClassVar[FileRole] = FileRole.NFO
    stem: str | None = None
    subject: ItemKind | None = None


class Ignored(Struct, frozen=True):
    """`reason` gives the cause and what would fix it. `cause` is a short code to group by."""

    role: ClassVar[FileRole] = FileRole.IGNORED
    cause: str
    reason: str


Meaning = (
    Movie
    | Episode
    | Extra
    | Track
    | Book
    | Chapter
    | Volume
    | Game
    | Media
    | PlaylistFile
    | Cue
    | Lyrics
    | TrackFile
    | Artwork
    | Nfo
    | Ignored
)


def as_json(meaning: Meaning) -> dict[str, Any]:
    """Return the JSON that `explain` and `files` print."""
    shape: dict[str, Any] = {"type": meaning.role.value}
    for field in meaning.__struct_fields__:
        value = getattr(meaning, field)
        if value is None or value == () or field == "traits":
            continue
        if type(value) is tuple:
            value = list(value)
        elif type(value) is float and value.is_integer():
            value = int(value)
        shape[field] = value
    if isinstance(meaning, Artwork):
        shape["role"] = shape.pop("image_type").value
    elif isinstance(meaning, TrackFile):
        shape["language"] = meaning.language
    return shape
