"""Which side files speak of a book, and which of them counts first."""

from collections import defaultdict
from typing import Any

from ister.catalog.identity import normalize, stem_key
from ister.catalog.kinds import ItemKind
from ister.media.facts import Facts
from scanning.naming.meanings import Nfo
from scanning.register.plan import KnownFile

# Audiobookshelf writes its edits to the JSON file, and leaves the others as it found them.
_BEST_FIRST = ("nfo", "json", "opf", "txt")


def rank_of(facts: Facts) -> int:
    return _BEST_FIRST.index(facts.format) if facts.format in _BEST_FIRST else len(_BEST_FIRST)


class SideFiles:
    """The side files of one folder. One that is named after no file needs a folder of one work."""

    def __init__(self, files: list[KnownFile[Nfo]], *, is_one_work: bool) -> None:
        self._by_stem: dict[str | None, list[Facts]] = defaultdict(list)
        for file in files:
            said, named = file.facts.descriptions, file.meaning
            if said and (named.subject or said[0].subject) == ItemKind.BOOK:
                stem = None if is_one_work else normalize(named.stem or "")
                self._by_stem[stem].append(file.facts)

    def of(self, file: KnownFile[Any]) -> list[Facts]:
        """Return the facts of those about a file, the most trusted first."""
        found = self._by_stem.get(None) or self._by_stem.get(stem_key(file.path), [])
        return sorted(found, key=rank_of)
