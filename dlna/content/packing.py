"""A library's entries as one compressed list, in about 60 bytes each.

A container follows everything below it, so its children, and all its descendants, are each one
range of positions.
"""

import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2b
from itertools import chain, islice

import msgspec

from dlna.content.properties import Column, make_column
from dlna.upnp.objects import NO_DETAILS, ROOT_ID, Details, Entry, Span
from ister.media.formats import Medium

BLOCK_ENTRIES = 64  # What is unpacked to reach one entry.
SECTION_ENTRIES = 64 * BLOCK_ENTRIES  # What is searched at a time.
KEPT_BLOCKS = 256  # About 16 MB.
# The column of any other property is made when a player first searches by it.
_OFTEN_SEARCHED = (
    *("upnp:class", "dc:title", "dc:creator", "upnp:artist", "upnp:album", "upnp:genre"),
    "@refID",
)
_BLOCK = msgspec.msgpack.Decoder(list[Entry])
_COLUMN = msgspec.msgpack.Decoder(Column)

# By search results' order: originals before mirrors, and of each the containers first.
RANKS = range(4)


@dataclass(slots=True, eq=False)
class Shelf:
    """One library's part of the tree. Its last entry is the library itself."""

    blocks: list[bytes | memoryview] = field(default_factory=list)
    columns: dict[tuple[str, int], bytes] = field(default_factory=dict)  # By name and section.
    # These three have a value for each entry.
    id_checksums: bytearray = field(default_factory=bytearray)
    originals: "array[int]" = field(default_factory=lambda: array("Q"))  # Alike in all mirrors.
    ranks: bytearray = field(default_factory=bytearray)
    media: set[Medium] = field(default_factory=set)
    borrows: bool = False  # Its playlists name files of other libraries.

    def __len__(self) -> int:
        return len(self.ranks)

    def __getitem__(self, position: int) -> Entry:
        block, index = divmod(position, BLOCK_ENTRIES)
        return _unpack_and_keep(self.blocks[block])[index]

    def entries(self, start: int, stop: int) -> Iterator[Entry]:
        blocks = self.blocks[start // BLOCK_ENTRIES : -(-stop // BLOCK_ENTRIES)]
        skipped = start % BLOCK_ENTRIES
        return islice(chain.from_iterable(map(_unpack, blocks)), skipped, skipped + stop - start)

    def is_container(self, position: int) -> bool:
        return self.ranks[position] % 2 == 0

    def find(self, object_id: str) -> Entry | None:
        checksum, offset = _checksum(object_id), -1
        while (offset := self.id_checksums.find(checksum, offset + 1)) >= 0:
            if (entry := self[offset // len(checksum)]).id == object_id:
                return entry
        return None

    def column(self, name: str, section: int) -> Column:
        if (name, section) not in self.columns:
            entries = self.entries(section * SECTION_ENTRIES, (section + 1) * SECTION_ENTRIES)
            self.columns[name, section] = _pack(make_column(name, entries))
        return _COLUMN.decode(zlib.decompress(self.columns[name, section]))


class Packer:
    """Fills a shelf depth first: a container is made before anything that is not below it."""

    def __init__(self) -> None:
        self._shelf = Shelf()
        self._unpacked: list[Entry] = []

    def container(
        self,
        object_id: str,
        title: str,
        upnp_class: str,
        children: Iterable[Entry],
        details: Details = NO_DETAILS,
        ref_id: str | None = None,
    ) -> Entry:
        """Pack the children, of which only items may be made as they are drawn."""
        span = self._add(children, object_id)
        return Entry(object_id, title, upnp_class, details, children=span, ref_id=ref_id)

    def entry(self, position: int) -> Entry:
        packed = len(self._shelf)
        return self._shelf[position] if position < packed else self._unpacked[position - packed]

    def finish(self, top: Entry, *, borrows: bool = False) -> Shelf:
        self._add([top], ROOT_ID)
        self._pack_section()
        self._shelf.borrows = borrows
        return self._shelf

    def _add(self, entries: Iterable[Entry], parent_id: str) -> Span:
        first = start = len(self._shelf) + len(self._unpacked)
        for entry in entries:
            entry.parent_id = parent_id
            if entry.children:
                first = min(first, entry.children.first_descendant)
            self._unpacked.append(entry)
            if len(self._unpacked) == SECTION_ENTRIES:
                self._pack_section()
        return Span(first, start, len(self._shelf) + len(self._unpacked))

    def _pack_section(self) -> None:
        shelf, entries, self._unpacked = self._shelf, self._unpacked, []
        section = len(shelf) // SECTION_ENTRIES
        for name in _OFTEN_SEARCHED if entries else ():
            shelf.columns[name, section] = _pack(make_column(name, entries))
        shelf.blocks += [
            _pack(entries[start : start + BLOCK_ENTRIES])
            for start in range(0, len(entries), BLOCK_ENTRIES)
        ]
        shelf.id_checksums += b"".join([_checksum(entry.id) for entry in entries])
        shelf.originals.frombytes(b"".join([_digest(each.ref_id or each.id) for each in entries]))
        shelf.ranks.extend([2 * bool(each.ref_id) + (each.children is None) for each in entries])
        shelf.media |= {entry.resource.format.medium for entry in entries if entry.resource}


def _pack(value: Column | Sequence[Entry]) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(value), 1)


@lru_cache(2)  # A page tends to start in the block where the last one ended.
def _unpack(block: bytes | memoryview) -> list[Entry]:
    return _BLOCK.decode(zlib.decompress(block))


# For entries that are read out of order. Fresh memory costs more than unpacking does.
_unpack_and_keep = lru_cache(KEPT_BLOCKS)(_unpack)


def _checksum(object_id: str) -> bytes:
    return zlib.crc32(object_id.encode()).to_bytes(4)


def _digest(object_id: str) -> bytes:
    return blake2b(object_id.encode(), digest_size=8).digest()
