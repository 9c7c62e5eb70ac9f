"""Fills an index depth first, so that all below a container is one range of positions."""

from collections.abc import Iterable, Sequence

from dlna.content.library_index import SECTION_ENTRIES, LibraryIndex
from dlna.upnp.objects import NO_DETAILS, ROOT_ID, ChildRange, Details, DidlEntry, mirror


class Packer:
    def __init__(self) -> None:
        self._index = LibraryIndex()
        self._unpacked: list[DidlEntry] = []

    def container(
        self,
        object_id: str,
        title: str,
        upnp_class: str,
        children: Iterable[DidlEntry],
        details: Details = NO_DETAILS,
    ) -> DidlEntry:
        """Pack the children and return their container. A lazy `children` may make only items."""
        span = self._add(children, object_id)
        return DidlEntry(object_id, title, upnp_class, details, children=span)

    def mirror_part(
        self, container: DidlEntry, view_id: str, positions: Sequence[int]
    ) -> DidlEntry:
        """Mirror a container with those of its items that were packed at `positions`.

        Such mirrors must be packed in the order in which they were made.
        """
        start = len(self._index.mirrored)
        self._index.mirrored.extend(positions)
        part = mirror(container, view_id)
        part.children = ChildRange(self._count(), start, start + len(positions), of_mirrors=True)
        return part

    def finish(self, top: DidlEntry, *, borrows: bool = False) -> LibraryIndex:
        self._add([top], ROOT_ID)
        self._index.finish(self._unpacked)
        self._index.borrows = borrows
        return self._index

    def _count(self) -> int:
        return self._index.stored + len(self._unpacked)

    def _add(self, entries: Iterable[DidlEntry], parent_id: str) -> ChildRange:
        first = start = self._count()
        for entry in entries:
            entry.parent_id = parent_id
            if (span := entry.children) is not None:
                first = min(first, span.first_descendant)
                if span.of_mirrors:
                    self._index.mirroring.append(self._count())
                    self._index.mirror_bounds.append(span.stop)
            self._unpacked.append(entry)
            if len(self._unpacked) == SECTION_ENTRIES:
                self._index.add_section(self._unpacked)
                self._unpacked = []
        return ChildRange(first, start, self._count())
