"""The catalog views of each type of library."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from dlna.content import addresses
from dlna.content.packing import Packer
from dlna.content.works import Works
from dlna.upnp import objects
from dlna.upnp.objects import Details, DidlEntry, mirror
from ister.catalog.identity import sort_key
from ister.catalog.kinds import LIBRARIES, ItemKind, LibraryType

# Albums, each with the positions of those of its tracks that belong here.
_Parts = dict[DidlEntry, list[int]]


def catalog_views(
    top_id: str, library_type: LibraryType, works: Works, packer: Packer
) -> list[DidlEntry]:
    """Return the views that have something to show."""

    def view(title: str, name: str, children: Iterable[DidlEntry]) -> DidlEntry:
        return packer.container(f"{top_id}.{name}", title, objects.CONTAINER, children)

    title = LIBRARIES[library_type].lists[works.kind]
    originals = works.entries()
    views = [view("Audiobooks" if works.kind == ItemKind.BOOK else title, "all", originals)]
    genres = _Genres(f"{top_id}.genres", packer)
    if library_type == LibraryType.MUSIC:
        by_artist = _group_tracks(works, genres)
        views.insert(0, view("Artists", "artists", list(_artists(by_artist, works, packer))))
        views.append(view("Genres", "genres", list(genres.containers(objects.MUSIC_GENRE))))
    if library_type == LibraryType.MOVIE:
        for film in originals:
            genres.add(film, film.details.genres)
        views.append(view("Genres", "genres", list(genres.containers(objects.FILM_GENRE))))
    recent = [mirror(each, f"{top_id}.recent") for own in works.recent.values() for each in own]
    views.append(view("Recently added", "recent", recent))
    return [each for each in views if each.children]


def _group_tracks(works: Works, genres: "_Genres") -> dict[str, _Parts]:
    """Return each artist's own albums and guest tracks, and sort the tracks into `genres`."""
    by_artist: dict[str, _Parts] = defaultdict(lambda: defaultdict(list))
    for album, artists, names, positions in works.runs:
        genres.add(album, names, *positions)
        for name in {*artists, *album.details.artists}:
            by_artist[name][album] += positions
    return by_artist


def _artists(by_artist: dict[str, _Parts], works: Works, packer: Packer) -> Iterator[DidlEntry]:
    for person in works.people.values():
        if person.title in by_artist:
            artist_id = f"{addresses.ITEM}{person.pk}"
            details = Details((person.title,), art_path=works.art_paths.get(person.pk))
            albums = _mirror_albums(by_artist[person.title], artist_id, packer)
            yield packer.container(artist_id, person.title, objects.ARTIST, albums, details)


def _mirror_albums(parts: _Parts, view_id: str, packer: Packer) -> list[DidlEntry]:
    return [packer.mirror_part(album, view_id, part) for album, part in parts.items()]


class _Genres:
    """One container for each genre, however its letters are cased."""

    def __init__(self, view_id: str, packer: Packer) -> None:
        self._view_id = view_id
        self._packer = packer
        self._names: dict[str, str] = {}
        self._parts: dict[str, _Parts] = defaultdict(lambda: defaultdict(list))
        self._ids_by_names: dict[tuple[str, ...], set[str]] = {}

    def add(self, work: DidlEntry, names: tuple[str, ...], *positions: int) -> None:
        if names not in self._ids_by_names:
            self._ids_by_names[names] = set(map(self._id_of, names))
        for genre_id in self._ids_by_names[names]:
            self._parts[genre_id][work] += positions

    def containers(self, upnp_class: str) -> Iterator[DidlEntry]:
        for genre_id, name in sorted(self._names.items(), key=lambda genre: sort_key(genre[1])):
            if upnp_class == objects.MUSIC_GENRE:
                works = _mirror_albums(self._parts[genre_id], genre_id, self._packer)
            else:
                works = [mirror(film, genre_id) for film in self._parts[genre_id]]
            yield self._packer.container(genre_id, name, upnp_class, works, Details(genres=(name,)))

    def _id_of(self, name: str) -> str:
        genre_id = addresses.named_id(self._view_id, name)
        self._names.setdefault(genre_id, name)
        return genre_id
