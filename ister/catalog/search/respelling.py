"""What else a term may mean: typos, abbreviations, split or joined words, a year, an episode."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ister.catalog.search.words import is_one_typo_from, near_ranges, word_of_key

MIN_LENGTH_FOR_TWO_TYPOS = 7
_YEAR = re.compile("(?:18|19|20)[0-9]{2}")
_EPISODE = re.compile(
    r"\b(?:(?:s|season )([0-9]{1,4})(?: ?(?:e|ep ?|episode )([0-9]{1,4}))?"
    r"|([0-9]{1,2})x([0-9]{2,3}))\b"
)
_ARTICLES = frozenset({"the", "a", "an"})
_NUMBERS = zip(
    "23456789",
    ("ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"),
    ("two", "three", "four", "five", "six", "seven", "eight", "nine"),
    strict=True,
)
_SHORT_FORMS = {"doctor": "dr", "mister": "mr", "saint": "st", "versus": "vs", "volume": "vol"}
_SYNONYMS = {word: same for same in (*_SHORT_FORMS.items(), *_NUMBERS) for word in same}


class EpisodeTerm(NamedTuple):
    show_words: list[str]
    season: int
    episode: int | None


def split_episode(words: Sequence[str]) -> EpisodeTerm | None:
    """Read "lighthouse s01e02", "lighthouse 1x02" or "lighthouse season 1"."""
    text = " ".join(words)
    if not (marker := _EPISODE.search(text)) or not (show := text[: marker.start()].split()):
        return None
    episode = marker[2] or marker[4]
    return EpisodeTerm(show, int(marker[1] or marker[3]), int(episode) if episode else None)


def split_year(words: Sequence[str]) -> tuple[list[str], int] | None:
    """Take a year from the end or the start of a longer term."""
    for year, rest in ((words[-1], words[:-1]), (words[0], words[1:])):
        if rest and _YEAR.fullmatch(year):
            return list(rest), int(year)
    return None


def spellings_of(cursor: Any, words: Sequence[str], *, two_typos: bool = False) -> list[list[str]]:
    """Return each word, followed by its synonyms and the indexed words that it may be a typo of."""
    # Short words are one typo from too many others, and another number is no typo.
    shortest = 2 if len(words) > 1 else 3
    doubtful = [word for word in set(words) if len(word) >= shortest and not word.isdigit()]
    near = {word: set(_SYNONYMS.get(word, ())) for word in words}
    ranges = [(word, *ends) for word in doubtful for ends in near_ranges(word)]
    long_words = {w for w in doubtful if two_typos and len(w) >= MIN_LENGTH_FOR_TWO_TYPOS}
    ranges += [(word, *ends) for word in long_words for ends in _far_ranges(word)]
    for typed, word in _indexed_between(cursor, ranges):
        if is_one_typo_from(typed, word) or (typed in long_words and _is_near(typed, word)):
            near[typed].add(word)
    return [[word, *(near[word] - {word})] for word in words]


def regroupings_of(cursor: Any, words: Sequence[str]) -> Iterator[list[str]]:
    """Yield the term with two words joined, with one split in two, or without its article."""
    pairs = ["".join(words[n : n + 2]) for n in range(len(words) - 1)]
    cuts = [(n, w[:at], w[at:]) for n, w in enumerate(words) for at in range(2, len(w) - 1)]
    wanted = {*pairs, *(half for _, *halves in cuts for half in halves)}
    keys = [f">{len(word):02}{word}" for word in wanted]
    known = {word for _, word in _indexed_between(cursor, [("", key, key) for key in keys])}
    for n, joined in enumerate(pairs):
        if joined in known:
            yield [*words[:n], joined, *words[n + 2 :]]
    for n, first, second in cuts:
        if first in known and second in known:
            yield [*words[:n], first, second, *words[n + 1 :]]
    if words[1:] and words[0] in _ARTICLES:
        yield list(words[1:])


def _far_ranges(word: str) -> list[tuple[str, str]]:
    """Return the keys of words that share its first or its last three letters."""
    lengths = range(len(word) - 2, len(word) + 3)
    starts = [f"{way}{n:02}{w[:3]}" for way, w in ((">", word), ("<", word[::-1])) for n in lengths]
    return [(start, f"{start}\U0010ffff") for start in starts]


def _is_near(typed: str, word: str) -> bool:
    """Say whether the words are at most two typos apart."""
    if len(set(typed) ^ set(word)) > 4:
        return False
    at = next((n for n, (a, b) in enumerate(zip(typed, word, strict=False)) if a != b), None)
    if at is None:
        return abs(len(typed) - len(word)) <= 2
    a, b = typed[at:], word[at:]
    mended = ((a[1:], b[1:]), (a[1:], b), (a, b[1:]), (a[1::-1] + a[2:], b))
    return any(is_one_typo_from(*pair) for pair in mended)


def _indexed_between(cursor: Any, ranges: list[tuple[str, str, str]]) -> list[tuple[str, str]]:
    """Return the indexed words in each range of keys, with the range's label."""
    if not ranges:
        return []
    slots = ", ".join(["(%s, %s, %s)"] * len(ranges))
    cursor.execute(
        f"""WITH ranges (label, low, high) AS (VALUES {slots})
        SELECT label, key FROM ranges CROSS JOIN search_word WHERE key BETWEEN low AND high""",
        [value for row in ranges for value in row],
    )
    return [(label, word_of_key(key)) for label, key in cursor.fetchall()]
