"""The catalog views of each type of library."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from msgspec.structs import replace

from dlna.content import addresses
from dlna.content.index_writer import IndexWriter, Place, order_key
from dlna.content.works import ItemRow, Node, Person
from dlna.upnp import objects
from dlna.upnp.objects import Details, DidlEntry, mirror
from ister.catalog.identity import normalize, sort_key
from ister.catalog.kinds import LIBRARIES, ItemKind, LibraryType
from ister.catalog.queries.scope import Scope

RECENT_ITEMS = 50


class Views:
    def __init__(self, writer: IndexWriter, top: Place, library_type: LibraryType) -> None:
        def view(key: str, name: str, title: str, upnp_class: str = objects.CONTAINER) -> Place:
            return writer.share(top, key, DidlEntry(f"{top.id}.{name}", title, upnp_class))

        self._writer, self._spec = writer, LIBRARIES[library_type]
        self.kind, title = next(iter(self._spec.lists.items()))  # Of the works at the top.
        self._artists = view("1", "artists", "Artists")
        self._all = view("2", "all", "Audiobooks" if self.kind == ItemKind.BOOK else title)
        self._genres = view("3", "genres", "Genres")
        self._recent = view("4", "recent", "Recently added")
        self.folders = view("5", "folders", "Folders", objects.FOLDER)
        self._genre = lru_cache(None)(self._share_genre)

    def add(self, work: ItemRow, nodes: Iterable[Node], people: Mapping[int, Person]) -> None:
        owner = f"{addresses.ITEM}{work.pk}"
        for number, node in enumerate(nodes):
            key = order_key(work.sort_name, work.year, work.pk, number)
            self._add_original(self._all, key, node, owner)
            if self.kind == ItemKind.ALBUM:
                self._add_album(key, node, people, owner)
            elif self.kind == ItemKind.MOVIE:
                for genre, name in self._genres_of(node).items():
                    film = mirror(node.entry, genre.id)
                    self._writer.add(genre, key, film, owner, headings=[name])

    def renew_recent(self, scope: Scope) -> None:
        kind = ItemKind.CHAPTER if self.kind == ItemKind.BOOK else self._spec.playlist_kind
        newest = scope.items().filter(kind=kind).order_by("-added_at", "-pk")[:RECENT_ITEMS]
        item_ids = newest.values_list("pk", flat=True)
        entries = [entry for pk in item_ids for entry in self._writer.entries_of_item(pk)]
        view = self._recent
        self._writer.withdraw([view.id])
        for number, entry in enumerate(entries):
            shown = mirror(entry, view.id)
            if entry.details.series:  # Episodes of all shows stand together here.
                shown.title = f"{entry.details.series}: {entry.title}"
            self._writer.add(view, order_key(number), shown, view.id)

    def _add_original(self, parent: Place, key: str, node: Node, owner: str) -> None:
        place = self._writer.add(parent, key, node.entry, owner)
        for number, part in enumerate(node.parts):
            self._add_original(place, order_key(number), part, owner)

    def _add_album(self, key: str, album: Node, people: Mapping[int, Person], owner: str) -> None:
        """Show it under its artists and genres, each time with the tracks that belong there."""
        by_artist: dict[int, list[str]] = defaultdict(list)
        by_genre: dict[Place, tuple[list[str], str]] = {}
        for track in album.parts:
            for person_id in {*track.artist_ids, *album.artist_ids}:
                by_artist[person_id].append(track.entry.id)
            for genre, name in self._genres_of(track).items():
                by_genre.setdefault(genre, ([], name))[0].append(track.entry.id)

        def add(parent: Place, track_ids: list[str], *headings: str) -> None:
            entry = replace(mirror(album.entry, parent.id), child_count=len(track_ids))
            self._writer.add(parent, key, entry, owner, mirrored=track_ids, headings=headings)

        for person_id, track_ids in by_artist.items():
            add(self._share_artist(person_id, people[person_id]), track_ids)
        for genre, (track_ids, name) in by_genre.items():
            add(genre, track_ids, name)

    def _genres_of(self, node: Node) -> dict[Place, str]:
        return {self._genre(name): name for name in reversed(node.entry.details.genres)}

    def _share_artist(self, person_id: int, person: Person) -> Place:
        details = Details((person.title,), art_path=person.art_path)
        entry = DidlEntry(f"{addresses.ITEM}{person_id}", person.title, objects.ARTIST, details)
        return self._writer.share(self._artists, order_key(person.sort_name, person_id), entry)

    def _share_genre(self, name: str) -> Place:
        """Return the one container of a genre, however its letters are cased."""
        upnp_class = objects.FILM_GENRE if self.kind == ItemKind.MOVIE else objects.MUSIC_GENRE
        genre_id = addresses.named_id(self._genres.id, name)
        key = order_key(sort_key(normalize(name)), genre_id.rpartition(".")[2])
        entry = DidlEntry(genre_id, name, upnp_class, Details(genres=(name,)))
        return self._writer.share(self._genres, key, entry)
