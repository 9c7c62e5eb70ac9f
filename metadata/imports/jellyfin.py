"""Reads a Jellyfin server: every user for an admin or an API key, and otherwise one."""

import json
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from urllib.parse import quote, urlencode

import msgspec

from ister import __version__
from ister.catalog.kinds import ItemKind
from ister.errors import IsterError
from ister.media.text import distinct
from metadata.imports.records import Account, Holdings, Progress, State, TheirPlaylist, Work
from metadata.imports.remote import PlayCount, RefusalError, Remote, date_of

PAGE_SIZE = 1000
_TICKS_PER_MS = 10_000
_KINDS = {
    "Movie": ItemKind.MOVIE,
    "Series": ItemKind.SHOW,
    "Season": ItemKind.SEASON,
    "Episode": ItemKind.EPISODE,
    "MusicAlbum": ItemKind.ALBUM,
    "Audio": ItemKind.TRACK,
    "Book": ItemKind.BOOK,
    "MusicArtist": ItemKind.PERSON,
    "Person": ItemKind.PERSON,
}
_PEOPLE = ("MusicArtist", "Person")  # These have lists of their own.
_LISTED_TYPES = (*sorted({*_KINDS} - {*_PEOPLE}), "AudioBook", "Video", "MusicVideo", "BoxSet")
_FOLDERS = ("Series", "Season", "MusicAlbum", "BoxSet", *_PEOPLE)  # Played when their parts are.
_VIDEO_SCHEMES = {"tmdb": "tmdb", "imdb": "imdb", "tvdb": "tvdb"}
# A song also carries the ids of its album and its artist, and MusicBrainzTrack is no recording's.
_SCHEMES = {
    **dict.fromkeys(("Movie", "Series", "Episode"), _VIDEO_SCHEMES),
    "MusicAlbum": {"musicbrainzalbum": "musicbrainz_release"},
    "Audio": {"musicbrainzrecording": "musicbrainz_recording"},
    "Book": {"isbn": "isbn"},
    "MusicArtist": {"musicbrainzartist": "musicbrainz_artist"},
    "Person": {"tmdb": "tmdb"},
}
_FIELDS = {"fields": "Path,ProviderIds,OriginalTitle,DateCreated", "enableImages": "false"}


class _Reply(msgspec.Struct, rename="pascal", gc=False):
    pass


class _Server(_Reply):
    id: str


class _Policy(_Reply):
    is_administrator: bool = False


class _User(_Reply):
    id: str
    name: str
    policy: _Policy | None = None


class _SignIn(_Reply):
    user: _User
    access_token: str


class _UserData(_Reply):
    played: bool = False
    play_count: PlayCount = 0
    last_played_date: str | None = None
    playback_position_ticks: int = 0
    is_favorite: bool = False
    rating: float | None = None


class _Item(_Reply):
    id: str
    type: str
    name: str | None = None
    original_title: str | None = None
    overview: str | None = None
    path: str | None = None
    provider_ids: dict[str, str | None] | None = None
    production_year: int | None = None
    run_time_ticks: int | None = None
    date_created: str | None = None
    index_number: int | None = None
    index_number_end: int | None = None
    parent_index_number: int | None = None
    series_id: str | None = None
    series_name: str | None = None
    album: str | None = None
    album_artist: str | None = None
    artists: list[str] | None = None
    user_data: _UserData | None = None


class _Page(_Reply):
    items: list[_Item]
    total_record_count: int


@contextmanager
def accounts(address: str, name: str, secret: str, progress: Progress) -> Iterator[list[Account]]:
    """Sign in, and out again afterwards. Without a `name`, the secret is an API key."""
    server = _Jellyfin(address, progress)
    server.ask("/System/Info/Public", _Server)
    try:
        users = server.sign_in(name, secret)
        yield [Account(user.name, partial(server.holdings_of, user)) for user in users]
    finally:
        if name and server.token:
            with suppress(IsterError):
                server.send("/Sessions/Logout", server.headers, b"")


class _Jellyfin(Remote):
    def __init__(self, address: str, progress: Progress) -> None:
        super().__init__(address, "Jellyfin")
        self.progress, self.token = progress, ""
        self.device_id = secrets.token_hex(8)  # A sign-in ends any other of the same device.

    @property
    def headers(self) -> dict[str, str]:
        said = f'Client="Ister", Device="Import", DeviceId="{self.device_id}"'
        said += f', Version="{__version__}"'
        if self.token:
            said += f', Token="{quote(self.token, errors="replace")}"'
        return {"Authorization": f"MediaBrowser {said}", "Content-Type": "application/json"}

    def sign_in(self, name: str, secret: str) -> list[_User]:
        """Return the users whose history may be read."""
        try:
            if not name:
                self.token = secret.strip()
                return self.ask("/Users", list[_User], self.headers)
            body = json.dumps({"Username": name, "Pw": secret}).encode()
            signed = self.ask("/Users/AuthenticateByName", _SignIn, self.headers, body)
        except RefusalError as error:
            if error.status not in (401, 403):
                raise
            if not name:
                remedy = "Check it or, if it is a password, give the user's name too."
                raise IsterError(f"Jellyfin refused the API key. {remedy}") from None
            if error.status == 403:
                problem = "Jellyfin does not let this user sign in from here."
                raise IsterError(f"{problem} Enable the account, or use an API key.") from None
            raise IsterError("Jellyfin refused the name or the password. Check both.") from None
        self.token = signed.access_token
        if signed.user.policy and signed.user.policy.is_administrator:
            return self.ask("/Users", list[_User], self.headers)
        return [signed.user]

    def holdings_of(self, user: _User) -> Holdings:
        asked = {"userId": user.id, "enableUserData": "true", **_FIELDS}
        items = self._items(user, asked | {"includeItemTypes": ",".join(_LISTED_TYPES)})
        for path in ("/Artists", "/Artists/AlbumArtists", "/Persons"):
            liked = self._page(path, asked | {"isFavorite": "true"}).items
            items |= {item.id: item for item in liked}
        shows = {item.id: _work(item, {}) for item in items.values() if item.type == "Series"}
        states = ((item, _state(item)) for item in items.values())
        lists = self._items(user, asked | {"includeItemTypes": "Playlist", "fields": "Overview"})
        return Holdings(
            [(_work(item, shows), state) for item, state in states if not state.is_empty],
            [self._playlist(playlist, asked, shows) for playlist in lists.values()],
        )

    def _items(self, user: _User, asked: dict[str, str]) -> dict[str, _Item]:
        # Otherwise a collection may take the place of its films.
        asked = asked | {"recursive": "true", "collapseBoxSetItems": "false"}
        asked |= {"sortBy": "DateCreated,SortName", "limit": str(PAGE_SIZE)}
        items: dict[str, _Item] = {}
        start = 0
        while True:
            page, before = self._page("/Items", asked | {"startIndex": str(start)}), len(items)
            items |= {item.id: item for item in page.items}
            start += len(page.items)
            if start >= page.total_record_count:
                return items
            if not page.items:
                raise self.odd("/Items", f"it ends after {start:,} of {page.total_record_count:,}")
            self.check_growth("/Items", before, len(items))
            self.progress(f"Reading {user.name}: {start:,} of {page.total_record_count:,} items")

    def _playlist(
        self, playlist: _Item, asked: dict[str, str], shows: Mapping[str, Work]
    ) -> TheirPlaylist:
        try:
            page = self._page(f"/Playlists/{quote(playlist.id, safe='')}/Items", asked)
            works = [_work(item, shows) for item in page.items]
        except RefusalError as error:
            if error.status not in (403, 404):  # One that is a file in a library has no owner.
                raise
            works = None
        return TheirPlaylist(playlist.id, playlist.name or "", playlist.overview, works)

    def _page(self, path: str, asked: Mapping[str, str]) -> _Page:
        return self.ask(f"{path}?{urlencode(asked)}", _Page, self.headers)


def _work(item: _Item, shows: Mapping[str, Work]) -> Work:
    schemes = _SCHEMES.get(item.type, {})
    ids = ((name.lower(), value) for name, value in (item.provider_ids or {}).items())
    show = shows.get(item.series_id or "")
    if show is None and item.series_name and item.type in ("Season", "Episode"):
        show = Work(ItemKind.SHOW, item.series_name)
    return Work(
        _KINDS.get(item.type),
        item.name or "",
        item.original_title,
        tuple((schemes[name], value) for name, value in ids if value and name in schemes),
        item.path,
        item.production_year,
        (item.run_time_ticks or 0) // _TICKS_PER_MS,
        distinct([item.album_artist, *(item.artists or ())]),
        None if item.type == "MusicAlbum" else item.album,
        show,
        item.parent_index_number,
        item.index_number,
        item.index_number_end,
    )


def _state(item: _Item) -> State:
    data = item.user_data or _UserData()
    rating = max(int(data.rating + 0.5), 1) if data.rating and 0 < data.rating <= 10 else None
    if item.type in _FOLDERS:
        return State(favourite=data.is_favorite, rating=rating)
    position_ms = max(data.playback_position_ticks // _TICKS_PER_MS, 0)
    # Jellyfin counts a play when it starts, so the count includes the one that is midway.
    plays = max(data.play_count - bool(position_ms), 1) if data.played else 0
    if item.type == "Audio":
        plays = max(plays, data.play_count)
    at, added_at = date_of(data.last_played_date), date_of(item.date_created)
    return State(plays, at, position_ms, at, data.is_favorite, rating, added_at=added_at)
