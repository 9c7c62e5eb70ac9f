"""Finds items. It asks the strictest question first and stops when it has enough answers,
so a common word costs no more than a rare one."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

from django.db import OperationalError, connection
from django.db.models import Func, Q, TextField, Value
from django.db.models.functions import Concat, Replace

from ister.catalog.identity import sort_key
from ister.catalog.kinds import FileRole, ItemKind, LibraryType
from ister.catalog.models import Directory, File, Item
from ister.catalog.queries.scope import Scope
from ister.catalog.search.index import PART_KINDS, index_pending
from ister.catalog.search.respelling import (
    MIN_LENGTH_FOR_TWO_TYPOS,
    EpisodeTerm,
    regroupings_of,
    spellings_of,
    split_episode,
    split_year,
)
from ister.catalog.search.tables import Groups, dialect
from ister.catalog.search.words import (
    CONTEXT_MARK,
    SIZE_MARK,
    WORK_MARK,
    closeness,
    words_of,
)
from ister.db.instances import instances
from ister.media.formats import Medium

DEFAULT_SIZE = 20
MAX_TERM_LENGTH = 1000
MAX_WORDS = 32
SPARE_CANDIDATES = 20
MAX_REGROUPINGS = 4
MIN_RARE_LENGTH = 4  # A shorter prefix is costly to look up, and matches too much.
_APOSTROPHES = "'’"  # Phones type the second, and people often neither.


def search(
    term: str,
    scope: Scope,
    size: int = DEFAULT_SIZE,
    kinds: Collection[str] = tuple(ItemKind),
) -> list[Item]:
    """Return the best items of the scope, and the people whom their works credit."""
    words = words_of(term[:MAX_TERM_LENGTH])
    if not words or not scope.library_ids or not kinds:
        return []
    # A writer that holds the lock must not hold up a search; its changes show a moment later.
    with suppress(OperationalError):
        while index_pending(wait=False):
            pass
    with connection.cursor() as cursor:
        best = _Search(cursor, scope, kinds, size).best(words)
    items = instances(Item.objects.filter(pk__among=best)) if best else []
    return sorted(items, key=lambda item: best.index(item.pk))


@dataclass(frozen=True, slots=True)
class _Search:
    cursor: Any
    scope: Scope
    kinds: Collection[str]
    size: int
    year: int | None = None

    def best(self, words: list[str]) -> list[int]:
        """Return the ids for the term as typed or, where no title is exact, as it may be meant."""
        found, is_exact = self._ranked(words)
        if is_exact:
            return found
        words = words[:MAX_WORDS]
        if (episode := split_episode(words)) and ItemKind.EPISODE in self.kinds:
            found = self._episodes(episode) + found
        elif (dated := split_year(words)) and self.year is None:
            title, year = dated
            # A film's year differs by one between countries. Failing that, any year will do.
            found = replace(self, year=year).best(title) + found or self._ranked(title)[0]
        for other in (
            islice(regroupings_of(self.cursor, words), MAX_REGROUPINGS) if not found else ()
        ):
            found += self._ranked(other)[0]
        return list(dict.fromkeys(found or self._two_typos_away(words)))[: self.size]

    def _ranked(self, words: list[str]) -> tuple[list[int], bool]:
        """Return the best ids, and whether a title is exactly the words."""
        finder = _Finder(self)
        strictest, *looser = _as_typed(words)
        finder.ask([strictest], len(words))
        # Likely a typo. The loosest query finds what all the others do, unless it overflows.
        is_rare = not finder.found and len(words[-1]) >= MIN_RARE_LENGTH
        if not (is_rare and finder.take_if_few(looser[-1])):
            finder.ask(looser, len(words))
        first = set(finder.found)
        is_exact = any(
            closeness(match.document, words, ())[0] == 0 for match in finder.found.values()
        )
        spellings: list[list[str]] = []
        if len(first) < self.size and not is_exact:
            spellings = spellings_of(self.cursor, words[:MAX_WORDS])
            finder.ask(_forgiving(spellings), len(words))
        return self._in_order(finder, words, spellings, first), is_exact

    def _two_typos_away(self, words: list[str]) -> list[int]:
        if max(map(len, words)) < MIN_LENGTH_FOR_TWO_TYPOS:
            return []
        finder, spellings = _Finder(self), spellings_of(self.cursor, words, two_typos=True)
        finder.ask(_forgiving(spellings), len(words))
        return self._in_order(finder, words, spellings, ())

    def _in_order(
        self,
        finder: "_Finder",
        words: list[str],
        spellings: list[list[str]],
        first: Collection[int],
    ) -> list[int]:
        known = {word for group in spellings for word in group}

        def rank(pk: int) -> tuple[bool, int, bool, bool, int, int]:
            kind, document, year = finder.found[pk]
            grade, length = closeness(document, words, known)
            return (
                pk not in first,
                grade,
                kind in PART_KINDS,
                self.year not in (None, year),
                length,
                pk,
            )

        return sorted(finder.found, key=rank)[: self.size]

    def _episodes(self, term: EpisodeTerm) -> list[int]:
        shows = replace(self, kinds=[ItemKind.SHOW]).best(term.show_words)
        episodes = self.scope.items().filter(parent__parent__in=shows, season=term.season)
        if term.episode is not None:
            episodes = episodes.filter(number=term.episode)
        rows = episodes.order_by("number", "pk").values_list("parent__parent", "pk")
        return [pk for _, pk in sorted(rows, key=lambda row: shows.index(row[0]))]


class _Match(NamedTuple):
    kind: str
    document: str
    year: int


class _Finder:
    def __init__(self, search: _Search) -> None:
        kinds, size = search.kinds, search.size
        self.found: dict[int, _Match] = {}
        self._cursor = search.cursor
        self._size = size
        self._sql = dialect()
        self._wants_works = not PART_KINDS.issuperset(kinds)
        self._wants_parts = not PART_KINDS.isdisjoint(kinds)
        shows_item, shows_work = (_shown(search.scope, alias) for alias in "iw")
        wanted = ", ".join(f"'{ItemKind(kind)}'" for kind in kinds)
        dated = f"AND abs(i.year - {search.year:d}) <= 1" if search.year else ""
        self._statement = f"""{self._sql.matching} AND i.kind IN ({wanted}) {dated} AND (
            {shows_item} OR i.library_id IS NULL AND (EXISTS (
                SELECT 1 FROM catalog_item w WHERE w.person_id = i.id
                AND {shows_work} LIMIT 1 OFFSET 0
            ) OR EXISTS (
                SELECT 1 FROM catalog_credit c CROSS JOIN catalog_item w WHERE c.person_id = i.id
                AND w.id = c.item_id AND {shows_work}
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

    def _matches(self, groups: Groups) -> dict[int, _Match]:
        narrowed = groups if self._wants_parts else [*groups, [WORK_MARK]]
        rows = self._sql.ask(self._cursor, self._statement, narrowed)
        return {pk: _Match(*match) for pk, *match in rows}


def _shown(scope: Scope, alias: str) -> str:
    """Return `Scope.shows_item` as SQL."""

    def among(column: str, ids: Iterable[int]) -> str:
        return f"{alias}.{column} IN ({','.join(map(str, ids)) or 0})"

    shown = f"{alias}.visible AND {among('library_id', scope.library_ids)}"
    if allowed := scope.allowed:
        is_limited = among("library_id", allowed.libraries)
        shown += f" AND (NOT {is_limited} OR {among('id + 0', allowed.items)})"  # No index.
    return shown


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


def search_files(term: str, scope: Scope, size: int = DEFAULT_SIZE) -> list[File]:
    """Return the files of folder libraries that have each word in their name or their folder's."""
    plain = Directory.objects.filter(
        library__in=scope.library_ids, library__type=LibraryType.FOLDER
    )
    text = term[:MAX_TERM_LENGTH].encode(errors="ignore").decode()
    words = re.sub(f"[\0{_APOSTROPHES}]", "", text).split()
    if not words or not (directory_ids := list(plain.values_list("pk", flat=True))):
        return []
    files = scope.files().filter(directory__in=directory_ids, role=FileRole.MEDIA)
    names: Func = Concat("sort_name", Value(" "), "folder__sort_name", output_field=TextField())
    for mark in _APOSTROPHES:
        names = Replace(names, Value(mark), output_field=TextField())
    files = files.alias(names=names)
    for key in map(sort_key, words[:MAX_WORDS]):
        files = files.filter(names__contains=key)
    return list(
        files.alias(is_photo=Q(medium=Medium.IMAGE)).order_by("is_photo", "sort_name", "pk")[:size]
    )
