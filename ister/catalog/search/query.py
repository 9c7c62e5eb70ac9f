"""Finds items. It asks the strictest question first and stops when it has enough answers,
so a common word costs no more than a rare one."""

from collections.abc import Collection, Iterator, Sequence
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

DEFAULT_SIZE = 20
MAX_TERM_LENGTH = 1000
MAX_WORDS = 32
SPARE_CANDIDATES = 20
CATCH_UP_SIZE = 5000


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
        index_pending(CATCH_UP_SIZE, wait=False)
    with connection.cursor() as cursor:
        finder = _Finder(cursor, library_ids, kinds, size)
        finder.ask(_as_typed(words))
        first = set(finder.found)
        is_exact = any(closeness(text, words, ())[0] == 0 for _, text in finder.found.values())
        spellings: list[list[str]] = []
        if len(first) < size and not is_exact:
            spellings = [_spellings(cursor, word, len(words)) for word in words[:MAX_WORDS]]
            finder.ask(_forgiving(words, spellings))
    known = {word for group in spellings for word in group}

    def rank(pk: int) -> tuple[bool, int, bool, int, int]:
        kind, document = finder.found[pk]
        grade, length = closeness(document, words, known)
        return pk not in first, grade, kind in PART_KINDS, length, pk

    best = sorted(finder.found, key=rank)[:size]
    items = Item.objects.in_bulk(best)
    return [items[pk] for pk in best if pk in items]


class _Finder:
    def __init__(
        self, cursor: Any, library_ids: Collection[int], kinds: Collection[str], size: int
    ) -> None:
        self.found: dict[int, tuple[str, str]] = {}  # Kind and document, by item.
        self._cursor = cursor
        self._size = size
        self._sql = dialect()
        libraries = ", ".join(f"{pk:d}" for pk in library_ids)
        wanted = ", ".join(f"'{ItemKind(kind)}'" for kind in kinds)
        self._statement = f"""{self._sql.matching} AND i.kind IN ({wanted}) AND (
            i.visible AND i.library_id IN ({libraries}) OR i.library_id IS NULL AND EXISTS (
                SELECT 1 FROM catalog_credit c CROSS JOIN catalog_item w WHERE c.person_id = i.id
                AND w.id = c.item_id AND w.visible AND w.library_id IN ({libraries})
                LIMIT 1 OFFSET 0  -- Keeps PostgreSQL from hashing every credit beforehand.
            )) LIMIT {size + SPARE_CANDIDATES:d}"""

    def ask(self, questions: Iterator[Groups]) -> None:
        for groups in questions:
            if self._collect(groups) == self._size + SPARE_CANDIDATES:
                self._collect([*groups, [WORK_MARK]])  # A hundred songs must not hide one film.
            if len(self.found) >= self._size:
                return

    def _collect(self, groups: Groups) -> int:
        self._cursor.execute(self._statement, [self._sql.expression(groups)])
        rows = self._cursor.fetchall()
        self.found.update((pk, (kind, document)) for pk, kind, document in rows)
        return len(rows)


def _as_typed(words: Sequence[str]) -> Iterator[Groups]:
    *whole, last = words[:MAX_WORDS]
    in_title = [[word] for word in whole]
    yield [*in_title, [last], [f"{SIZE_MARK}{len(words)}"]]
    yield [*in_title, [last]]
    yield [*in_title, [f"{last}*"]]
    yield [_anywhere([word]) for word in (*whole, f"{last}*")]


def _forgiving(words: Sequence[str], spellings: list[list[str]]) -> Iterator[Groups]:
    yield [*spellings, [f"{SIZE_MARK}{len(words) + more}" for more in (0, 1)]]
    yield [_anywhere([f"{group[0]}*", *group[1:]]) for group in spellings]


def _anywhere(tokens: list[str]) -> list[str]:
    return tokens + [CONTEXT_MARK + token for token in tokens]


def _spellings(cursor: Any, word: str, word_count: int) -> list[str]:
    """Return the word, and then the indexed words that are one typo from it."""
    # Two letters alone are one typo from too much, and another number is no typo.
    if len(word) < (2 if word_count > 1 else 3) or word.isdigit():
        return [word]
    ranges = near_ranges(word)
    one = "SELECT key FROM search_word WHERE key BETWEEN %s AND %s"
    cursor.execute(" UNION ALL ".join([one] * len(ranges)), [e for ends in ranges for e in ends])
    near = {word_of_key(key) for (key,) in cursor.fetchall()} - {word}
    return [word, *(other for other in near if is_one_typo_from(word, other))]
