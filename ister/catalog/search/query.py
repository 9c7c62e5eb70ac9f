"""Finds items. It asks the strictest question first and stops when it has enough answers,
so a common word costs no more than a rare one."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from django.db import OperationalError, connection

from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item
from ister.catalog.search.index import PART_KINDS, index_pending
from ister.catalog.search.tables import Groups, dialect
from ister.catalog.search.words import (
    CONTEXT_MARK,
    SIZE_MARK,
    WORK_MARK,
    closeness,
    is_one_typo_from,
    near_ranges,
    word_of_key,
    words_of,
)
from ister.db.instances import instances

DEFAULT_SIZE = 20
MAX_TERM_LENGTH = 1000
MAX_WORDS = 32
SPARE_CANDIDATES = 20
MIN_RARE_LENGTH = 4  # A shorter prefix is costly to look up, and matches too much.


def search(
    term: str,
    library_ids: Collection[int],
    size: int = DEFAULT_SIZE,
    kinds: Collection[str] = tuple(ItemKind),
) -> list[Item]:
    """Return the best visible items of these libraries, and the people whom their works credit."""
    words = words_of(term[:MAX_TERM_LENGTH])
    if not words or not library_ids or not kinds:
        return []
    # A writer that holds the lock must not hold up a search; its changes show a moment later.
    with suppress(OperationalError):
        while index_pending(wait=False):
            pass
    with connection.cursor() as cursor:
        finder = _Finder(cursor, library_ids, kinds, size)
        strictest, *looser = _as_typed(words)
        finder.ask([strictest], len(words))
        # Likely a typo. The loosest query finds what all the others do, unless it overflows.
        is_rare = not finder.found and len(words[-1]) >= MIN_RARE_LENGTH
        if not (is_rare and finder.take_if_few(looser[-1])):
            finder.ask(looser, len(words))
        first = set(finder.found)
        is_exact = any(closeness(text, words, ())[0] == 0 for _, text in finder.found.values())
        spellings: list[list[str]] = []
        if len(first) < size and not is_exact:
            spellings = _spellings(cursor, words[:MAX_WORDS])
            finder.ask(_forgiving(spellings), len(words))
    known = {word for group in spellings for word in group}

    def rank(pk: int) -> tuple[bool, int, bool, int, int]:
        kind, document = finder.found[pk]
        grade, length = closeness(document, words, known)
        return pk not in first, grade, kind in PART_KINDS, length, pk

    best = sorted(finder.found, key=rank)[:size]
    items = instances(Item.objects.filter(pk__among=best)) if best else []
    return sorted(items, key=lambda item: best.index(item.pk))


class _Finder:
    def __init__(
        self, cursor: Any, library_ids: Collection[int], kinds: Collection[str], size: int
    ) -> None:
        self.found: dict[int, tuple[str, str]] = {}  # Kind and document, by item.
        self._cursor = cursor
        self._size = size
        self._sql = dialect()
        self._wants_works = not PART_KINDS.issuperset(kinds)
        self._wants_parts = not PART_KINDS.isdisjoint(kinds)
        libraries = ", ".join(f"{pk:d}" for pk in library_ids)
        wanted = ", ".join(f"'{ItemKind(kind)}'" for kind in kinds)
        self._statement = f"""{self._sql.matching} AND i.kind IN ({wanted}) AND (
            i.visible AND i.library_id IN ({libraries}) OR i.library_id IS NULL AND (EXISTS (
                SELECT 1 FROM catalog_item w WHERE w.person_id = i.id
                AND w.visible AND w.library_id IN ({libraries}) LIMIT 1 OFFSET 0
            ) OR EXISTS (
                SELECT 1 FROM catalog_credit c CROSS JOIN catalog_item w WHERE c.person_id = i.id
                AND w.id = c.item_id AND w.visible AND w.library_id IN ({libraries})
                LIMIT 1 OFFSET 0  -- Keeps PostgreSQL from hashing every credit beforehand.
            ))) LIMIT {size + SPARE_CANDIDATES:d}"""

    def ask(self, questions: Iterable[Groups], word_count: int) -> None:
        sized = [f"{SIZE_MARK}{word_count}"]
        for groups in questions:
            if len(self.found) >= self._size:
                return
            # Among too many matches, look for exact titles, and for whole works before their parts.
            if self._is_crowded(groups):
                if sized not in groups and self._is_crowded([*groups, sized]):
                    groups = [*groups, sized]
                if self._wants_works and self._wants_parts:
                    self._is_crowded([*groups, [WORK_MARK]])

    def take_if_few(self, groups: Groups) -> bool:
        """Collect the matches only if they are all, and return whether they were."""
        matches = self._matches(groups)
        if are_all := len(matches) < self._size + SPARE_CANDIDATES:
            self.found |= matches
        return are_all

    def _is_crowded(self, groups: Groups) -> bool:
        """Collect some matches, and return whether there may be more."""
        matches = self._matches(groups)
        self.found |= matches
        return len(matches) == self._size + SPARE_CANDIDATES

    def _matches(self, groups: Groups) -> dict[int, tuple[str, str]]:
        narrowed = groups if self._wants_parts else [*groups, [WORK_MARK]]
        rows = self._sql.ask(self._cursor, self._statement, narrowed)
        return {pk: (kind, document) for pk, kind, document in rows}


def _as_typed(words: Sequence[str]) -> Iterator[Groups]:
    *whole, last = words[:MAX_WORDS]
    in_title = [[word] for word in whole]
    if not whole:  # One word is likely to draw a crowd.
        yield [[last], [f"{SIZE_MARK}1"]]
    yield [*in_title, [last]]
    yield [*in_title, [f"{last}*"]]
    yield [_anywhere([word]) for word in (*whole, f"{last}*")]


def _forgiving(spellings: list[list[str]]) -> Iterator[Groups]:
    yield spellings
    yield [_anywhere([f"{group[0]}*", *group[1:]]) for group in spellings]


def _anywhere(tokens: list[str]) -> list[str]:
    return tokens + [CONTEXT_MARK + token for token in tokens]


def _spellings(cursor: Any, words: Sequence[str]) -> list[list[str]]:
    """Return each word, followed by the indexed words that are one typo from it."""
    # Short words are one typo from too many others, and another number is no typo.
    shortest = 2 if len(words) > 1 else 3
    doubtful = [word for word in set(words) if len(word) >= shortest and not word.isdigit()]
    near: dict[str, set[str]] = {word: set() for word in words}
    ranges = [(place, *ends) for place, word in enumerate(doubtful) for ends in near_ranges(word)]
    if ranges:
        slots = ", ".join(["(%s, %s, %s)"] * len(ranges))
        cursor.execute(
            f"""WITH ranges (place, low, high) AS (VALUES {slots})
            SELECT place, key FROM ranges CROSS JOIN search_word WHERE key BETWEEN low AND high""",
            [value for row in ranges for value in row],
        )
        for place, key in cursor.fetchall():
            if is_one_typo_from(doubtful[place], other := word_of_key(key)):
                near[doubtful[place]].add(other)
    return [[word, *(near[word] - {word})] for word in words]
