"""Writing an index.

A work or a file owns its entries, and they are written again whenever it changes. Containers that
many share, such as a folder or a genre, exist for as long as something is in them.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from dlna.content import addresses, searching
from dlna.content.index import CHILDREN, FIELD, LEVEL, State, as_json, decode
from dlna.upnp.objects import ROOT_ID, DidlEntry

_ROWS_AT_A_TIME = 2000
_COLUMNS = (
    *("id", "parent", "depth", "path", "is_item", "ref", "owner", "file", "medium", "mirrored"),
    *("headings", *searching.COLUMNS.values(), "encoded"),
)
# Not REPLACE, which would give an entry a new position under a player that is paging.
_PUT = (
    f"INSERT INTO entry ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))}) "
    f"ON CONFLICT (id) DO UPDATE SET {', '.join(f'{x} = excluded.{x}' for x in _COLUMNS[1:])}"
)
_AMONG = "IN (SELECT value FROM json_each(?))"
_encode = msgspec.msgpack.Encoder().encode


class Place(NamedTuple):
    """Where an entry is."""

    id: str
    depth: int
    path: str


ROOT = Place(ROOT_ID, 0, "")


def order_key(*fields: str | int) -> str:
    """Return a text that sorts as the fields do. Among siblings it must be unique."""
    return FIELD.join([x if isinstance(x, str) else f"{len(str(x)):x}{x}" for x in fields])


class IndexWriter:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._unwritten: list[tuple[Any, ...]] = []
        self._outdated: set[str] = set()
        self._shared: dict[str, tuple[Place, DidlEntry]] = {}
        self._to_settle: dict[int, set[str]] = defaultdict(set)  # Containers, by depth.

    def withdraw(self, owners: Iterable[str]) -> set[int]:
        """Remove these owners' entries, unless they are added again. Return the files of works."""
        file_ids = set()
        query = f"SELECT id, parent, depth, file FROM entry WHERE owner {_AMONG}"
        for object_id, parent_id, depth, file_id in self._read(query, as_json([*owners])):
            self._outdated.add(object_id)
            self._to_settle[depth - 1].add(parent_id)
            file_ids.add(file_id)
        return file_ids - {None}

    def add(
        self,
        parent: Place,
        key: str,
        entry: DidlEntry,
        owner: str,
        *,
        mirrored: Sequence[str] = (),
        headings: Sequence[str] = (),
    ) -> Place:
        """`headings` spell the titles of its parent and so on up. A first child's spelling wins."""
        place = _place(parent, key, entry)
        self._outdated.discard(entry.id)
        self._put(place, entry, owner, mirrored, headings)
        return place

    def share(self, parent: Place, key: str, entry: DidlEntry) -> Place:
        """Describe a container, which is shown if anything is in it."""
        place = _place(parent, key, entry)
        self._shared[entry.id] = place, entry
        self._to_settle[place.depth].add(entry.id)
        return place

    def works_playing(self, file_ids: Iterable[int]) -> dict[int, DidlEntry]:
        query = f"SELECT file, encoded FROM entry WHERE file {_AMONG} ORDER BY path"
        entries = ((pk, decode(encoded)) for pk, encoded in self._read(query, as_json([*file_ids])))
        return {pk: entry for pk, entry in entries if entry.id not in self._outdated}

    def entries_of_item(self, item_id: int) -> Iterator[DidlEntry]:
        query = """SELECT encoded FROM entry WHERE id = ?1 OR (id > ?2 AND id < ?2 || ':')
            ORDER BY path"""
        object_id = f"{addresses.ITEM}{item_id}"
        entries = (decode(x) for (x,) in self._read(query, object_id, object_id + addresses.FILE))
        return (entry for entry in entries if entry.id not in self._outdated)

    def notes(self, kind: str, keys: Iterable[int] | None = None) -> dict[int, Any]:
        """Return what earlier updates noted of items or files: all, or only of these."""
        query = "SELECT key, value FROM note WHERE kind = ?"
        if keys is None:
            return dict(self._read(query, kind))
        return dict(self._read(f"{query} AND key {_AMONG}", kind, as_json([*keys])))

    def note(self, kind: str, values: Mapping[int, object], replacing: Iterable[int] = ()) -> None:
        """Keep the values. One that is there already stays, unless its key is in `replacing`."""
        self._read(f"DELETE FROM note WHERE kind = ? AND key {_AMONG}", kind, as_json([*replacing]))
        rows = [(kind, key, value) for key, value in values.items()]
        self._database.executemany("INSERT OR IGNORE INTO note VALUES (?, ?, ?)", rows)

    def note_totals(self, kind: str) -> tuple[int | None, int | None]:
        """Return the sums of the keys and of the values."""
        [(keys, values)] = self._read("SELECT sum(key), sum(value) FROM note WHERE kind = ?", kind)
        return keys, values

    def state(self) -> State:
        return State(*self._read("SELECT * FROM state")[0])

    def finish(self, state: State) -> None:
        self._read(f"DELETE FROM entry WHERE id {_AMONG}", as_json([*self._outdated]))
        for depth in range(max(self._to_settle, default=0), 0, -1):
            self._flush()
            for object_id in self._to_settle[depth]:
                self._settle(object_id)
        self._read("UPDATE state SET label = ?, layout = ?, revision = ?", *state)

    def _settle(self, object_id: str) -> None:
        """Count a shared container's children, and remove it if it has none."""
        run = self._database.execute
        if (found := self._shared.get(object_id)) is None:
            query = "SELECT depth, path, encoded FROM entry WHERE id = ? AND owner IS NULL"
            if (row := run(query, [object_id]).fetchone()) is None:
                return
            found = Place(object_id, *row[:2]), decode(row[2])
        place, entry = found
        self._to_settle[place.depth - 1].add(entry.parent_id)
        inside = place._asdict()
        first = run(f"SELECT headings FROM entry WHERE {CHILDREN} LIMIT 1", inside).fetchone()
        if first is None and entry.parent_id != ROOT_ID:
            run("DELETE FROM entry WHERE id = ?", [object_id])
            return
        [entry.child_count] = run(f"SELECT count(*) FROM entry WHERE {CHILDREN}", inside).fetchone()
        if headings := msgspec.json.decode(first[0]) if first and first[0] else ():
            entry.title = headings[0]
            if entry.details.genres:
                entry.details = replace(entry.details, genres=(entry.title,))
        self._put(place, entry, None, (), headings[1:])

    def _put(
        self,
        place: Place,
        entry: DidlEntry,
        owner: str | None,
        mirrored: Sequence[str],
        headings: Sequence[str],
    ) -> None:
        file_id = medium = None
        if (resource := entry.resource) and resource.id == entry.id:
            medium = resource.format.medium.value
        elif resource and not entry.ref_id:
            file_id = int(resource.id.removeprefix(addresses.FILE))
        self._unwritten.append(
            (
                *(entry.id, entry.parent_id, place.depth, place.path, 1 if resource else 0),
                *(entry.ref_id, owner, file_id, medium, as_json(mirrored) if mirrored else None),
                as_json(headings) if headings else None,
                *searching.column_values(entry),
                _encode(entry),
            )
        )
        if len(self._unwritten) >= _ROWS_AT_A_TIME:
            self._flush()

    def _flush(self) -> None:
        self._database.executemany(_PUT, self._unwritten)
        self._unwritten = []

    def _read(self, query: str, *values: object) -> list[Any]:
        self._flush()
        return self._database.execute(query, values).fetchall()


def _place(parent: Place, key: str, entry: DidlEntry) -> Place:
    entry.parent_id = parent.id
    return Place(entry.id, parent.depth + 1, f"{parent.path}{LEVEL}{key}")
