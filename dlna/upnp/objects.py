"""What a player browses. Structs, because a large library has a million of them."""

from msgspec import Struct

from ister.media.formats import Medium

ROOT_ID = "0"

CONTAINER = "object.container"
FOLDER = "object.container.storageFolder"
ARTIST = "object.container.person.musicArtist"
ALBUM = "object.container.album.musicAlbum"
MUSIC_GENRE = "object.container.genre.musicGenre"
FILM_GENRE = "object.container.genre.movieGenre"
PLAYLIST = "object.container.playlistContainer"
FILM = "object.item.videoItem.movie"
ITEM_CLASSES = {
    Medium.AUDIO: "object.item.audioItem.musicTrack",
    Medium.VIDEO: "object.item.videoItem",
    Medium.IMAGE: "object.item.imageItem.photo",
}


class Format(Struct, frozen=True, gc=False, array_like=True, omit_defaults=True):
    """What many files have in common."""

    medium: Medium
    extension: str
    mime_type: str
    profile: str | None = None
    seekable: bool = True
    width: int | None = None
    height: int | None = None
    channels: int | None = None
    sample_rate: int | None = None


class Resource(Struct, frozen=True, gc=False, array_like=True, omit_defaults=True):
    """The bytes behind an item."""

    id: str  # That of its entry in the folder view.
    format: Format
    size: int | None = None
    duration_ms: int | None = None
    subtitle_paths: tuple[str, ...] = ()  # Of URLs; the one to show by default is first.


class Details(Struct, frozen=True, gc=False, array_like=True, omit_defaults=True):
    artists: tuple[str, ...] = ()
    album_artist: str | None = None
    album: str | None = None
    genres: tuple[str, ...] = ()
    date: str | None = None
    disc_number: int | None = None
    track_number: int | None = None
    series: str | None = None
    season_number: int | None = None
    episode_number: int | None = None
    description: str | None = None
    art_path: str | None = None  # Of a URL.


NO_DETAILS = Details()


class DidlEntry(Struct, gc=False, eq=False, array_like=True):
    """An item, which has a resource, or a container, which has children."""

    id: str
    title: str
    upnp_class: str
    details: Details = NO_DETAILS
    resource: Resource | None = None
    child_count: int = 0
    parent_id: str = "-1"
    # The id of the original, where this is the same thing seen in another view.
    ref_id: str | None = None


def mirror(entry: DidlEntry, view_id: str) -> DidlEntry:
    """Return the entry, without its children, as another view shows it."""
    return DidlEntry(
        f"{view_id}.{entry.id}",
        entry.title,
        entry.upnp_class,
        entry.details,
        entry.resource,
        ref_id=entry.ref_id or entry.id,
    )
