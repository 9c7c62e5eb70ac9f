"""What reading a file found. Kept with the file's row, so that registering never reads again.

Texts are trimmed, NFC and free of NUL; languages are ISO 639-2/T; dates are ISO 8601, as precise
as the file gives them. These are structs and not dataclasses because a scan encodes and decodes
one for every file.
"""

from typing import Any

from msgspec import Struct


class UnreadableError(Exception):
    """The content is bad. The message gives the cause and what would fix it."""


class MissingToolError(UnreadableError):
    """The content may be fine, but this machine lacks what reads it. Never final."""


class StreamFacts(Struct, frozen=True, omit_defaults=True):
    index: int
    type: str  # A StreamType.
    codec: str  # FFmpeg's name for it.
    language: str | None = None
    title: str | None = None
    width: int | None = None
    height: int | None = None
    channels: int | None = None
    sample_rate: int | None = None
    bit_rate: int | None = None
    default: bool = False
    forced: bool = False
    sdh: bool = False
    script: str | None = None
    region: str | None = None


class ChapterMark(Struct, frozen=True, omit_defaults=True):
    start_ms: int
    end_ms: int
    title: str | None = None


class ReplayGain(Struct, frozen=True, omit_defaults=True):
    """Gains are in dB towards -18 LUFS. A peak of 1 is full scale."""

    track_gain: float | None = None
    track_peak: float | None = None
    album_gain: float | None = None
    album_peak: float | None = None


class Tags(Struct, frozen=True, omit_defaults=True):
    title: str | None = None
    artist: str | None = None  # The text to show.
    artists: tuple[str, ...] = ()  # Only from ARTISTS, a repeated tag or semicolons.
    album: str | None = None
    album_artist: str | None = None
    compilation: bool = False
    number: int | None = None
    disc: int | None = None
    released: str | None = None
    genres: tuple[str, ...] = ()
    # Keys: musicbrainz_release, musicbrainz_release_group.
    ids: dict[str, str] = {}
    album_artists: tuple[str, ...] = ()  # Like `artists`.
    composers: tuple[str, ...] = ()  # In an audiobook, often the narrators.
    recording_id: str | None = None  # MusicBrainz's.
    artist_ids: dict[str, str] = {}  # MusicBrainz's, by name; "" is an unnamed album artist.
    sort_names: dict[str, str] = {}  # By a person's name.
    sort_title: str | None = None
    sort_album: str | None = None
    first_released: str | None = None  # Of a reissue's original.
    disc_title: str | None = None
    side: str | None = None  # The "B" of a record's track "B2", whose `number` is 2.
    replay_gain: ReplayGain | None = None
    has_lyrics: bool = False
    # Of an audiobook.
    authors: tuple[str, ...] = ()  # Only from a tag of that name: most files use the artist's.
    narrators: tuple[str, ...] = ()
    series: str | None = None
    series_index: float | None = None
    description: str | None = None


class Actor(Struct, frozen=True, omit_defaults=True):
    name: str
    character: str | None = None
    is_guest: bool = False
    ids: dict[str, str] = {}


class Description(Struct, frozen=True, omit_defaults=True):
    """What an NFO or another side file, a book's package, a PDF or ComicInfo.xml says."""

    subject: str | None = None  # An ItemKind, from the root of an NFO.
    title: str | None = None
    text: str | None = None
    tagline: str | None = None
    released: str | None = None
    language: str | None = None
    genres: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    series: str | None = None
    series_index: float | None = None
    volume: int | None = None  # Of a comic's series: a number, or the year that it began.
    is_special: bool = False  # An annual or the like, whose number is not one of the series'.
    narrators: tuple[str, ...] = ()
    cast: tuple[Actor, ...] = ()
    age_rating: str | None = None  # As written.
    collection: str | None = None
    details: dict[str, Any] = {}  # Keys: see `Metadata`.
    season: int | None = None
    episode: int | None = None
    right_to_left: bool | None = None
    # Keys: tmdb, imdb, tvdb, isbn, musicbrainz_artist and those of Tags.
    ids: dict[str, str] = {}


class CueTrack(Struct, frozen=True, omit_defaults=True):
    file: str  # As the sheet writes it, with "/" as the separator.
    start_ms: int
    tags: Tags


class GameMarker(Struct, frozen=True, omit_defaults=True):
    title: str | None = None
    title_id: str | None = None
    version: str | None = None
    steam_app_id: str | None = None
    steam_install_dir: str | None = None
    steam_build_id: str | None = None


class Facts(Struct, frozen=True, omit_defaults=True):
    # By content: matroska, mp4, mp3, flac, epub, pdf, cbz, cbr, cb7, jpeg, srt...
    format: str | None = None
    duration_ms: int | None = None
    page_count: int | None = None
    width: int | None = None
    height: int | None = None
    hdr: str | None = None  # A kind that `hdr` names, as far as the header tells.
    streams: tuple[StreamFacts, ...] = ()
    chapters: tuple[ChapterMark, ...] = ()
    tags: Tags | None = None
    has_cover: bool = False
    media_overlays: bool = False
    descriptions: tuple[Description, ...] = ()  # Several only in a stacked NFO.
    cue_tracks: tuple[CueTrack, ...] = ()
    references: tuple[str, ...] = ()  # The files that a game's list or a Blu-ray's playlist names.
    game: GameMarker | None = None
    warning: str | None = None  # Read, but only after a repair.


class Restart(Struct, frozen=True):
    """From this byte of a recording on, `shift_s` is added to its timestamps."""

    position: int
    shift_s: float
