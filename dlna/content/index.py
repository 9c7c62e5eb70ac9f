"""Reading a library's index: an SQLite file with a row for each entry.

A row's `path` is its parent's and then its own sort key, so children and descendants are ranges
of paths, in order. An album under an artist or a genre lists the ids of its tracks in `mirrored`,
and those get no further rows.
"""

import sqlite3
import struct
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from dlna.content import searching
from dlna.upnp.criteria import Criteria
from dlna.upnp.objects import DidlEntry, mirror
from ister import idling
from ister.db import work_limit
from ister.media.formats import Medium

SCHEMA = f"""
CREATE TABLE entry (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT UNIQUE, parent TEXT, depth INTEGER, path TEXT, is_item INTEGER, ref TEXT,
    owner TEXT,  -- The work or file that it stands and falls with; none for a shared container.
    file INTEGER,  -- What a work plays.
    medium TEXT,  -- Of a file or a line.
    mirrored TEXT, headings TEXT, {", ".join(searching.COLUMNS.values())}, encoded BLOB
);
CREATE INDEX by_path ON entry (depth, path);
CREATE INDEX by_owner ON entry (owner);
CREATE INDEX by_file ON entry (file) WHERE file IS NOT NULL;
CREATE INDEX by_medium ON entry (medium) WHERE medium IS NOT NULL;
CREATE TABLE note (kind TEXT, key INTEGER, value, PRIMARY KEY (kind, key)) WITHOUT ROWID;
CREATE TABLE state (label TEXT, layout TEXT, revision INTEGER);
INSERT INTO state VALUES ('', '', 0);
"""
# What follows a container's path in those of its descendants, and the next character.
LEVEL, FIELD = "\x01", "\x02"
CHILDREN = "depth = :depth + 1 AND path > :path AND path < :path || char(2) ORDER BY path"
# A position is a row's number. That of a mirrored track has its album's number above these bits.
_ROW_BITS = 32
_ROW_MASK = (1 << _ROW_BITS) - 1
POSITION_BITS = 2 * _ROW_BITS
_ROWS_AT_A_TIME = 1000
_STEPS_BETWEEN_CHECKS = 20_000
_READER_CACHE_KIB = 256  # The system caches the file, and filling a larger one costs time.

decode = msgspec.msgpack.Decoder(DidlEntry).decode
_decode_list = msgspec.msgpack.Decoder(list[DidlEntry]).decode
_LIST_HEADER = struct.Struct(">BI")  # MessagePack's mark for a list, and its length.


class State(NamedTuple):
    """What an index was made from."""

    label: str
    layout: str
    revision: int


class Match(NamedTuple):
    rank: int  # Originals come before mirrors, and of each the containers first.
    original_id: str
    position: int


class Batch(NamedTuple):
    positions: Sequence[int]
    entries: list[DidlEntry]


def runs_of(positions: Sequence[int], bits: int) -> Iterator[tuple[int, Sequence[int]]]:
    """Yield each number that stands above these bits, with the neighbours that share it."""
    if positions and min(positions) >> bits == max(positions) >> bits:
        yield positions[0] >> bits, positions
    else:
        yield from ((high, [*run]) for high, run in groupby(positions, lambda at: at >> bits))


def connect(path: Path) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?mode=rw"
    return sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)


def as_json(values: object) -> str:
    return msgspec.json.encode(values).decode()


class Index:
    """Any thread may ask. An entry keeps its position for as long as it exists."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: list[sqlite3.Connection] = []
        idling.holders.add(self)

    def release(self) -> None:
        self._idle = []

    def state(self) -> State:
        return State(*self._rows("SELECT * FROM state")[0])

    def borrows(self) -> bool:
        """Say whether its playlists name files of other libraries."""
        return bool(self._rows("SELECT 1 FROM note WHERE kind = 'borrowed' LIMIT 1"))

    def has(self, medium: Medium) -> bool:
        return bool(self._rows("SELECT 1 FROM entry WHERE medium = ? LIMIT 1", [medium.value]))

    def top(self) -> int:
        """Return the position of the library itself."""
        return int(self._rows("SELECT n FROM entry WHERE depth = 1")[0][0])

    def find(self, object_id: str) -> tuple[int, DidlEntry] | None:
        for position, encoded in self._rows(
            "SELECT n, encoded FROM entry WHERE id = ?", [object_id]
        ):
            return position, decode(encoded)
        view_id, _, original_id = object_id.rpartition(".")
        mirrors = self._rows(
            f"""SELECT album.n << {_ROW_BITS} | track.n FROM entry track, entry album
            WHERE track.id = ? AND album.id = ? || '.' || track.parent
            AND track.id IN (SELECT value FROM json_each(album.mirrored))""",
            [original_id, view_id],
        )
        for positions, entries in self.entries([position for (position,) in mirrors]):
            return next(zip(positions, entries, strict=True), None)
        return None

    def children(self, position: int) -> list[int]:
        for depth, path, mirrored in self._rows(
            "SELECT depth, path, mirrored FROM entry WHERE n = ?", [position]
        ):
            tracks = f"{position} << {_ROW_BITS} | n AS n FROM json_each(:ids) CROSS JOIN entry e"
            query = f"{tracks} ON e.id = value" if mirrored else f"n FROM entry WHERE {CHILDREN}"
            values = {"ids": mirrored, "depth": depth, "path": path}
            [(found,)] = self._rows(f"SELECT json_group_array(n) FROM (SELECT {query})", values)
            return msgspec.json.decode(found, type=list[int])
        return []

    def entries(self, positions: Sequence[int]) -> Iterator[Batch]:
        """Yield the positions and their entries, less any that have just been removed."""
        for album, run in runs_of(positions, _ROW_BITS):
            above = self._read([album]).entries if album else []
            for start in range(0, len(run), _ROWS_AT_A_TIME) if above or not album else ():
                found, entries = self._read(run[start : start + _ROWS_AT_A_TIME])
                yield Batch(found, _mirrored(entries, above[0]) if above else entries)

    def _read(self, positions: Sequence[int]) -> Batch:
        # As one row: Python's sqlite3 takes longer to hand a row over than SQLite to find it.
        [(found, encoded)] = self._rows(
            f"""SELECT json_group_array(value), CAST(group_concat(encoded, '') AS BLOB)
            FROM json_each(?) CROSS JOIN entry ON n = value & {_ROW_MASK}""",
            [as_json(positions)],
        )
        found = msgspec.json.decode(found)
        return Batch(found, _decode_list(_LIST_HEADER.pack(0xDD, len(found)) + (encoded or b"")))

    def search(self, criteria: Criteria, within: Sequence[int], deadline_s: float) -> list[Match]:
        """Return what matches at and below these positions, in the order of the tree.

        It is given up when the thread's CPU time reaches `deadline_s`.
        """
        depths = range(1, self._rows("SELECT max(depth) FROM entry")[0][0] + 1)
        values: dict[str, object] = {"within": as_json(within), "depths": as_json([*depths])}
        is_whole = [*within] == [self.top()]

        def rows_named(name: str) -> str:
            if is_whole:
                return f"entry {name} NOT INDEXED"
            return f"""json_each(:within) w CROSS JOIN entry c ON c.n = w.value
                CROSS JOIN entry {name} ON {name}.depth IN (SELECT value FROM json_each(:depths))
                AND {name}.path >= c.path AND {name}.path < c.path || char(2)"""

        query = f"""SELECT 2 * (e.ref IS NOT NULL) + e.is_item, coalesce(e.ref, e.id), e.n,
            e.path, 0 FROM {rows_named("e")}
            WHERE {searching.condition(criteria, searching.OF_ROW, values)}"""
        if not is_whole or searching.tells_mirrors_apart(criteria):
            query += f""" UNION ALL SELECT 3, e.id, album.n << {_ROW_BITS} | e.n, album.path, m.key
                FROM {rows_named("album")}
                CROSS JOIN json_each(album.mirrored) m CROSS JOIN entry e ON e.id = m.value
                WHERE {searching.condition(criteria, searching.OF_MIRROR, values)}"""
        with closing(connect(self.path)) as database:
            searching.add_functions(database, decode)
            database.set_progress_handler(
                lambda: time.thread_time() > deadline_s, _STEPS_BETWEEN_CHECKS
            )
            try:
                rows = database.execute(f"{query} ORDER BY 4, 5", values)
                return [Match(rank, original_id, n) for rank, original_id, n, _, _ in rows]
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
                    raise work_limit.WorkLimitError from error
                raise

    def _rows(self, query: str, values: Any = ()) -> list[Any]:
        idle = self._idle
        try:
            database = idle.pop()
        except IndexError:
            database = connect(self.path)
            database.execute(f"PRAGMA cache_size = -{_READER_CACHE_KIB}")
        rows = database.execute(query, values).fetchall()
        idle.append(database)
        return rows


def _mirrored(tracks: list[DidlEntry], album: DidlEntry) -> list[DidlEntry]:
    return [replace(mirror(track, album.parent_id), parent_id=album.id) for track in tracks]
