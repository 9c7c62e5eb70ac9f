"""Filling a shelf, depth first: a container is made before anything that is not below it."""

from collections.abc import Iterable, Sequence

from dlna.content.library_index import SECTION_ENTRIES, LibraryIndex
from dlna.upnp.objects import NO_DETAILS, ROOT_ID, Details, Entry, Span, mirror


class Packer:
    def __init__(self) -> None:
        self._shelf = LibraryIndex()
        self._unpacked: list[Entry] = []

    def container(
        self,
        object_id: str,
        title: str,
        upnp_class: str,
        children: Iterable[Entry],
        details: Details = NO_DETAILS,
    ) -> Entry:
        """Pack the children, of which only items may be made as they are drawn."""
        span = self._add(children, object_id)
        return Entry(object_id, title, upnp_class, details, children=span)

    def mirror_part(self, container: Entry, view_id: str, positions: Sequence[int]) -> Entry:
        """Mirror a container with those of its items that were packed at `positions`.

        Such mirrors must be packed in the order in which they were made.
        """
        start = len(self._shelf.mirrored)
        self._shelf.mirrored.extend(positions)
        part = mirror(container, view_id)
        part.children = Span(self._count(), start, start + len(positions), of_mirrors=True)
        return part

    def finish(self, top: Entry, *, borrows: bool = False) -> LibraryIndex:
        self._add([top], ROOT_ID)
        self._shelf.finish(self._unpacked)
        self._shelf.borrows = borrows
        return self._shelf

    def _count(self) -> int:
        return self._shelf.stored + len(self._unpacked)

    def _add(self, entries: Iterable[Entry], parent_id: str) -> Span:
        first = start = self._count()
        for entry in entries:
            entry.parent_id = parent_id
            if (span := entry.children) is not None:
                first = min(first, span.first_descendant)
                if span.of_mirrors:
                    self._shelf.mirroring.append(self._count())
                    self._shelf.mirror_bounds.append(span.stop)
            self._unpacked.append(entry)
            if len(self._unpacked) == SECTION_ENTRIES:
                self._shelf.add_section(self._unpacked)
                self._unpacked = []
        return Span(first, start, self._count())
