"""A library's entries as one compressed list.

A container follows everything below it, so its children, and all its descendants, are each one
range of positions. Tracks that are shown again under an artist or a genre are not stored again:
these mirrors take the positions after the stored entries, and each is made from its original.
"""

import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from hashlib import blake2b
from itertools import chain, compress, count, islice

import msgspec

from dlna.content.properties import Column, make_column, select, tells_mirrors_apart
from dlna.upnp.criteria import Criteria
from dlna.upnp.objects import ChildRange, DidlEntry, mirror
from ister.media.formats import Medium

BLOCK_ENTRIES = 64  # What is unpacked to reach one entry.
SECTION_ENTRIES = 64 * BLOCK_ENTRIES  # What is searched at a time.
KEPT_BLOCKS = 256  # About 16 MB.
# The column of any other property is made when a player first searches by it.
_OFTEN_SEARCHED = (
    *("upnp:class", "dc:title", "dc:creator", "upnp:artist", "upnp:album", "upnp:genre"),
    "@refID",
)
_BLOCK = msgspec.msgpack.Decoder(list[DidlEntry])
_COLUMN = msgspec.msgpack.Decoder(Column)
_ALWAYS_PRESENT = Column(["present"], bytes(2 * SECTION_ENTRIES))

# By search results' order: originals before mirrors, and of each the containers first.
RANKS = range(4)


@dataclass(slots=True, eq=False)
class LibraryIndex:
    """One library's part of the tree. Its last stored entry is the library itself."""

    stored: int = 0
    blocks: list[bytes | memoryview] = field(default_factory=list)
    id_checksums: bytearray = field(default_factory=bytearray)
    columns: dict[tuple[str, int], bytes] = field(default_factory=dict)  # By name and section.
    # These two have a value for each position.
    originals: "array[int]" = field(default_factory=lambda: array("Q"))  # Alike in all mirrors.
    ranks: bytearray = field(default_factory=bytearray)
    # Where each mirror's original is; where their containers are; and which mirrors each has.
    mirrored: "array[int]" = field(default_factory=lambda: array("I"))
    mirroring: "array[int]" = field(default_factory=lambda: array("I"))
    mirror_bounds: "array[int]" = field(default_factory=lambda: array("I", [0]))
    media: set[Medium] = field(default_factory=set)
    borrows: bool = False  # Its playlists name files of other libraries.

    def __len__(self) -> int:
        return len(self.ranks)

    def __getitem__(self, position: int) -> DidlEntry:
        if position < self.stored:
            block, index = divmod(position, BLOCK_ENTRIES)
            return _unpack_and_keep(self.blocks[block])[index]
        index = position - self.stored
        parent = self[self.mirroring[bisect_right(self.mirror_bounds, index) - 1]]
        entry = mirror(self[self.mirrored[index]], parent.id.rpartition(".")[0])
        entry.parent_id = parent.id
        return entry

    def entries(self, start: int, stop: int) -> Iterator[DidlEntry]:
        mirrors = range(max(start, self.stored), min(stop, len(self)))
        start, stop = min(start, self.stored), min(stop, self.stored)
        blocks = self.blocks[start // BLOCK_ENTRIES : -(-stop // BLOCK_ENTRIES)]
        skipped = start % BLOCK_ENTRIES
        stored = islice(chain.from_iterable(map(_unpack, blocks)), skipped, skipped + stop - start)
        return chain(stored, map(self.__getitem__, mirrors))

    def is_container(self, position: int) -> bool:
        return self.ranks[position] % 2 == 0

    def children(self, span: ChildRange) -> range:
        offset = self.stored if span.of_mirrors else 0
        return range(offset + span.start, offset + span.stop)

    def descendants(self, span: ChildRange) -> list[range]:
        if span.of_mirrors:
            return [self.children(span)]
        start, stop = (
            self.stored + self.mirror_bounds[bisect_left(self.mirroring, position)]
            for position in (span.first_descendant, span.stop)
        )
        return [range(span.first_descendant, span.stop), range(start, stop)]

    def find(self, object_id: str) -> DidlEntry | None:
        view_id, _, original_id = object_id.rpartition(".")
        if (entry := self._find_stored(object_id)) or not view_id:
            return entry
        original = self._find_stored(original_id)
        parent = original and self._find_stored(f"{view_id}.{original.parent_id}")
        positions = self.children(parent.children) if parent and parent.children else ()
        return next((x for x in map(self.__getitem__, positions) if x.id == object_id), None)

    def matches(self, candidates: bytearray, criteria: Criteria) -> Iterator[int]:
        """`candidates` has a byte for each position. A mirror may be left out for its original."""
        if tells_mirrors_apart(criteria):
            yield from _matches(candidates, criteria, self._column)
            return
        yield from _matches(candidates[: self.stored], criteria, self._column)
        if 1 in (mirrors := candidates[self.stored :]) and 0 in candidates[: self.stored - 1]:
            # The originals' columns are at hand, and differ only in @refID.
            originals = bytearray(self.stored)
            for position in compress(self.mirrored, mirrors):
                originals[position] = 1
            found = set(_matches(originals, criteria, self._column_as_mirrored))
            both = zip(count(self.stored), self.mirrored)
            yield from (own for own, original in compress(both, mirrors) if original in found)

    def add_section(self, entries: Sequence[DidlEntry]) -> None:
        self._add_columns(self.stored // SECTION_ENTRIES, entries)
        self._store(entries)

    def finish(self, entries: Sequence[DidlEntry]) -> None:
        """Add the last entries, which share their section with the first mirrors."""
        self._store(entries)
        self.originals += array("Q", map(self.originals.__getitem__, self.mirrored))
        self.ranks += bytes([RANKS[-1]]) * len(self.mirrored)
        section = self.stored // SECTION_ENTRIES
        self._add_columns(section, list(self._section(section)))

    def _store(self, entries: Sequence[DidlEntry]) -> None:
        self.stored += len(entries)
        self.blocks += [
            _pack(entries[start : start + BLOCK_ENTRIES])
            for start in range(0, len(entries), BLOCK_ENTRIES)
        ]
        self.id_checksums += b"".join([_checksum(entry.id) for entry in entries])
        self.originals.frombytes(b"".join([_digest(each.ref_id or each.id) for each in entries]))
        self.ranks.extend([2 * bool(each.ref_id) + (each.children is None) for each in entries])
        self.media |= {entry.resource.format.medium for entry in entries if entry.resource}

    def _find_stored(self, object_id: str) -> DidlEntry | None:
        checksum, offset = _checksum(object_id), -1
        while (offset := self.id_checksums.find(checksum, offset + 1)) >= 0:
            if (entry := self[offset // len(checksum)]).id == object_id:
                return entry
        return None

    def _section(self, section: int) -> Iterator[DidlEntry]:
        return self.entries(section * SECTION_ENTRIES, (section + 1) * SECTION_ENTRIES)

    def _column(self, section: int, name: str) -> Column:
        if (name, section) not in self.columns:
            self.columns[name, section] = _pack(make_column(name, self._section(section)))
        return _COLUMN.decode(zlib.decompress(self.columns[name, section]))

    def _column_as_mirrored(self, section: int, name: str) -> Column:
        return _ALWAYS_PRESENT if name == "@refID" else self._column(section, name)

    def _add_columns(self, section: int, entries: Sequence[DidlEntry]) -> None:
        for name in _OFTEN_SEARCHED:
            self.columns[name, section] = _pack(make_column(name, entries))


def forget_blocks() -> None:
    _unpack.cache_clear()
    _unpack_and_keep.cache_clear()


def _matches(
    candidates: bytearray, criteria: Criteria, column_of: Callable[[int, str], Column]
) -> Iterator[int]:
    for section, start in enumerate(range(0, len(candidates), SECTION_ENTRIES)):
        stop = start + SECTION_ENTRIES
        mask = int.from_bytes(candidates[start:stop], "little")
        if mask and (mask := select(criteria, cache(partial(column_of, section)), mask)):
            yield from compress(range(start, stop), mask.to_bytes(SECTION_ENTRIES, "little"))


def _pack(value: Column | Sequence[DidlEntry]) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(value), 1)


@lru_cache(2)  # A page tends to start in the block where the last one ended.
def _unpack(block: bytes | memoryview) -> list[DidlEntry]:
    return _BLOCK.decode(zlib.decompress(block))


# Only for entries that are read out of order, as fresh memory costs more than unpacking does.
_unpack_and_keep = lru_cache(KEPT_BLOCKS)(_unpack)


def _checksum(object_id: str) -> bytes:
    return zlib.crc32(object_id.encode()).to_bytes(4)


def _digest(object_id: str) -> bytes:
    return blake2b(object_id.encode(), digest_size=8).digest()
