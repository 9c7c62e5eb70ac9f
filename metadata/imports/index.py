"""What a user sees of the catalog, in memory, to be looked up by id, path and name."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ister.catalog.identity import normalize, title_key
from ister.catalog.kinds import ItemKind, Origin
from ister.catalog.models import Directory, ExternalId
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import present_links
from ister.storage.names import legible

MAX_COMPARED_NAMES = 6  # Of a path, from its end.


class Known(NamedTuple):
    pk: int
    kind: str
    library_id: int
    parent_id: int | None
    person_id: int | None
    name: str
    title: str
    year: int
    season: int | None
    disc: int
    number: float | None


class KnownFile(NamedTuple):
    pk: int
    depth: int  # How many names its path has within its directory.
    items: list[Known]  # As they come in it.


def names_of(path: str) -> list[str]:
    """Split a path of any system into names, without letter case or the form of accents."""
    return [name for name in normalize(path.replace("\\", "/")).split("/") if name]


class Index:
    def __init__(self, scope: Scope) -> None:
        self.items = {
            row[0]: Known._make(row)
            for rows in (scope.items(), scope.people())
            for row in rows.values_list(*Known._fields)
        }
        self.lengths_ms: dict[int, int] = {}
        # By item and scheme: each value, and whether only a provider's automatic match gave it.
        self.ids: dict[tuple[int, str], dict[str, bool]] = defaultdict(dict)
        self.files: dict[str, list[KnownFile]] = defaultdict(list)  # By the ends of their paths.
        self._keyed: dict[Hashable, list[Known]] = defaultdict(list)
        for item in self.items.values():
            for key in set(self._keys(item)):
                self._keyed[key].append(item)
        self._add_ids()
        self._add_files(scope)

    def having(self, *key: Hashable) -> list[Known]:
        return self._keyed.get(key, [])

    def parent(self, item: Known | None) -> Known | None:
        return self.items.get(item.parent_id or 0) if item else None

    def person(self, item: Known | None) -> Known | None:
        return self.items.get(item.person_id or 0) if item else None

    def _keys(self, item: Known) -> Iterator[Hashable]:
        titles = {title_key(item.name), title_key(item.title)}
        if item.kind in (ItemKind.TRACK, ItemKind.ALBUM):
            album = self.parent(item)
            for artist in filter(None, {self.person(item), self.person(album)}):
                for title in titles:
                    yield item.kind, title, title_key(artist.name)
                    if album:
                        yield item.kind, title, title_key(artist.name), title_key(album.name)
        elif item.kind == ItemKind.SEASON:
            yield item.kind, item.parent_id, item.number
        elif item.kind == ItemKind.EPISODE and (season := self.parent(item)):
            yield item.kind, season.parent_id, item.season, item.number
            yield from ((item.kind, season.parent_id, title) for title in titles)
        else:
            yield from ((item.kind, title) for title in titles)

    def _add_ids(self) -> None:
        rows = ExternalId.objects.exclude(value="").order_by("-origin")  # The surest last.
        for pk, scheme, value, origin in rows.values_list("item", "scheme", "value", "origin"):
            if item := self.items.get(pk):
                values, value = self.ids[pk, scheme], value.lower()
                if value not in values:
                    self._keyed["id", item.kind, scheme, value].append(item)
                values[value] = origin >= Origin.PROVIDER

    def _add_files(self, scope: Scope) -> None:
        roots = {one.pk: names_of(one.shown_location) for one in Directory.objects.all()}
        links = present_links(scope).order_by("file", "start_ms", "item__number", "item")
        columns = ("item", "length_ms", "file", "file__directory", "file__path")
        file, show_folders = None, set()
        for pk, length_ms, file_id, directory_id, path in links.values_list(*columns):
            if not (item := self.items.get(pk)):
                continue
            self.lengths_ms[pk] = length_ms
            if file is None or file.pk != file_id:
                own = names_of(legible(path))
                file, names = KnownFile(file_id, len(own), []), roots.get(directory_id, []) + own
                for count in range(min(len(own), 2), min(len(names), MAX_COMPARED_NAMES) + 1):
                    self.files["/".join(names[-count:])].append(file)
            file.items.append(item)
            if item.kind == ItemKind.EPISODE and (show := self.parent(self.parent(item))):
                show_folders.add((own[0], show))
        for name, show in show_folders:
            self._keyed["folder", name].append(show)
