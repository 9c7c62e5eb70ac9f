"""Reads a Subsonic server, such as Navidrome. It tells only of the user who signs in."""

import re
import secrets
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import md5
from urllib.parse import urlencode

import msgspec

from ister.accounts.models import User
from ister.catalog.kinds import ItemKind
from ister.errors import IsterError
from ister.media.text import distinct
from metadata.imports.records import Account, Holdings, Progress, State, TheirPlaylist, Work
from metadata.imports.remote import PlayCount, RefusalError, Remote, date_of

PAGE_SIZE = 500  # The most that the protocol allows for albums.
_COMMON = {"v": "1.12.0", "c": "ister-import", "f": "json"}
_FORM = {"Content-Type": "application/x-www-form-urlencoded"}
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]")
_WRONG_CREDENTIALS = 40
_NO_TOKENS = (10, 41, 42)  # An older server misses the password instead of refusing the token.
_NOT_OFFERED = (0, 10, 20, 30, 70)
_NO_SUCH_ROUTE = (404, 410, 501)
_SCHEMES = {
    ItemKind.TRACK: "musicbrainz_recording",
    ItemKind.ALBUM: "musicbrainz_release",
    ItemKind.PERSON: "musicbrainz_artist",
}


class _Reply(msgspec.Struct, rename="camel"):
    pass


class _Entry(_Reply):
    """A song, an album, an artist or a playlist."""

    id: str | int
    name: str | None = None
    title: str | None = None
    artist: str | None = None
    album: str | None = None
    album_id: str | int | None = None
    music_brainz_id: str | None = None
    path: str | None = None
    year: int | None = None
    duration: float | None = None
    track: int | None = None
    disc_number: int | None = None
    song_count: int | None = None
    created: str | None = None
    starred: str | None = None
    user_rating: int | None = None
    play_count: PlayCount | None = None
    played: str | None = None
    owner: str | None = None
    comment: str | None = None


class _Bookmark(_Reply):
    entry: _Entry
    position: int
    changed: str | None = None
    comment: str | None = None


class _Index(_Reply):
    artist: list[_Entry] = []


class _Lists(_Reply):
    song: list[_Entry] = []
    album: list[_Entry] = []
    entry: list[_Entry] = []
    playlist: list[_Entry] = []
    bookmark: list[_Bookmark] = []
    index: list[_Index] = []


class _Starred(_Lists):
    artist: list[_Entry] = []


class _Error(_Reply):
    code: int


class _Response(_Reply):
    status: str
    type: str | None = None
    error: _Error | None = None
    album: _Lists | None = None
    album_list2: _Lists | None = None
    artists: _Lists | None = None
    bookmarks: _Lists | None = None
    playlist: _Lists | None = None
    playlists: _Lists | None = None
    search_result3: _Lists | None = None
    starred: _Starred | None = None
    starred2: _Starred | None = None


class _Envelope(msgspec.Struct):
    response: _Response = msgspec.field(name="subsonic-response")


@contextmanager
def accounts(address: str, name: str, secret: str, progress: Progress) -> Iterator[list[Account]]:
    if not name:
        raise IsterError("A Subsonic server needs the user's name. Give it too.")
    server = _Subsonic(address, name, progress)
    server.sign_in(secret)
    yield [Account(name, server.holdings)]


class _Subsonic(Remote):
    def __init__(self, address: str, name: str, progress: Progress) -> None:
        super().__init__(address, "Subsonic")
        self.name, self.progress = name, progress
        self.credentials: dict[str, str] = {}
        self.albums: dict[str, _Entry] = {}
        self.makes_up_paths = False

    def sign_in(self, password: str) -> None:
        try:
            self.ask(f"/rest/ping.view?{urlencode(_COMMON)}", _Envelope)
        except RefusalError as error:
            if error.status not in (400, 401):  # Some refuse a stranger with a status.
                raise
        salt, encoded = secrets.token_hex(8), password.encode(errors="surrogateescape")
        token = md5(encoded + salt.encode(), usedforsecurity=False).hexdigest()
        self.credentials = {"u": self.name, "t": token, "s": salt}
        reply = self._call("ping")
        if reply.error and reply.error.code in _NO_TOKENS:
            self.credentials = {"u": self.name, "p": f"enc:{encoded.hex()}"}
            reply = self._call("ping")
        self._check("ping", reply)
        self.makes_up_paths = reply.type == "navidrome"

    def holdings(self) -> Holdings:
        self.albums = self._all("albums", "getAlbumList2", self._albums_from)
        songs = self._songs()
        index = self._get("getArtists", "artists").index
        artists = _by_id([artist for letter in index for artist in letter.artist])
        known = ((ItemKind.TRACK, songs), (ItemKind.ALBUM, self.albums), (ItemKind.PERSON, artists))
        # Stars that were given while browsing by folders are in the older list.
        for endpoint, key in (("getStarred2", "starred2"), ("getStarred", "starred")):
            starred = self._get(endpoint, key, optional=True)
            lists = (starred.song, starred.album, getattr(starred, "artist", ()))
            for (_, entries), liked in zip(known, lists, strict=True):
                for entry in liked:
                    entries.setdefault(str(entry.id), entry).starred = entry.starred or "undated"
        states = [
            (self._work(kind, entry), state)
            for kind, entries in known
            for entry in entries.values()
            if not (state := _state(kind, entry)).is_empty
        ]
        for mark in self._get("getBookmarks", "bookmarks", optional=True).bookmark:
            at, position_ms = date_of(mark.changed), max(mark.position, 0)
            state = State(position_ms=position_ms, position_at=at, comment=mark.comment)
            states.append((self._work(ItemKind.TRACK, mark.entry), state))
        return Holdings(states, list(self._playlists()))

    def _songs(self) -> dict[str, _Entry]:
        songs = self._all("songs", "search3", self._songs_from)
        # Not every server lists all for an empty search, and Navidrome hides a failed one.
        counts = Counter(str(song.album_id) for song in songs.values())
        for done, (album_id, album) in enumerate(self.albums.items()):
            if counts[album_id] < (album.song_count or 1):
                self.progress(f"Reading {self.name}: {done:,} of {len(self.albums):,} albums")
                songs |= _by_id(self._get("getAlbum", "album", id=album_id).song)
        return songs

    def _albums_from(self, start: int) -> list[_Entry]:
        page = {"type": "alphabeticalByName", "size": PAGE_SIZE, "offset": start}
        return self._get("getAlbumList2", "album_list2", optional=False, **page).album

    def _songs_from(self, start: int) -> list[_Entry]:
        page = {"artistCount": 0, "albumCount": 0, "songCount": PAGE_SIZE, "songOffset": start}
        return self._get("search3", "search_result3", optional=True, query="", **page).song

    def _all(
        self, noun: str, endpoint: str, page_from: Callable[[int], list[_Entry]]
    ) -> dict[str, _Entry]:
        entries: dict[str, _Entry] = {}
        start = 0
        while page := page_from(start):
            before = len(entries)
            entries |= _by_id(page)
            self.check_growth(f"/rest/{endpoint}", before, len(entries))
            start += len(page)
            self.progress(f"Reading {self.name}: {start:,} {noun}")
        return entries

    def _playlists(self) -> Iterator[TheirPlaylist]:
        for listed in self._get("getPlaylists", "playlists").playlist:
            if User.fold(listed.owner or self.name) == User.fold(self.name):
                songs = self._get("getPlaylist", "playlist", id=listed.id).entry
                works = [self._work(ItemKind.TRACK, song) for song in songs]
                yield TheirPlaylist(str(listed.id), listed.name or "", listed.comment, works)

    def _work(self, kind: ItemKind, entry: _Entry) -> Work:
        is_song = kind == ItemKind.TRACK
        album = self.albums.get(str(entry.album_id)) if is_song else None
        # Unless told to report real ones, Navidrome builds paths from tags. Such a path may
        # happen to be that of another copy.
        is_made_up = self.makes_up_paths and not _ABSOLUTE.match(entry.path or "")
        return Work(
            kind,
            entry.title or entry.name or "",
            ids=((_SCHEMES[kind], entry.music_brainz_id),) if entry.music_brainz_id else (),
            path=entry.path if is_song and not is_made_up else None,
            year=entry.year,
            length_ms=int(entry.duration * 1000) if entry.duration and entry.duration < 1e9 else 0,
            artists=distinct([entry.artist, album.artist if album else None]),
            album=entry.album if is_song else None,
            group=entry.disc_number,
            number=entry.track,
        )

    def _get(self, endpoint: str, key: str, *, optional: bool = False, **asked: object) -> _Lists:
        """Return the part of the reply under `key`. Of an `optional` endpoint it may be empty."""
        try:
            reply = self._call(endpoint, **asked)
        except RefusalError as error:
            if optional and error.status in _NO_SUCH_ROUTE:
                return _Lists()
            raise
        if optional and reply.error and reply.error.code in _NOT_OFFERED:
            return _Lists()
        self._check(endpoint, reply)
        if (found := getattr(reply, key)) is None and not optional:
            raise self.odd(f"/rest/{endpoint}", "the list is missing")
        return found or _Lists()

    def _call(self, endpoint: str, **asked: object) -> _Response:
        # As a form, which keeps the credentials out of the logs of the server and its proxy.
        body = urlencode(_COMMON | self.credentials | asked, errors="replace").encode()
        return self.ask(f"/rest/{endpoint}.view", _Envelope, _FORM, body).response

    def _check(self, endpoint: str, reply: _Response) -> None:
        if reply.error and reply.error.code == _WRONG_CREDENTIALS:
            raise IsterError("The server refused the name or the password. Check both.")
        if reply.error or reply.status != "ok":
            code = reply.error.code if reply.error else 0
            problem = f"The server answered {endpoint} with the Subsonic error {code}."
            raise IsterError(f"{problem} Its log should say why.")


def _by_id(entries: list[_Entry]) -> dict[str, _Entry]:
    return {str(entry.id): entry for entry in entries}


def _state(kind: ItemKind, entry: _Entry) -> State:
    stars = entry.user_rating or 0
    return State(
        plays=max(entry.play_count or 0, 0) if kind == ItemKind.TRACK else 0,
        played_at=date_of(entry.played),
        favourite=bool(entry.starred),
        rating=stars * 2 if 0 < stars <= 5 else None,
        favourite_at=date_of(entry.starred),
        added_at=date_of(entry.created),
    )
