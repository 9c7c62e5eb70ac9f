"""The catalog views of each type of library."""

from collections import defaultdict
from collections.abc import Callable

from dlna.content import addresses
from dlna.content.mirrors import mirror
from dlna.content.works import Works
from dlna.upnp import objects
from dlna.upnp.objects import Details, Entry
from ister.catalog.identity import sort_key
from ister.catalog.kinds import ItemKind, LibraryType

MAIN_VIEWS = {
    LibraryType.MOVIE: ("Films", ItemKind.MOVIE),
    LibraryType.SHOW: ("Shows", ItemKind.SHOW),
    LibraryType.MUSIC: ("Albums", ItemKind.ALBUM),
    LibraryType.BOOK: ("Audiobooks", ItemKind.BOOK),
    LibraryType.PODCAST: ("Podcasts", ItemKind.PODCAST),
}


def catalog_views(top_id: str, library_type: LibraryType, works: Works) -> list[Entry]:
    """Return the views that have something to show."""
    views = []

    def add(title: str, name: str, make_children: Callable[[str], list[Entry]]) -> None:
        view_id = f"{top_id}.{name}"
        if children := make_children(view_id):
            views.append(Entry(view_id, title, objects.CONTAINER, children=children))

    title, kind = MAIN_VIEWS[library_type]
    originals = works.of_kind(kind)
    if library_type == LibraryType.MUSIC:
        add("Artists", "artists", lambda _: _artists(originals, works))
    add(title, "all", lambda _: originals)
    if library_type == LibraryType.MUSIC:
        add("Genres", "genres", lambda view_id: _music_genres(view_id, originals))
    if library_type == LibraryType.MOVIE:
        add("Genres", "genres", lambda view_id: _film_genres(view_id, originals))
    add("Recently added", "recent", lambda view_id: _recent(view_id, works))
    return views


def _recent(view_id: str, works: Works) -> list[Entry]:
    return [
        mirror(entry, view_id)
        for pk in works.items.recent_ids
        for entry in works.entries.get(pk, ())
    ]


def _artists(albums: list[Entry], works: Works) -> list[Entry]:
    """An artist has the albums that are theirs, and their tracks on those of others."""
    tracks: dict[str, dict[Entry, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for album in albums:
        for track in album.children or ():
            for name in {*track.details.artists, *album.details.artists}:
                tracks[name][album].append(track)
    artists = []
    for person in works.items.rows.values():
        if person.kind == ItemKind.PERSON and person.title in tracks:
            artist_id = f"{addresses.ITEM}{person.pk}"
            details = Details((person.title,), art_path=works.items.art_paths.get(person.pk))
            own = [mirror(album, artist_id, part) for album, part in tracks[person.title].items()]
            artists.append(Entry(artist_id, person.title, objects.ARTIST, details, children=own))
    return artists


def _music_genres(view_id: str, albums: list[Entry]) -> list[Entry]:
    genres = _Genres(view_id, objects.MUSIC_GENRE)
    for album in albums:
        tracks: dict[Entry, list[Entry]] = defaultdict(list)
        for track in album.children or ():
            for genre in genres.of(track):
                tracks[genre].append(track)
        for genre, part in tracks.items():
            genres.add(genre, album, part)
    return genres.in_order()


def _film_genres(view_id: str, films: list[Entry]) -> list[Entry]:
    genres = _Genres(view_id, objects.FILM_GENRE)
    for film in films:
        for genre in genres.of(film):
            genres.add(genre, film)
    return genres.in_order()


class _Genres:
    """One container for each genre, however its letters are cased."""

    def __init__(self, view_id: str, upnp_class: str) -> None:
        self._view_id = view_id
        self._upnp_class = upnp_class
        self._by_id: dict[str, Entry] = {}
        self._by_names: dict[tuple[str, ...], set[Entry]] = {}

    def of(self, entry: Entry) -> set[Entry]:
        names = entry.details.genres
        if names not in self._by_names:
            self._by_names[names] = set(map(self._named, names))
        return self._by_names[names]

    def add(self, genre: Entry, entry: Entry, children: list[Entry] | None = None) -> None:
        assert genre.children is not None
        genre.children.append(mirror(entry, genre.id, children))

    def in_order(self) -> list[Entry]:
        return sorted(self._by_id.values(), key=lambda genre: sort_key(genre.title))

    def _named(self, name: str) -> Entry:
        genre_id = addresses.named_id(self._view_id, name)
        genre = Entry(genre_id, name, self._upnp_class, Details(genres=(name,)), children=[])
        return self._by_id.setdefault(genre_id, genre)
